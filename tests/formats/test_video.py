import io

import pytest
from PIL import Image

from fuselabel.errors import InputError
from fuselabel.formats.video import read_stills
from tests.support.scans import write_video


def picture(still):
    return Image.open(io.BytesIO(still.jpeg)).convert("L")


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.avi", "mpeg4")]
)
def test_frames_are_taken_at_the_rate_and_keep_their_numbers(tmp_path, name, codec):
    stills = list(read_stills(write_video(tmp_path / name, codec=codec), 5))
    assert [still.number for still in stills] == [0, 6, 12, 18, 24]
    assert [still.seconds for still in stills] == pytest.approx([0, 0.2, 0.4, 0.6, 0.8], abs=1e-3)
    greys = [picture(still).getpixel((8, 24)) for still in stills]
    assert greys == pytest.approx([0, 48, 96, 144, 192], abs=3)


@pytest.mark.parametrize("rate", [30, 1000])
def test_the_videos_own_rate_or_more_takes_each_frame_once(tmp_path, rate):
    stills = read_stills(write_video(tmp_path / "a.mkv"), rate)
    assert [still.number for still in stills] == list(range(30))


def test_a_phone_held_upright_gives_upright_frames(tmp_path):
    first = picture(next(read_stills(write_video(tmp_path / "a.mp4", turn=-90), 1)))
    assert first.size == (48, 64)
    assert first.getpixel((24, 8)) < 10 < 245 < first.getpixel((24, 56))


@pytest.mark.parametrize("content", ["", "words", "ffconcat version 1.0\nfile real.mp4\n"])
def test_what_is_no_video_is_refused_and_a_playlist_is_not_followed(tmp_path, monkeypatch, content):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "real.mp4")
    (tmp_path / "a.mp4").write_text(content)
    with pytest.raises(InputError, match=r"not a whole video|empty"):
        list(read_stills(tmp_path / "a.mp4", 5))
