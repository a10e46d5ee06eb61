import io
import json
import zipfile

import jsonschema
import numpy as np
import pytest

from fuselabel.formats import archives
from fuselabel.server.exports.service import plan_export
from tests.support.api import drawn
from tests.support.datasets import (
    CAR_BOX,
    CAR_ROW,
    DATA,
    assert_same_labels,
    download,
    exported,
    imported,
    kitti_tracking_files,
    label_frames,
    labels_of,
    needs_data,
    on_sqlite,
    project_of,
    write_files,
)
from tests.support.scans import camera, road

CLASSES = ["traffic cone", "car"]
LOOKING_LEFT = [[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]]
BEHIND = [-10, 3, -1, 0.4, 0.4, 0.8, -3]
IN_UTM = [[0, -1, 0, 582_525], [1, 0, 0, 4_793_222], [0, 0, 1, 5], [0, 0, 0, 1]]
FORMATS = ["kitti-object", "kitti-tracking", "nuscenes", "openlabel"]


def mixed_frames(api):
    """Two scenes that share a track number, and frames with nothing but an awkward name."""
    cameras = [camera(api.upload(), name="left", camera_from_lidar=LOOKING_LEFT)]
    rig = {"cameras": [*cameras, camera(api.upload())], "ego_pose": IN_UTM}
    car = ("car", CAR_BOX, {"track": 5, "attributes": {"occluded": True, "plate": "é 1"}})
    cone = ("traffic cone", BEHIND, {"track": 6})
    return [
        {"name": "a/1.bin", "scene": "up hill", "index": 1, **rig, "objects": [car, cone]},
        {"name": "a/2.bin", "scene": "up hill", "index": 2, **rig},
        {"name": "a/3.bin", "scene": "up hill", "index": 3, **rig, "objects": [car]},
        {"name": "a/4.bin", "scene": "up hill", "index": 4, **rig, "objects": []},
        {"name": "b/1.bin", "scene": "down", "objects": [car]},
        {"name": '../é,"x".bin', "objects": [("car", BEHIND, {})]},
    ]


@pytest.fixture
def mixed(api):
    project = api.create_project(kind="lidar", classes=CLASSES, detectors=[])
    label_frames(api, project, mixed_frames(api))
    return project


def numbers(text):
    return [[float(word) for word in line.split()[1:]] for line in text.splitlines() if line]


def test_every_format_comes_back_into_a_project_with_the_same_frames(api, mixed):
    wanted = labels_of(api, mixed)
    for format_name in FORMATS:
        other = api.create_project(kind="lidar", classes=CLASSES, detectors=[])
        frames = [{k: v for k, v in frame.items() if k != "objects"} for frame in mixed_frames(api)]
        label_frames(api, other, frames[::-1])
        name = "export.json" if format_name == "openlabel" else "export.zip"
        report = imported(api, other, download(api, mixed, format_name), name)
        assert (report["imported"], report["errors"], report["unmatched"]) == (5, [], [])
        found = labels_of(api, other)[::-1]
        assert_same_labels(found, wanted)
        assert found[0][0]["attributes"]["occluded"] is True
        if format_name != "kitti-object":
            assert [entry["track"] for entry in found[0] + found[1]] == [5, 6, 5]
        if not format_name.startswith("kitti"):
            assert_same_labels(found, wanted, 1e-6, ("attributes", "track"))


@on_sqlite
@pytest.mark.parametrize("format_name", FORMATS)
def test_an_export_with_media_opens_as_a_folder(api, server, mixed, tmp_path, format_name):
    files = exported(api, mixed, format_name, media=True)
    assert not any(".." in name.split("/") for name in files)
    reopened = project_of(api, server, write_files(tmp_path / "export", files))
    found = [[entry["box"] for entry in objects] for objects in labels_of(api, reopened)]
    wanted = [[entry["box"] for entry in objects] for objects in labels_of(api, mixed)]
    assert sorted(np.round(f, 3).tolist() for f in found) == sorted(wanted)
    tasks = [api.open(frame["id"])["frame"] for frame in api.frames(reopened)]
    cameras = max((task["cameras"] for task in tasks), key=len)
    assert len(cameras) == (1 if format_name.startswith("kitti") else 2)
    ahead = np.array(camera("")["camera_from_lidar"])
    assert any(np.allclose(entry["camera_from_lidar"], ahead, atol=1e-6) for entry in cameras)


@on_sqlite
def test_kitti_object_says_what_it_changed(api, mixed):
    region = drawn("car", [12, -3, -1, 2, 2, 2, 0]) | {"ignore": True}
    task = api.open(api.frames(mixed)[0]["id"])
    api.submit(task, [*task["objects"], region])
    files = {name: text.decode() for name, text in exported(api, mixed, "kitti-object").items()}
    assert files["frames.csv"].splitlines()[1] == "training/label_2/000001.txt,1,a/1.bin"
    text = files["training/label_2/000001.txt"]
    assert [line.split()[0] for line in text.splitlines()] == ["car", "traffic_cone", "DontCare"]
    car, cone, _ = numbers(text)
    outline = [320 - 500 / 8, 240 + 500 * 0.25 / 12, 320 + 500 / 8, 240 + 500 * 1.75 / 8]
    assert car == pytest.approx([0, 1, -np.pi / 2, *outline, 1.5, 2, 4, 0, 1.75, 10, -np.pi / 2])
    assert (cone[0], cone[3:7]) == (1, [0, 0, 0, 0])
    assert files["training/label_2/000004.txt"] == ""
    assert "training/label_2/000002.txt" not in files
    for loss in ("only front", "traffic_cone", "Track ids", "Attributes", "no camera", "outside"):
        assert loss in files["export-notes.txt"]


