"""Our 2D exports through readers that others wrote, and supervision's exports through ours."""

import numpy as np
import pytest

from tests.support.api import image_bytes
from tests.support.label_sets import boxes_of, frame, read, save, thing, write

CLASSES = ["truck", "no", "007", "Straße"]
BOXES = {
    "a.jpg": [("007", 10, 20, 110, 70), ("no", 0, 0, 200, 100)],
    "é.png": [("Straße", 5, 6, 57, 68)],
    "empty.jpg": [],
}


def export(tmp_path, to, boxes=BOXES):
    photo = save(tmp_path, {"photo": image_bytes((200, 100))}) / "photo"
    frames = [
        frame(name, *(thing(CLASSES.index(b[0]), b[1:]) for b in own), media=str(photo))
        for name, own in boxes.items()
    ]
    write(tmp_path / "out", to, frames, CLASSES, media=True)
    return tmp_path / "out"


def named(classes, labels, corners):
    rows = np.asarray(corners, float).round(2).tolist()
    return sorted((classes[int(label)], *box) for label, box in zip(labels, rows, strict=True))


def test_pycocotools_scores_an_export_against_itself(tmp_path):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    truth = COCO(export(tmp_path, "coco") / "annotations.json")
    assert [image["file_name"] for image in truth.imgs.values()] == list(BOXES)
    assert truth.anns[1]["bbox"] == [10, 20, 100, 50]
    results = truth.loadRes([entry | {"score": 1} for entry in truth.anns.values()])
    scoring = COCOeval(truth, results, "bbox")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)


def supervision_set(out, to):
    from supervision import DetectionDataset

    if to == "coco":
        return DetectionDataset.from_coco(str(out / "images"), str(out / "annotations.json"))
    if to == "voc":
        return DetectionDataset.from_pascal_voc(str(out / "JPEGImages"), str(out / "Annotations"))
    folders = (out / "images/train", out / "labels/train", out / "data.yaml")
    return DetectionDataset.from_yolo(*map(str, folders))


@pytest.mark.parametrize("to", ["coco", "yolo", "voc"])
def test_supervision_reads_an_export(tmp_path, to):
    data = supervision_set(export(tmp_path, to), to)
    # It takes one off VOC's left and top, as the VOC kit does.
    shift = np.array([1, 1, 0, 0]) * (to == "voc")
    assert {
        path.rpartition("/")[2]: named(data.classes, found.class_id, found.xyxy + shift)
        for path, found in data.annotations.items()
    } == BOXES
    assert to == "voc" or data.classes == CLASSES


@pytest.mark.parametrize("to", ["coco", "yolo"])
def test_what_supervision_writes_is_read(tmp_path, to):
    data, own = supervision_set(export(tmp_path, "coco"), "coco"), tmp_path / "theirs"
    if to == "coco":
        data.as_coco(str(own / "images"), str(own / "a.json"))
    else:
        data.as_yolo(str(own / "images"), str(own / "labels"), str(own / "data.yaml"))
    loaded = read(own)
    assert {entry.name: boxes_of(entry, loaded.classes) for entry in loaded.frames} == BOXES


def test_ultralytics_pairs_every_photo_with_its_labels(tmp_path, monkeypatch):
    from ultralytics.data import utils
    from ultralytics.data.dataset import YOLODataset
    from ultralytics.utils.ops import xywhn2xyxy

    # It would download a font.
    monkeypatch.setattr(utils, "check_font", lambda *_: None)
    names = ["é.jpg", "a/001.jpg", "b/001.jpg", "x.jpg", "x.png", "images/c.jpg", "no-extension"]
    boxes = {name: [("no", n, 20, 110, 70)] for n, name in enumerate(names)} | {"empty.jpg": []}
    settings = utils.check_det_dataset(str(export(tmp_path, "yolo", boxes) / "data.yaml"), False)
    assert list(settings["names"].values()) == CLASSES
    found = [
        named(CLASSES, entry["cls"].ravel(), xywhn2xyxy(entry["bboxes"], 200, 100))
        for entry in YOLODataset(settings["train"], data=settings, augment=False).labels
    ]
    assert sorted(found) == sorted(boxes.values())
