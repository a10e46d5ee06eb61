"""What every 2D format must do on the way out and back in."""

import csv
import gzip
import io
import json

import pytest
import yaml
from PIL import ExifTags, Image

from fuselabel.formats.catalogue import WRITERS
from fuselabel.formats.dataset import Detection, LabelledObject
from fuselabel.formats.replay_set import read_replay_set
from fuselabel.formats.writing import Scene, Writing
from tests.support.api import image_bytes
from tests.support.label_sets import (
    FLAT_FORMATS,
    SIZE,
    boxes_of,
    frame,
    read,
    read_into,
    save,
    thing,
    write,
)

every_format = pytest.mark.parametrize("to", FLAT_FORMATS)
KEEP_TRACKS = {*FLAT_FORMATS} - {"yolo", "darknet", "kitti"}
KEEP_ATTRIBUTES = {"coco", "voc", "cvat", "cvat-video", "label-studio", "openlabel"}
KEEP_REGIONS = {*FLAT_FORMATS} - {"coco", "yolo", "darknet", "voc"}
ODD_NAMES = ["é.jpg", "a/001.jpg", "b/001.jpg", "x.jpg", "x.png", "日本 & <語>.JPG", "=1+1.jpg"]
ODD_CLASSES = ["007", "no", "null", "NA", "1e3", "traffic light", "a: #b", '=2*3,"x"', "Straße"]


def numbered(names):
    return [frame(name, thing(n % 2, [n, 10, 50 + n, 60])) for n, name in enumerate(names)]


@every_format
def test_frames_with_odd_names_find_their_labels_again(tmp_path, to):
    frames = [*numbered(ODD_NAMES), frame("empty.jpg")]
    write(tmp_path, to, frames)
    found, reading = read_into(tmp_path, [*ODD_NAMES, "empty.jpg", "unchecked.jpg"])
    assert not reading.errors
    assert {name: boxes_of(f, reading.classes) for name, f in found.items()} == {
        "empty.jpg": [],
        **{
            name: [(["truck", "car"][n % 2], n, 10, 50 + n, 60)] for n, name in enumerate(ODD_NAMES)
        },
    }


@every_format
def test_each_exported_photo_is_paired_with_its_labels(tmp_path, to):
    frames = numbered([*ODD_NAMES, "images/c.jpg"])
    for n, entry in enumerate(frames):
        entry.width = 200 + n
        entry.media = str(save(tmp_path, {f"in/{n}": image_bytes((200 + n, 100))}) / f"in/{n}")
    write(tmp_path / "out", to, frames, media=True)
    loaded = read(tmp_path / "out")
    assert not loaded.errors
    assert all(entry.media for entry in loaded.frames)
    paired = sorted((f.width - 200, round(f.objects[0].box[0])) for f in loaded.frames)
    assert paired == [(n, n) for n in range(len(frames))]


@every_format
def test_class_names_stay_text(tmp_path, to):
    objects = [thing(label, [label, 0, 50, 50]) for label in range(len(ODD_CLASSES))]
    write(tmp_path, to, [frame("a.jpg", *objects)], ODD_CLASSES)
    found, reading = read_into(tmp_path, ["a.jpg"])
    assert [reading.classes.names[entry.label] for entry in found["a.jpg"].objects] == ODD_CLASSES


@pytest.mark.parametrize("to", sorted({*FLAT_FORMATS} - {"openlabel"}))
def test_classes_keep_their_order_though_one_is_unused(tmp_path, to):
    write(tmp_path, to, [frame("a.jpg", thing(1, [0, 0, 50, 50]))])
    _, reading = read_into(tmp_path, ["a.jpg"])
    assert (reading.classes.names, reading.classes.declared) == (["truck", "car"], {0, 1})


def test_coco_counts_classes_from_one_and_yolo_from_zero(tmp_path):
    for to in ("coco", "yolo"):
        write(tmp_path / to, to, [frame("a.jpg", thing(1, [0, 0, 50, 50]))], ["no", "007"])
    document = json.loads((tmp_path / "coco/annotations.json").read_text())
    assert [(c["id"], c["name"]) for c in document["categories"]] == [(1, "no"), (2, "007")]
    assert document["annotations"][0]["category_id"] == 2
    assert (tmp_path / "yolo/labels/train/a.txt").read_text() == (
        "1 0.125000 0.250000 0.250000 0.500000\n"
    )
    assert yaml.safe_load((tmp_path / "yolo/data.yaml").read_text())["names"] == {0: "no", 1: "007"}


