"""Imports that bring their photos, classes and ids, and what fusion learns from them."""

import pytest
from sqlalchemy import select

from fuselabel import fusion
from fuselabel.cli.importing import import_files
from fuselabel.fusion.tallies import BACKGROUND, Table
from fuselabel.server.learning.models import FittedModel, Lesson
from tests.server.scene_helpers import edit_track
from tests.support.api import detection, drawn
from tests.support.datasets import (
    CAR_BOX,
    imported,
    kitti_object_files,
    labels_of,
    on_sqlite,
    project_of,
    write_files,
)
from tests.support.exports_of_others import coco, cvat_images, cvat_video, photo

BOX = [10, 20, 50, 60]


@pytest.fixture
def empty(api):
    return api.create_project(classes=[], detectors=[])


def taught(server):
    """How many objects, and how many false alarms, the published counts hold."""
    with server.database.read() as session:
        tallies = map(fusion.Tally.from_bytes, session.scalars(select(Lesson.tally)))
        cells = sum(tallies, fusion.Tally()).cells
    rows = [(key[1] == BACKGROUND, count) for key, count in cells.items() if key[0] == Table.BKS]
    return tuple(sum(count for is_false, count in rows if is_false == side) for side in (0, 1))


def test_a_cvat_export_fills_an_empty_project_as_its_dry_run_says(api, empty):
    files = cvat_images() | {"images/later.jpg": photo(3), "masks/9.png": photo(4)}
    files["images/broken.jpg"] = "no photo"
    before, rehearsal = api.project(empty), imported(api, empty, files, dry_run=True)
    assert (api.project(empty), api.frames(empty)) == (before, [])
    report = imported(api, empty, files)
    assert report == rehearsal | {"dry_run": False}
    assert [error["name"] for error in report["errors"]] == ["broken.jpg"]
    assert "Photos in folders that have no labels are left out (1 photo)" in report["notes"]
    statuses = {frame["name"]: frame["status"] for frame in api.frames(empty)}
    assert statuses == {"1.jpg": "done", "later.jpg": "todo", "é/2.jpg": "done"}
    truck, unused, car = api.project(empty)["classes"]
    assert (truck["color"], unused["name"]) == ("#112233", "unused")
    assert car["attributes"][1] == {"name": "paint", "kind": "choice", "options": ["red", "blue"]}
    assert labels_of(api, empty)[0][0]["attributes"] == {"occluded": True, "paint": "blue"}
    again = imported(api, empty, files)
    assert (again["created"], again["imported"], again["unchanged"]) == (0, 0, 2)


@on_sqlite
def test_the_command_creates_its_project_once_with_no_server_running(api, server, tmp_path):
    folder = write_files(tmp_path / "cvat", cvat_video())
    for _ in range(2):
        import_files(folder, project="Roads", create=True, data=server.settings.data_dir)
    [project] = api.get("/projects")["items"]
    assert (project["name"], len(api.export(project["id"])["annotations"])) == ("Roads", 3)


@on_sqlite
def test_labels_never_land_on_another_photo_of_the_same_name(api, empty):
    api.push(empty, [{"name": "1.jpg", "media": api.upload(photo("other"))}])
    [error] = imported(api, empty, cvat_images())["errors"]
    assert (error["name"], api.frames(empty)[0]["revision"]) == ("1.jpg", 0)
    assert imported(api, empty, cvat_images(), prefix="task/")["created"] == 2
    assert api.frames(empty)[0]["revision"] == 0


@on_sqlite
def test_a_photo_that_the_project_has_under_a_longer_name_is_not_added_again(api, empty):
    api.push(empty, [{"name": "set/images/1.jpg", "media": api.upload(photo("1.jpg"))}])
    assert imported(api, empty, cvat_images())["created"] == 1
    assert [f["name"] for f in api.frames(empty, status="done")] == ["set/images/1.jpg", "é/2.jpg"]


def test_tracks_make_a_scene_and_keep_their_ids(api, empty):
    assert imported(api, empty, cvat_video())["errors"] == []
    assert [(f["scene"], f["index"]) for f in api.frames(empty)] == [("lane", n) for n in range(3)]
    tracked = [(entry["track_id"], entry["bbox"][0]) for entry in api.export(empty)["annotations"]]
    assert tracked == [(7, 10), (7, 20), (7, 30)]


