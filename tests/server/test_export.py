import io
import json
import time
import uuid
import zipfile
from collections import Counter
from datetime import UTC, datetime

import pytest
from pycocotools.coco import COCO

from fuselabel.formats.catalogue import WRITERS
from fuselabel.formats.coco import writer
from fuselabel.server.exports import frames as frames_module
from fuselabel.server.exports.service import plan_export
from tests.support.api import as_proposed, detection, drawn, unanimous
from tests.support.datasets import download, exported, imported, on_sqlite
from tests.support.exports_of_others import coco, photo

BOX = [10.5, 20, 110.5, 70]


def test_pycocotools_reads_what_was_checked_and_nothing_else(api, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "FRAMES_PER_CHUNK", 2)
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
    saved = json.loads(start + b"".join(chunks))
    assert [(a["image_id"], a["category_id"]) for a in saved["annotations"]] == [(first, 1)]


def get(api, project, route="export", **options):
    return api.http.get(f"/api/projects/{project}/{route}", params=options)


def names_in(api, project, **options):
    return [image["file_name"] for image in get(api, project, **options).json()["images"]]


def judge(api, frame_id, verdict):
    body = {"verdict": verdict, "revision": 1, "comments": [{"text": "Looked at"}]}
    api.call("PUT", f"/frames/{frame_id}/reviews/{uuid.uuid4()}", body)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"format": "tfrecord"}, "can be exported as coco, "),
        ({"scenes": "typo"}, "scenes: this project has no 'typo'"),
        ({"classes": "typo"}, "classes: this project has no 'typo'"),
        ({"annotators": "stranger"}, "annotators: this project has no 'stranger'"),
        ({"aproved": True}, "aproved"),
        ({"val": 0.5, "test": 0.5}, "less than 1"),
        ({"subset": "val"}, "give the shares"),
    ],
)
@on_sqlite
def test_a_mistaken_option_is_refused(api, project, person, options, complaint):
    person("stranger")
    assert complaint in get(api, project, **options).json()["detail"]


def test_filters_and_verdicts_choose_the_frames(api, project, member):
    names, media = ["a/1.jpg", "A/2.jpg", "b/1+.jpg", "b/2.jpg"], api.upload()
    api.push(project, [{"name": name, "media": media, "scene": name[0]} for name in names])
    ids, ann = [frame["id"] for frame in api.frames(project)], member(project, "annotator", "Ann")
    api.post(f"/projects/{project}/rounds/chosen", {"frame_ids": ids[1:2]})
    for who, frame_id in zip((ann, api, api, ann), ids, strict=True):
        who.submit(who.open(frame_id), [drawn("car", BOX), drawn("truck", BOX)])
    time.sleep(0.01)
    since = datetime.now(UTC).isoformat()
    time.sleep(0.01)
    judge(api, ids[0], "accepted")
    judge(api, ids[3], "rejected")

    assert names_in(api, project) == names[:3]
    assert names_in(api, project, approved=True) == names[:1]
    assert names_in(api, project, scenes=["A", "b"]) == names[1:3]
    assert names_in(api, project, names=["a/*", "*+.jpg"]) == names[:3:2]
    assert names_in(api, project, annotators="Ann") == names[:1]
    assert names_in(api, project, rounds=1) == names[1:2]
    assert names_in(api, project, since=since) == []
    assert names_in(api, project, since=since, approved=True) == names[:1]
    assert names_in(api, project, since="2001-01-01") == names[:3]
    trucks = get(api, project, classes="truck").json()
    assert [entry["category_id"] for entry in trucks["annotations"]] == [3] * 3


def test_a_split_goes_by_scene_and_stays_as_frames_are_added(api, project, monkeypatch):
    def add(numbers):
        frames = [{"name": f"{n}.jpg", "scene": f"s{n % 20}" if n % 3 else None} for n in numbers]
        api.push(project, [frame | {"media": media} for frame in frames])
        imported(api, project, coco([frame["name"] for frame in frames]), "labels.json")
        files = zipfile.ZipFile(io.BytesIO(get(api, project, **shares).content))
        parts = [json.loads(files.read(f"annotations_{s}.json")) for s in ("train", "val", "test")]
        return {image["file_name"]: image["split"] for part in parts for image in part["images"]}

    monkeypatch.setattr(frames_module, "FRAMES_PER_READ", 3)
    media, shares = api.upload(), {"val": 0.3, "test": 0.2}
    before, after = add(range(40)), add(range(40, 100))
    assert (len(after), before.items() <= after.items()) == (100, True)
    assert len({(n % 20, after[f"{n}.jpg"]) for n in range(100) if n % 3}) == 20
    assert get(api, project, "export-report", **shares).json()["splits"] == Counter(after.values())
    validation = {name for name, split in after.items() if split == "val"}
    assert set(names_in(api, project, **shares, subset="val")) == validation