@every_format
def test_what_a_format_cannot_hold_is_said(tmp_path, to):
    own = {"occluded": True, "colour": "007", "wheels": 4, "parked": False, "note": 'a\n"<b>'}
    frames = [
        frame(
            f"drive/{n}.jpg",
            thing(0, [n, 0, 50, 50], 7, **own),
            thing(None, [100, 0, 150, 50]),
            scene="drive",
            index=n,
        )
        for n in range(3)
    ]
    notes = " ".join(write(tmp_path, to, frames))
    found, _ = read_into(tmp_path, frames)
    assert len(found) == 3
    for entry in found.values():
        (kept,) = [o for o in entry.objects if o.label is not None]
        regions = [list(o.box) for o in entry.objects if o.label is None]
        assert kept.track == (7 if to in KEEP_TRACKS else None)
        assert (kept.attributes == own) == (to in KEEP_ATTRIBUTES)
        assert regions == [[100, 0, 150, 50]] * (to in KEEP_REGIONS)
    assert ("Track ids are left out (3 objects)" in notes) == (to not in KEEP_TRACKS)
    assert ("colour is left out (3 objects)" in notes) == (to not in KEEP_ATTRIBUTES)
    assert ("Ignore regions are left out (3 regions)" in notes) == (to not in KEEP_REGIONS)


@every_format
def test_splits_and_provenance_are_in_the_format_or_beside_it(to):
    made = LabelledObject(0, [0, 0, 50, 50], {}, provenance={"user": "Ann"})
    frames = [frame(f"{s}0.jpg", made, split=s) for s in ("train", "val")]
    frames[1].id = 1
    scenes = [Scene(None, 0, lambda with_objects=True: iter(frames))]
    writing = Writing(
        *("Test", "image", ["car"], scenes, lambda: [f.name for f in frames], None),
        splits=["train", "val"],
        with_provenance=True,
    )
    files = {
        name: content if isinstance(content, bytes) else b"".join(content)
        for name, content in WRITERS[to].files(writing)
    }
    assert sum(content.count(b'"user":"Ann"') for content in files.values()) == 2
    in_names = any("val" in name.replace("val0", "") for name in files)
    in_tasks = b'"split":"val"' in files.get("tasks.json", b"")
    assert in_names or in_tasks or b"val0.jpg,,val" in files["splits.csv"]


@pytest.mark.parametrize("to", ["coco", "yolo", "voc", "openlabel"])
def test_a_turned_photo_is_read_and_exported_upright(tmp_path, to):
    photo, exif = Image.new("RGB", SIZE, "black"), Image.Exif()
    photo.paste("white", (0, 0, 40, 100))
    exif[ExifTags.Base.Orientation] = 6
    source = save(tmp_path / "in", {"a.txt": "0 0.5 0.1 1 0.2", "classes.txt": "bar"})
    photo.save(source / "a.jpg", exif=exif)
    loaded = read(source)
    assert boxes_of(loaded.frames[0], loaded.classes) == [("bar", 0, 0, 100, 40)]
    write(tmp_path / "out", to, loaded.frames, media=True)
    with Image.open(next((tmp_path / "out").rglob("a.jpg"))) as exported:
        assert (exported.size, exported.getexif().get(ExifTags.Base.Orientation)) == (
            (100, 200),
            None,
        )
        assert exported.getpixel((50, 20))[0] > 200 > 50 > exported.getpixel((50, 100))[0]


def test_yolo_cuts_boxes_to_the_photo(tmp_path):
    notes = write(
        tmp_path, "yolo", [frame("a.jpg", thing(0, [-100, 0, 100, 50]), thing(0, [300, 0, 400, 9]))]
    )
    assert (tmp_path / "labels/train/a.txt").read_text().split() == [
        *("0", "0.250000", "0.250000", "0.500000", "0.500000")
    ]
    assert sum("(1 box)" in note for note in notes) == 2


def test_a_replay_export_can_be_replayed_and_holds_no_formula(tmp_path):
    found = {"Big model": [Detection("=car", [1, 1, 50, 50], -2.5)]}
    frames = [
        frame("=a.jpg", thing(0, [0, 0, 50, 50]), detections=found),
        frame("d/5.jpg", thing(0, [0, 0, 50, 50], 3), scene="d", index=5),
    ]
    notes = write(tmp_path, "replay", frames, ["=car"])
    assert "Where Big model did not run, it seems to have found nothing (1 frame)" in notes
    data = read_replay_set(tmp_path)
    assert (data.detector_names, len(data.class_names)) == (["big-model"], 1)
    assert data.keys[1] == ("d", "5")
    assert data.frames[0].detections[0].scores.tolist() == [-2.5]
    for path in tmp_path.glob("*.gz"):
        rows = csv.reader(io.StringIO(gzip.decompress(path.read_bytes()).decode()))
        assert not any(cell.startswith("=") for row in rows for cell in row)
    again, _ = read_into(tmp_path, frames)
    assert again["=a.jpg"].detections == {"big-model": found["Big model"]}
    again, _ = read_into(tmp_path, frames, wants_scores=True, detector="Big model")
    assert [entry.score for entry in again["=a.jpg"].objects] == [-2.5]