def test_a_track_edit_does_not_make_labels_teach(api, server, empty):
    imported(api, empty, cvat_video(), teach=False)
    edit_track(api, api.frames(empty)[1]["id"], kind="split", track=7)
    api.post(f"/projects/{empty}/detectors", {"name": "d", "kind": "external"})
    late = [{"name": frame["name"], "detections": {"d": []}} for frame in api.frames(empty)]
    api.post(f"/projects/{empty}/detections", {"frames": late})
    assert taught(server) == (0, 0)


def test_imported_ids_survive_and_never_change_afterwards(api, empty):
    def ids():
        exported = api.export(empty)
        return {c["name"]: c["id"] for c in exported["categories"]}, exported["images"]

    first = {"a.json": coco(["a.jpg"], {90: "truck", 0: "car"}, 42), "a.jpg": photo("a")}
    imported(api, empty, first)
    api.post(f"/projects/{empty}/classes", {"name": "cone"})
    second = {"b.json": coco(["b.jpg"], {5: "bus", 1: "car"}, 42), "b.jpg": photo("b")}
    notes = " ".join(imported(api, empty, second)["notes"])
    categories, images = ids()
    assert list(categories.items()) == [("truck", 90), ("car", 0), ("cone", 91), ("bus", 5)]
    assert images[0]["id"] == 42 != images[1]["id"]
    assert ("which gives car 0" in notes, "Image ids that clash" in notes) == (True, True)
    results = '[{"image_id": 42, "category_id": 90, "bbox": [1, 2, 30, 40], "score": 0.5}]'
    assert imported(api, empty, results, "r.json", detector="d", dry_run=True)["objects"] == 1
    assert api.project(empty)["detectors"] == []


@pytest.mark.parametrize("teach", [True, False])
def test_labels_teach_when_their_detections_come_later(api, server, empty, run_fusion_jobs, teach):
    def fitted():
        run_fusion_jobs()
        with server.database.read() as session:
            return session.scalar(select(FittedModel.frame_count))

    names, media = [f"{n}.jpg" for n in range(12)], api.upload(photo(0))
    api.push(empty, [{"name": name, "media": media} for name in names])
    imported(api, empty, coco(names), "labels.json", teach=teach)
    imported(api, empty, coco(names, score=0.9), "results.json", detector="d")
    assert (fitted(), taught(server)) == (12 * teach, (12 * teach, 0))
    imported(api, empty, coco(names), "labels.json", teach=not teach)
    assert (fitted(), taught(server)) == (12 * (not teach), (12 * (not teach), 0))


@on_sqlite
def test_kittis_labels_teach_nothing_of_what_the_camera_cannot_see(api, server, tmp_path):
    project = project_of(api, server, write_files(tmp_path / "kitti", kitti_object_files(count=1)))
    api.post(f"/projects/{project}/detectors", {"name": "d", "kind": "external"})
    ahead, beside, behind = ([x, y, *CAR_BOX[2:]] for x, y in ((30, 10), (10, 15), (-10, 0)))
    found = [detection("Car", box) for box in (CAR_BOX, ahead, beside, behind)]
    [frame] = api.frames(project)
    late = {"name": frame["name"], "detections": {"d": found}}
    api.post(f"/projects/{project}/detections", {"frames": [late]})
    assert taught(server) == (1, 1)
    api.submit(api.open(frame["id"]))
    assert taught(server) == (1, 1)
    api.submit(api.open(frame["id"]), [drawn("Car", CAR_BOX), drawn("Car", behind)])
    assert taught(server) == (2, 2)


@on_sqlite
def test_overwriting_adds_track_ids_to_the_same_boxes(api, empty):
    imported(api, empty, {"a.json": coco(["a.jpg"]), "a.jpg": photo("a")})
    tracked = coco(["a.jpg"], track_id=7)
    assert "no track ids without overwrite" in imported(api, empty, tracked, "a.json")["notes"][0]
    assert imported(api, empty, tracked, "a.json", overwrite=True)["imported"] == 1
    assert labels_of(api, empty)[0][0]["track"] == 7
