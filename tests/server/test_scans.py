import gzip

import numpy as np
import pytest
from sqlalchemy import update

from fuselabel.formats.scan_packing import unpack_scan
from fuselabel.server.media.models import Media
from tests.support.api import detection, image_bytes
from tests.support.scans import INTRINSICS, LOOKING_AHEAD, camera, road, write_video

SHIFTED = [[0, -1, 0, 0.5], *LOOKING_AHEAD[1:]]


@pytest.fixture
def lidar(api):
    on_cameras = {"name": "photo model", "kind": "external", "on_cameras": True}
    return api.create_project(kind="lidar", detectors=["a", on_cameras])


@pytest.fixture
def frame(api):
    return {"name": "0.bin", "media": api.upload(road().tobytes(), "0.bin")}


def shown_points(api, media):
    return unpack_scan(gzip.compress(api.http.get(f"/api/media/{media}/points").content)).xyz


def test_a_scan_reaches_the_editor_and_the_grid(api, lidar, frame):
    api.push(lidar, [frame])
    assert shown_points(api, frame["media"]) == pytest.approx(road()[:, :3], abs=0.0021)
    assert api.http.get(f"/api/media/{frame['media']}/thumbnail").is_success
    x1, y1, x2, y2 = api.frames(lidar)[0]["bounds"]
    assert x1 < -39 < 39 < x2
    assert y1 < -39 < 39 < y2
    assert api.http.get(f"/api/media/{api.upload()}/points").status_code == 404


def test_a_scan_stored_as_its_original_alone_gets_its_other_forms(api, server, lidar, frame):
    api.push(lidar, [frame])
    for version in ("points", "thumbnail"):
        server.media.path(frame["media"], version).unlink()
    with server.database.write() as session:
        session.execute(update(Media).values(thumbnail_bounds=None))
    assert len(shown_points(api, frame["media"])) == len(road())
    assert api.http.get(f"/api/media/{frame['media']}/thumbnail").is_success
    assert api.frames(lidar)[0]["bounds"]


def test_a_calibration_can_be_pushed_later_and_mended(api, lidar, frame):
    photo = api.upload()
    api.push(lidar, [frame])
    for matrix in (LOOKING_AHEAD, SHIFTED):
        calibrated = {**frame, "cameras": [camera(photo, camera_from_lidar=matrix[:3])]}
        assert api.push(lidar, [calibrated])["updated"] == 1
        assert api.push(lidar, [calibrated, frame])["unchanged"] == 2
        [shown] = api.open(api.frames(lidar)[0]["id"])["frame"]["cameras"]
        assert (shown["camera_from_lidar"], shown["width"]) == (matrix, 640)


def test_a_slip_in_a_calibration_is_named(api, lidar, frame):
    photo = api.upload()
    slips = {
        "transposed": {"camera_from_lidar": np.transpose(SHIFTED).tolist()},
        "stretches": {"camera_from_lidar": (np.array(SHIFTED)[:3] * 700).tolist()},
        "mirrors": {"camera_from_lidar": [[0, 1, 0, 0], *LOOKING_AHEAD[1:]]},
        "intrinsics": {"intrinsics": np.transpose(INTRINSICS).tolist()},
        "'fisheye' lens is not supported": {"lens": "fisheye"},
        "rational": {"distortion": [0.1] * 8},
        "takes image files only": {"media": frame["media"]},
    }
    frames = [
        {**frame, "name": n, "cameras": [camera(**{"media": photo, **slips[n]})]} for n in slips
    ]
    errors = api.push(lidar, frames)["errors"]
    assert [error["name"] for error in errors if error["name"] in error["message"]] == list(slips)


def test_rectangles_are_pushed_by_camera_and_go_with_their_photo(api, lidar, frame):
    def push(photo, name, x=10):
        found = {**detection("car", [x, 10, 90, 90]), "camera": name}
        pushed = {**frame, "cameras": [camera(photo)], "detections": {"photo model": [found]}}
        return api.push(lidar, [pushed])

    photo = api.upload()
    assert "must be one of front" in push(photo, "rear")["errors"][0]["message"]
    assert (push(photo, "front")["created"], push(photo, "front")["unchanged"]) == (1, 1)
    assert "already has other boxes" in push(photo, "front", x=20)["errors"][0]["message"]
    assert push(api.upload(image_bytes(color="red")), "front", x=20)["updated"] == 1
    assert api.next(lidar)["objects"] == []


def test_a_video_becomes_a_scene_and_a_higher_rate_fills_it_in(api, project, lidar, tmp_path):
    content = write_video(tmp_path / "a.mp4").read_bytes()

    def push(rate, to=project, content=content):
        params = {"name": "Fahrt é.mp4", "rate": rate}
        return api.http.post(f"/api/projects/{to}/videos", params=params, content=content).json()

    assert push(2)["created"] == 2
    assert push(6) == {"created": 4, "unchanged": 2, "updated": 0, "errors": []}
    frames = api.frames(project, scene="Fahrt é.mp4")
    assert sorted(frame["index"] for frame in frames) == [0, 5, 10, 15, 20, 25]
    assert frames[1]["name"] == "Fahrt é.mp4/000015.jpg"
    assert "not a whole video" in push(2, content=content[:900])["detail"]
    assert "lidar project" in push(2, to=lidar)["detail"]
    other = write_video(tmp_path / "b.mp4", turn=90).read_bytes()
    assert "different file" in push(30, content=other)["errors"][0]["message"]
    assert len(api.frames(project)) == 6