@on_sqlite
def test_results_on_a_renumbered_export_find_their_frames(api, mixed):
    manifest = exported(api, mixed, "kitti-object")["frames.csv"]
    row = CAR_ROW.replace("9.7", "10")
    report = imported(api, mixed, {"data/000003.txt": row, "frames.csv": manifest}, overwrite=True)
    assert report["imported"] == 1
    assert api.frames(mixed)[2]["revision"] == 2


@on_sqlite
def test_kitti_tracking_keeps_a_kitti_folders_numbers_and_calibration(api, server, tmp_path):
    source = kitti_tracking_files("testing/")
    project = project_of(api, server, write_files(tmp_path / "kitti", source))
    files = exported(api, project, "kitti-tracking")
    calibration = "testing/calib/0003.txt"
    assert numbers(files[calibration].decode()) == numbers(source[calibration])
    rows = [line.split() for line in files["testing/label_02/0003.txt"].decode().splitlines()]
    assert [row[:5] for row in rows] == [["0", "7", "Car", "0", "2"], ["2", "7", "Car", "0", "2"]]
    assert list(map(float, rows[0][10:])) == numbers(CAR_ROW)[0][7:]
    assert "testing/oxts/0003.txt" not in files


@on_sqlite
def test_nuscenes_links_tracks_within_a_scene_only(api, mixed):
    files = exported(api, mixed, "nuscenes")
    tables = {n[15:-5]: json.loads(text) for n, text in files.items() if n.endswith(".json")}
    assert len(tables) == 13
    assert sorted(entry["nbr_annotations"] for entry in tables["instance"]) == [1, 1, 1, 2]
    first, second = (a for a in tables["sample_annotation"] if a["next"] or a["prev"])
    assert (first["next"], second["prev"]) == (second["token"], first["token"])
    assert (first["translation"], first["size"]) == ([582_525, 4_793_232, 4], [2, 4, 1.5])
    assert first["rotation"] == pytest.approx([0.5**0.5, 0, 0, 0.5**0.5])
    inside = (np.abs(road()[:, :3] - CAR_BOX[:3]) <= np.divide(CAR_BOX[3:6], 2)).all(axis=1)
    assert first["num_lidar_pts"] == inside.sum() > 0


@pytest.mark.filterwarnings("error")
def test_an_export_is_of_one_moment_and_can_be_cancelled(api, server, mixed, monkeypatch):
    monkeypatch.setattr(archives, "CHUNK_BYTES", 1)
    export = plan_export(server.database, project_id=mixed)
    before, cancelled, chunks = b"".join(export.chunks()), export.chunks(), export.chunks()
    start = next(chunks)
    next(cancelled)
    cancelled.close()
    api.submit(api.open(api.frames(mixed)[-1]["id"]), [])
    files = [zipfile.ZipFile(io.BytesIO(c)) for c in (before, start + b"".join(chunks))]
    old, new = (archive.read("training/label_2/000006.txt") for archive in files)
    assert new == old != b""


@pytest.fixture
def videos(api, project):
    media = api.upload()
    names = [("a", 0), ("b", 0), ("a", 1)]
    api.push(
        project, [{"name": f"{s}{n}", "media": media, "scene": s, "index": n} for s, n in names]
    )
    for frame in api.frames(project):
        region = drawn("car", [0, 0, 5, 5]) | {"ignore": True}
        api.submit(api.open(frame["id"]), [drawn("car", [10, 20, 110, 70]) | {"track": 1}, region])
    return project


def test_coco_track_ids_are_unique_in_the_file(api, videos):
    coco = api.export(videos)
    images = {i["id"]: (i["video_id"], i["frame_id"]) for i in coco["images"]}
    tracks = {images[entry["image_id"]]: entry["track_id"] for entry in coco["annotations"]}
    assert tracks == {(1, 0): 1, (1, 1): 1, (2, 0): 3}
    assert coco["videos"] == [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}]
    assert "images/a0" in exported(api, videos, "coco", media=True)


@on_sqlite
def test_openlabel_holds_an_image_projects_boxes_and_regions(api, videos):
    content = download(api, videos, "openlabel")
    car, _ = json.loads(content)["openlabel"]["frames"]["0"]["objects"].values()
    assert car["object_data"]["bbox"][0]["val"] == [60, 45, 100, 50]
    assert imported(api, videos, content, "export.json")["unchanged"] == 3


@needs_data
@on_sqlite
def test_openlabel_is_valid_against_its_schema(api, mixed, videos):
    schema = json.loads((DATA / "formats/openlabel/openlabel_json_schema-v1.0.0.json").read_text())
    for project in (mixed, videos, api.create_project()):
        jsonschema.Draft7Validator(schema).validate(json.loads(download(api, project, "openlabel")))


@needs_data
@on_sqlite
def test_real_kitti_labels_leave_as_they_came(api, server):
    folder = DATA / "lidar/kitti-object"
    files = exported(api, project_of(api, server, folder), "kitti-object")
    for path in folder.glob("label_2/*.txt"):
        calibration = folder / "calib" / path.name
        assert files[f"training/calib/{path.name}"].split() == calibration.read_bytes().split()
        new = np.array(numbers(files[f"training/label_2/{path.name}"].decode()))
        old = np.array(numbers(path.read_text()))
        assert np.delete(new - old, range(2, 7), axis=1) == pytest.approx(0, abs=1e-6)
        # The 2D boxes were drawn around the objects, and ours lie around their cuboids.
        assert np.median(np.abs(new - old)[:, 3:7]) < 2
        assert np.abs(new - old)[:, 2].max() < 0.1
