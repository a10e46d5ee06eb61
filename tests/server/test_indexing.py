"""Folders on the server's disk, indexed in place or read a second time."""

import io
import os
import threading
from itertools import islice

import pytest
from PIL import Image

from fuselabel.cli.folder_project import FolderProject
from fuselabel.formats.images import outline, render
from fuselabel.server.frames import files
from fuselabel.server.frames.folders import Folder, FolderOptions, FolderReport
from fuselabel.server.media import folder_files
from tests.support.api import drawn, image_bytes
from tests.support.scans import road, write_video


@pytest.fixture
def index(server):
    def index(path, in_place=True, into=None, batches=None):
        wanted = FolderProject(Folder(path, FolderOptions(in_place=in_place)), "car", None)
        settings = server.settings.model_copy(update={"default_detectors": False})
        with server.database.write() as session:
            project = wanted.create_or_update(session, settings=settings, into=into)
        reports = wanted.folder.add_to(server, project_id=project, stopping=threading.Event())
        total = FolderReport()
        for report in islice(reports, batches):
            total.frames.add(report.frames)
            total.notes += report.notes
        return total

    return index


@pytest.fixture
def photos(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for number in range(5):
        (folder / f"{number}.bmp").write_bytes(photo(number))
    return folder


def photo(number):
    return image_bytes((40, 30), (50 * number, 0, 0), "BMP")


def media_of(api):
    return {frame["name"]: frame["media"] for frame in api.frames(1)}


def fetch(api, media, version="original"):
    return api.http.get(f"/api/media/{media}/{version}")


def test_nothing_is_copied_and_other_forms_are_made_when_asked_for(
    server, api, member, index, photos
):
    (photos / os.fsdecode(b"caf\xe9.jpg")).write_bytes(image_bytes())
    (photos / "cut.jpg").write_bytes(image_bytes((800, 800))[:-2000])
    os.mkfifo(photos / "pipe.jpg")
    result = index(photos).frames
    problems = {error.name: error.message[:20] for error in result.errors}
    assert problems == {"cut.jpg": "the image is damaged", "pipe.jpg": "not an ordinary file"}
    assert (result.created, server.media.root.exists()) == (6, False)

    annotator, media = member(1, "annotator"), list(media_of(api).values())
    assert fetch(annotator, media[5], "image").content == image_bytes()
    for version, file_format in (("image", "PNG"), ("thumbnail", "JPEG")):
        shown = Image.open(io.BytesIO(fetch(annotator, media[1], version).content))
        assert (shown.format, shown.size) == (file_format, (40, 30))
    assert sorted(path.suffix for path in server.media.root.glob("*/*")) == [
        ".display",
        ".thumbnail",
    ]


def test_a_changed_file_never_shows_under_old_labels(api, index, photos):
    index(photos)
    media, path = media_of(api)["1.bmp"], photos / "1.bmp"
    before = path.stat()
    path.write_bytes(image_bytes((40, 30), "blue", "BMP"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    for version in ("original", "image", "thumbnail"):
        response = fetch(api, media, version)
        assert response.status_code == 404
        assert response.json()["detail"].startswith("The file 1.bmp has been changed since")
    [error] = index(photos).frames.errors
    assert (error.name, "another picture" in error.message) == ("1.bmp", True)
    assert fetch(api, media).status_code == 404
    path.write_bytes(photo(1))
    assert fetch(api, media).content == photo(1)


def test_indexing_again_finds_moved_files_and_names_lost_ones(api, index, photos, tmp_path):
    index(photos)
    api.submit(task := api.next(1), [drawn("car", [1, 1, 9, 9])])
    media = media_of(api)
    (photos / "sorted").mkdir()
    (photos / "0.bmp").rename(photos / "sorted" / "first.bmp")
    (photos / "1.bmp").unlink()
    assert "0.bmp has been moved or deleted" in fetch(api, media["0.bmp"]).text

    report = index(photos)
    assert (report.frames.created, report.frames.unchanged) == (0, 4)
    assert ["moved: 1." in report.notes[0], "gone: 1 (1.bmp)" in report.notes[1]] == [True, True]
    moved = api.open(task["frame"]["id"])
    assert (moved["frame"]["name"], len(moved["objects"])) == ("sorted/first.bmp", 1)
    assert fetch(api, media["0.bmp"]).content == photo(0)

    assert index(photos.rename(tmp_path / "new disk"), into="photos").frames.unchanged == 4
    assert fetch(api, media["2.bmp"]).content == photo(2)


@pytest.mark.parametrize("in_place", [True, False])
def test_a_later_run_reads_only_what_is_new(server, index, photos, monkeypatch, in_place):
    def noting(function):
        return lambda path, *rest: read.append(path.name) or function(path, *rest)

    read = []
    write_video(photos / "clip.mp4")
    monkeypatch.setattr(folder_files, "read_file", noting(folder_files.read_file))
    monkeypatch.setattr(files, "read_stills", noting(files.read_stills))
    interrupted = index(photos, in_place, batches=2).frames
    resumed = index(photos, in_place).frames
    assert sorted(read) == sorted(path.name for path in photos.iterdir())
    assert 0 < interrupted.created == resumed.unchanged < 5

    read.clear()
    (photos / "new.bmp").write_bytes(photo(5))
    # As a plain `up` does it: the new file is copied, and the others stay as they are.
    report = index(photos, None)
    again = report.frames
    assert any("stay in place" in note for note in report.notes) == in_place
    assert (read, again.created) == (["new.bmp"], 1)
    assert again.unchanged == resumed.created + resumed.unchanged
    stills = again.unchanged - 5
    assert len(list(server.media.root.glob("*/*.original"))) == stills + (1 if in_place else 6)


def test_an_indexed_folder_can_be_copied_later(api, index, photos):
    index(photos)
    index(photos, in_place=False)
    for path in photos.iterdir():
        path.unlink()
    assert fetch(api, media_of(api)["3.bmp"]).content == photo(3)


def test_scans_stay_in_place_too(server, api, index, tmp_path):
    (folder := tmp_path / "scans").mkdir()
    (folder / "1.bin").write_bytes(road().tobytes())
    index(folder)
    assert not list(server.media.root.glob("*/*.original"))
    assert fetch(api, media_of(api)["1.bin"]).content == road().tobytes()
    assert fetch(api, media_of(api)["1.bin"], "points").status_code == 200


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "BMP", "GIF"])
def test_a_header_says_what_decoding_would(file_format):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        content = image_bytes((16, 8), file_format=file_format, exif=exif)
        found, decoded = outline(content), render(content)
        assert (found.width, found.height) == (decoded.width, decoded.height)
        assert Image.open(io.BytesIO(decoded.display or content)).size == (
            found.width,
            found.height,
        )
