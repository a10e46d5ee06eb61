"""`fuselabel convert`, and the files that other tools wrote."""

import json
import subprocess
import sys

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from fuselabel.cli.convert import convert
from fuselabel.errors import InputError
from fuselabel.formats.catalogue import WRITERS
from tests.support.api import image_bytes
from tests.support.datasets import CALIBRATION, CAR_BOX, CAR_ROW, DATA, needs_data, zipped
from tests.support.label_sets import FLAT_FORMATS, boxes_of, read, save, write
from tests.support.scans import road

FORMATS, VOC100 = DATA / "formats", DATA / "images/voc2012-100"
YOLO = {"labels/train/a.txt": "1 .5 .5 .5 .5", "data.yaml": "names: [truck, car]"}
PHOTO = {"images/train/a.jpg": image_bytes((200, 100))}


def run(*arguments):
    app = typer.Typer()
    app.command()(convert)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def as_coco(source, out, *options):
    assert run(source, "--to", "coco", "--out", out, *options).exit_code == 0
    return json.loads((out / "annotations.json").read_text())


def test_the_command_needs_no_server_and_no_model_library(tmp_path):
    source = save(tmp_path / "in", YOLO | PHOTO)
    command = [sys.executable, "-X", "importtime", "-c", "import fuselabel.cli.main as m; m.main()"]
    done = subprocess.run(
        [*command, "convert", source, "--to", "coco", "--out", tmp_path / "out"],
        capture_output=True,
        text=True,
    )
    assert done.stdout.startswith("YOLO to COCO JSON: 1 frame with 1 box")
    assert not any(f" {name}\n" in done.stderr for name in ("torch", "sqlalchemy", "fastapi"))


@pytest.mark.parametrize("source", ["in", "in/data.yaml", "in/labels", "in/labels/train", "in.zip"])
def test_a_yolo_set_may_be_named_in_any_usual_way(tmp_path, source):
    save(tmp_path / "in", YOLO | PHOTO)
    save(tmp_path, {"in.zip": zipped(YOLO | PHOTO)})
    document = as_coco(tmp_path / source, tmp_path / "out")
    assert document["images"] == [{"id": 1, "file_name": "a.jpg", "width": 200, "height": 100}]
    (box,) = document["annotations"]
    assert (box["category_id"], box["bbox"]) == (2, [50, 25, 100, 50])


def test_without_photos_it_says_what_it_needs(tmp_path):
    source, out = save(tmp_path / "in", YOLO), tmp_path / "out"
    with pytest.raises(InputError, match=r"a\.txt: .* --images, or --image-size WIDTHxHEIGHT"):
        as_coco(source, out)
    assert not out.exists()
    photos = save(tmp_path / "photos", PHOTO)
    assert as_coco(source, out, "--images", photos) == as_coco(source, out, "--image-size=200x100")


def test_coco_ids_and_crowds_survive(tmp_path):
    box = {"image_id": 77, "bbox": [1, 2, 3, 4]}
    document = {
        "images": [{"id": 77, "file_name": "a.jpg", "width": 9, "height": 9}],
        "categories": [{"id": 90, "name": "truck"}, {"id": 0, "name": "car"}],
        "annotations": [box | {"category_id": 0}, box | {"category_id": 90, "iscrowd": 1}],
    }
    again = as_coco(save(tmp_path / "in", {"a.json": document}), tmp_path / "out")
    assert again["images"] == document["images"]
    assert [(c["id"], c["name"]) for c in again["categories"]] == [(90, "truck"), (0, "car")]
    assert [(a["category_id"], a["iscrowd"]) for a in again["annotations"]] == [(0, 0), (90, 1)]


def test_a_file_that_is_there_is_never_lost(tmp_path):
    source = save(tmp_path / "in", YOLO | PHOTO)
    out = save(tmp_path / "out", {"annotations.json": "mine"})
    with pytest.raises(InputError, match="is there already"):
        as_coco(source, out)
    assert [path.read_text() for path in out.iterdir()] == ["mine"]


def test_a_bad_file_is_named_and_the_others_are_converted(tmp_path):
    source = save(tmp_path / "in", YOLO | {"labels/train/b.txt": "0 .5 .5 x .5"})
    result = run(source, "--to", "voc", "--out", tmp_path / "out", "--image-size", "200x100")
    assert result.exit_code == 1
    assert "labels/train/b.txt: line 1: 'x' is not a number" in result.output
    assert [path.name for path in (tmp_path / "out/Annotations").iterdir()] == ["a.xml"]