def test_an_object_belongs_to_whoever_last_changed_it(api, project, member):
    found = {"a": [detection("car", BOX)], "c": [detection("car", BOX)]}
    first, _ = api.add_frames(project, [found, None])
    imported(api, project, coco(["1.jpg"]), "labels.json")
    ann, bob = member(project, "annotator", "Ann"), member(project, "reviewer", "Bob")
    ann.submit(ann.open(first))
    task = bob.open(first)
    bob.submit(task, [drawn("truck", BOX), *as_proposed(task)])
    made = [a["provenance"] for a in get(api, project, provenance=True).json()["annotations"]]
    assert [(p["origin"], p["user"], p["detectors"]) for p in made] == [
        ("drawn", "Bob", []),
        ("accepted", "Ann", ["a", "c"]),
        ("imported", api.get("/session")["name"], []),
    ]
    assert abs(datetime.fromisoformat(made[0]["at"]).timestamp() - time.time()) < 300


@on_sqlite
@pytest.mark.parametrize("name", [name for name, w in WRITERS.items() if "image" in w.kinds])
def test_every_format_keeps_names_and_classes_apart_and_says_what_it_drops(api, name):
    classes, names = (
        ["truck", "unused", "car"],
        ["é.jpg", "a/001.jpg", "b/001.jpg", "x.jpg", "x.png"],
    )
    source, copy = api.create_project(classes=classes), api.create_project(classes=[], detectors=[])
    media = {own: api.upload(photo(own)) for own in (*names, "empty.jpg", "unchecked.jpg")}
    api.push(source, [{"name": own, "media": media[own]} for own in media])
    for left in range(len(names)):
        car = drawn("car", [left, 2, 50, 60]) | {"attributes": {"paint": "red"}}
        api.submit(api.next(source), [car])
    api.submit(api.next(source), [])

    archive = download(api, source, name, media=True)
    assert imported(api, copy, archive)["errors"] == []
    frames = api.frames(copy, status="done")
    arrived = {frame["media"]: api.open(frame["id"])["objects"] for frame in frames}
    assert len(api.frames(copy)) == len(arrived)
    boxes = {own: [(o["label"], round(o["box"][0])) for o in arrived[media[own]]] for own in names}
    assert boxes == {own: [("car", left)] for left, own in enumerate(names)}
    assert (arrived[media["empty.jpg"]], media["unchecked.jpg"] in arrived) == ([], False)
    if name not in ("kitti", "kitti-tracking-2d", "openlabel"):
        assert [entry["name"] for entry in api.project(copy)["classes"]] == classes
    if "paint" not in arrived[media["x.png"]][0]["attributes"]:
        notes = get(api, source, "export-report", format=name).json()["notes"]
        assert any("ttribute" in note for note in notes)


@on_sqlite
def test_yolo_counts_the_declared_classes_from_0(api):
    project = api.create_project(classes=["truck", "unused", "car"])
    [frame] = api.add_frames(project, [None])
    api.submit(api.open(frame), [drawn("car", BOX), drawn("truck", BOX)])
    [rows] = [text for path, text in exported(api, project, "yolo").items() if "/0.txt" in path]
    assert [row.split()[0] for row in rows.decode().splitlines()] == ["2", "0"]


@on_sqlite
def test_a_replay_export_brings_its_detections_along(api, project):
    [frame] = api.add_frames(project, [unanimous(detection("car", BOX))])
    api.submit(api.open(frame))
    copy = api.create_project(detectors=[])
    assert imported(api, copy, download(api, project, "replay", media=True))["imported"] == 1
    assert [detector["name"] for detector in api.project(copy)["detectors"]] == ["a", "b", "c"]
