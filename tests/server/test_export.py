import json
import uuid

from pycocotools.coco import COCO

from fuselabel.formats import coco
from fuselabel.server.exports.service import plan_export
from tests.support.api import detection, drawn, unanimous

BOX = [10.5, 20, 110.5, 70]


def test_pycocotools_reads_what_was_checked_and_nothing_else(api, tmp_path, monkeypatch):
    monkeypatch.setattr(coco, "ITEMS_PER_CHUNK", 2)
    project = api.create_project(classes=["truck", "unused", "car"], name='"Ünï"\\/')
    names = ["a/é.jpg", "b/é.jpg", "empty.jpg", "unchecked.jpg"]
    found, media = unanimous(detection("car", BOX)), api.upload()
    api.push(project, [{"name": name, "media": media, "detections": found} for name in names])
    region = {"id": str(uuid.uuid4()), "box": BOX, "ignore": True}
    api.submit(api.next(project), [drawn("car", BOX) | {"attributes": {"occluded": True}}, region])
    api.submit(api.next(project), [drawn("truck", BOX), drawn("truck", BOX)])
    api.submit(api.next(project), [])

    response = api.http.get(f"/api/projects/{project}/export?format=coco")
    (tmp_path / "labels.json").write_bytes(response.content)
    read = COCO(tmp_path / "labels.json")

    assert {i: category["name"] for i, category in read.cats.items()} == {
        1: "truck",
        2: "unused",
        3: "car",
    }
    assert {
        image["file_name"]: [entry["category_id"] for entry in read.imgToAnns[image_id]]
        for image_id, image in read.imgs.items()
    } == {"a/é.jpg": [3], "b/é.jpg": [1, 1], "empty.jpg": []}
    car = read.anns[1]
    assert (car["bbox"], car["area"]) == ([10.5, 20, 100, 50], 5000)
    assert car["attributes"] == {"occluded": True}
    assert read.dataset["info"]["ignore_regions_left_out"] == 1
    assert response.headers["content-disposition"].isascii()


def test_an_export_shows_one_moment_while_people_go_on_working(api, server, project):
    first, second = api.add_frames(project, [{}] * 2)
    api.submit(api.open(first), [drawn("car", BOX)])
    export = plan_export(server.database, project_id=project)
    chunks = export.chunks()
    start = next(chunks) + next(chunks)
    api.submit(api.open(first), [])
    api.submit(api.open(second), [drawn("truck", BOX)])
    exported = json.loads(start + b"".join(chunks))
    assert [(a["image_id"], a["category_id"]) for a in exported["annotations"]] == [(first, 1)]


def test_an_unknown_format_is_refused_with_the_choices(api, project):
    response = api.http.get(f"/api/projects/{project}/export?format=voc")
    assert response.json() == {
        "detail": "format: this image project can be exported as coco, openlabel"
    }
