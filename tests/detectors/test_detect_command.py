import numpy as np
import pandas as pd
import pytest

from fuselabel.cli.detect import detect
from fuselabel.errors import FuselabelError
from tests.detectors.support import png
from tests.detectors.toys import painted
from tests.scans.support import ECHO, FAR_BOX, flat_ground

PATCHES = "python:tests.detectors.toys:Patches"
IMAGE = painted(40, 30, (2, [4, 5, 20, 25]))


def folder_of(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)
    return path


def rows(path):
    return pd.read_csv(path, dtype={"scene": str, "frame": str}).to_numpy().tolist()


def test_a_folder_becomes_a_replay_set(tmp_path, capsys):
    files = {
        "007.png": png(np.rot90(IMAGE), orientation=6),
        "broken [b].jpg": b"hello",
        "empty.png": png(painted(8, 6)),
        "sub/007.png": png(IMAGE),
        "x.jpg": png(IMAGE),
        "x.png": png(IMAGE),
        "é, 1.png": png(IMAGE),
    }
    detect(folder_of(tmp_path / "street", files), [PATCHES, PATCHES + "@mirror"], tmp_path / "set")
    frames = [("street", "007"), ("street/sub", "007"), ("street", "x.jpg"), ("street", "x.png")]
    frames.append(("street", "é, 1"))
    assert sorted(rows(tmp_path / "set/frames.csv.gz")) == sorted(
        [["street", "empty", 8, 6], *([*frame, 40, 30] for frame in frames)]
    )
    for name in ("det-patches.csv.gz", "det-patches-mirrored.csv.gz"):
        assert sorted(rows(tmp_path / "set" / name)) == sorted(
            [*frame, "blue", 4, 5, 20, 25, 0.9] for frame in frames
        )
    assert len(list((tmp_path / "set").iterdir())) == 3
    printed = capsys.readouterr()
    assert "broken [b].jpg: not an image" in printed.err
    assert "6 of 7 frames" in printed.out


def test_a_frame_that_a_detector_fails_on_is_named_and_not_passed_off_as_empty(tmp_path, capsys):
    folder = folder_of(tmp_path / "a", {"1.png": png(IMAGE), "2.png": png(painted(8, 8))})
    detect(folder, [PATCHES, "python:tests.detectors.toys:DislikesSquares"], tmp_path / "set")
    assert rows(tmp_path / "set/frames.csv.gz") == [["a", "1", 40, 30]]
    assert "2.png: DislikesSquares: RuntimeError: too square" in capsys.readouterr().err


def test_a_set_takes_more_detectors_but_is_never_damaged(tmp_path):
    first, second = (folder_of(tmp_path / name, {"1.png": png(IMAGE)}) for name in "ab")
    out = tmp_path / "set"
    detect(first, [PATCHES], out)
    detect(first, [PATCHES + "@mirror"], out)
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    with pytest.raises(FuselabelError, match="for other frames"):
        detect(second, [PATCHES], out)
    with pytest.raises(FuselabelError, match=r"python:nowhere:A: .*No module"):
        detect(first, [PATCHES, "python:nowhere:A"], out)
    assert len(before) == 3
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before


@pytest.mark.parametrize(
    ("files", "message"), [({"a.txt": b""}, "holds no photos"), ({"a.jpg": b""}, "no photo in")]
)
def test_a_folder_with_nothing_usable_is_an_error(tmp_path, files, message):
    with pytest.raises(FuselabelError, match=message):
        detect(folder_of(tmp_path, files), [PATCHES], tmp_path / "set")


def test_a_folder_of_scans_becomes_a_set_of_cuboids(tmp_path, capsys):
    folder = folder_of(tmp_path / "yard", {"0.bin": flat_ground(), "1.bin": b"hello"})
    detect(folder, [ECHO], tmp_path / "set")
    assert rows(tmp_path / "set/frames.csv.gz") == [["yard", "0"]]
    assert rows(tmp_path / "set/det-echo.csv.gz") == [["yard", "0", "car", *FAR_BOX, 0.9]]
    assert "1.bin: " in capsys.readouterr().err
    with pytest.raises(FuselabelError, match="detectors of one kind"):
        detect(folder, ["geometric", PATCHES], tmp_path / "set")