def test_results_become_a_replay_sets_detections(tmp_path):
    source = save(tmp_path / "fast", YOLO | PHOTO | {"labels/train/a.txt": "1 .5 .5 .5 .5 .25"})
    run(source, "--to", "replay", "--out", tmp_path / "out")
    (found,) = read(tmp_path / "out", detector="fast").frames
    assert [entry.score for entry in found.objects] == [0.25]
    assert not read(tmp_path / "out").frames[0].objects


@pytest.mark.parametrize("to", [name for name, w in WRITERS.items() if "lidar" in w.kinds])
def test_cuboids_are_converted(tmp_path, to):
    files = {"calib/000001.txt": CALIBRATION, "label_2/000001.txt": CAR_ROW}
    source = save(tmp_path / "in", files | {"velodyne/000001.bin": road(500).tobytes()})
    assert run(source, "--to", to, "--out", tmp_path / "out", "--media").exit_code == 0
    (found,) = read(tmp_path / "out", kinds=["lidar"]).frames
    assert found.objects[0].box == pytest.approx(CAR_BOX, abs=1e-4)


def test_an_absurd_cuboid_is_refused(tmp_path):
    files = {"calib/1.txt": CALIBRATION, "label_2/1.txt": CAR_ROW.replace("9.7", "1e300")}
    with pytest.raises(InputError, match="a cuboid is not finite, or lies past"):
        run(save(tmp_path / "in", files), "--to", "kitti-object", "--out", tmp_path / "out")


def test_the_help_names_every_format():
    assert {*WRITERS} <= {word.strip(".,") for word in run("--help").output.split()}


def by_name(loaded):
    return {entry.name: boxes_of(entry, loaded.classes) for entry in loaded.frames}


@pytest.fixture(scope="module")
def voc100():
    return read(VOC100)


@needs_data
@pytest.mark.parametrize(
    ("sample", "count"),
    [
        ("coco/voc100/instances_default.json", 100),
        ("coco/voc100/instances_v2.json", 100),
        ("cvat/voc100-images.xml", 100),
        ("labelme/voc100-first2", 2),
        ("voc/official-2012", 20),
        ("yolo/darknet-voc100", 100),
    ],
)
def test_voc100_gives_the_same_boxes_in_every_format(voc100, sample, count):
    found, truth = by_name(read(FORMATS / sample, photos=VOC100)), by_name(voc100)
    assert len(found) == count
    assert found == {name: truth[name] for name in found}


@needs_data
@pytest.mark.parametrize("to", FLAT_FORMATS)
def test_voc100_comes_back_from_every_format(voc100, tmp_path, to):
    write(tmp_path, to, voc100.frames, voc100.classes.names)
    assert by_name(read(tmp_path, photos=VOC100)) == by_name(voc100)


@needs_data
@pytest.mark.parametrize(
    ("sample", "frames", "boxes"),
    [
        ("bdd100k/example_annotation.json", 1, 4),
        ("bdd100k/example_ignore_annotation.json", 2, 2),
        ("bdd100k/track_sample_anns.json", 202, 3241),
        ("coco/official-val2017-50.json", 50, 382),
        ("coco/voc100/coco_dets.json", 98, 452),
        ("cvat/datumaro-export_project.xml", 6, 6),
        ("cvat/datumaro-export_task.xml", 2, 1),
        ("cvat/datumaro-for_video.xml", 4, 1),
        ("kitti/object", 13, 84),
        ("kitti/tracking", 78, 354),
        ("label-studio/data.json", 2, 4),
        ("label-studio/data_obb.json", 3, 25),
        ("labelme/official-bbox", 3, 9),
        ("labelme/primitives.json", 1, 5),
        ("mot/MOT17-02-FRCNN", 4, 156),
        ("mot/MOT17-02-FRCNN/det/det.txt", 600, 8186),
        ("mot/datumaro", 1, 1),
        ("yolo/ultralytics-coco", 20, None),
    ],
)
def test_other_tools_files_are_read_whole(sample, frames, boxes):
    loaded = read(FORMATS / sample, size=(640, 480))
    if boxes is None:
        boxes = sum(len(np.loadtxt(p, ndmin=2)) for p in (FORMATS / sample).rglob("*.txt"))
    assert not loaded.errors
    assert (len(loaded.frames), sum(len(f.objects) for f in loaded.frames)) == (frames, boxes)
