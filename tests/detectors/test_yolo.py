"""Random weights, or trained ones if FUSELABEL_TEST_YOLO names a checkpoint."""

import os
import re
import shutil

import numpy as np
import onnx
import pytest
import torch
from PIL import Image, ImageOps

from fuselabel_workers.detectors import LoadError, load_detector, run_bank
from fuselabel_workers.detectors.adapters import ultralytics_models
from tests.detectors.support import (
    as_batch,
    assert_same_boxes,
    convert_now,
    detect_sideways_file,
    settle,
    unmirrored,
)

SIZE = 256


def random_checkpoint(path, architecture, image, seed=0):
    from ultralytics import RTDETR, YOLO

    torch.manual_seed(seed)
    model = (RTDETR if "rtdetr" in architecture else YOLO)(f"{architecture}.yaml").model.eval()
    class_layers = []
    for name, layer in model.named_modules():
        if isinstance(layer, torch.nn.BatchNorm2d):  # Small gains keep a random network calm.
            layer.weight.data.fill_(0.3)
            layer.eps = 0.01
        if re.search(r"cv3\.\d\.2$", name):
            class_layers.append(layer)
    settle(model, as_batch(image, SIZE, SIZE), class_layers)
    model.names = {index: f"thing {index}" for index in model.names}
    torch.save({"model": model, "train_args": {"imgsz": SIZE}}, path)
    return path


def library(path, image, **options):
    from ultralytics import YOLO

    [result] = YOLO(path).predict(
        Image.fromarray(image), conf=0.05, device="cpu", verbose=False, **options
    )
    boxes = result.boxes
    return boxes.xyxy, [result.names[int(label)] for label in boxes.cls], boxes.conf


def doubled(image, detector):
    """Twice the input's size, in 2 × 2 blocks, so that OpenCV and torch round alike."""
    side = detector.model.input_size[0]
    fitted = ImageOps.contain(Image.fromarray(image), (side, side))
    return np.asarray(fitted).repeat(2, axis=0).repeat(2, axis=1)


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory, coffee):
    path = tmp_path_factory.mktemp("yolo") / "best.pt"
    if trained := os.environ.get("FUSELABEL_TEST_YOLO"):
        return shutil.copy(trained, path)
    return random_checkpoint(path, "yolo26n", coffee)


def test_a_checkpoint_gives_the_librarys_boxes_before_and_after_conversion(checkpoint, coffee):
    detector = load_detector(f"ultralytics:{checkpoint}")
    for image in (doubled(coffee, detector), doubled(coffee[:, 130:417], detector)):
        found = detect_sideways_file(detector, image)
        assert_same_boxes(detector, found, library(checkpoint, image), image)
        assert found.distributions is not None
        convert_now(detector, image)


def test_a_checkpoint_mirrored_and_scaled_gives_the_librarys_boxes(checkpoint, coffee):
    detector = load_detector(f"ultralytics:{checkpoint}@mirror@scale=2")
    image = doubled(coffee, detector)
    expected = library(checkpoint, image[:, ::-1], imgsz=image.shape[1])
    assert_same_boxes(detector, detector.detect([image])[0], unmirrored(expected, image), image)


@pytest.mark.parametrize(
    "architecture",
    ["yolov8n", "yolo11n-seg"]
    + [pytest.param(a, marks=pytest.mark.slow) for a in ("yolov10n", "yolo26n-pose", "rtdetr-l")],
)
def test_other_architectures_give_the_librarys_boxes(tmp_path, coffee, architecture):
    path = random_checkpoint(tmp_path / "best.pt", architecture, coffee)
    detector = load_detector(f"ultralytics:{path}")
    image = np.asarray(Image.fromarray(coffee).resize((SIZE, SIZE)))
    assert_same_boxes(detector, detector.detect([image])[0], library(path, image), image)


def test_new_weights_under_the_old_name_are_a_new_version(tmp_path, cat):
    path = tmp_path / "best.pt"
    versions = {
        load_detector(f"ultralytics:{random_checkpoint(path, 'yolov8n', cat, seed)}").version
        for seed in (1, 2)
    }
    assert len(versions) == 2


def test_an_official_name_is_downloaded_to_the_cache(checkpoint, monkeypatch):
    asked = []
    monkeypatch.setattr(
        ultralytics_models, "attempt_download_asset", lambda p: asked.append(p) or str(checkpoint)
    )
    assert len(load_detector("ultralytics:yolo11s.pt").classes) == 80
    assert str(asked[0]).startswith(os.environ["FUSELABEL_CACHE_DIR"])


def test_ultralytics_sends_nothing_and_leaves_bad_images_their_message(checkpoint):
    from ultralytics.utils.events import events

    [(_, [outcome])] = run_bank([load_detector(f"ultralytics:{checkpoint}")], [(0, lambda: b"hi")])
    assert "not an image" in outcome.error
    assert not events.enabled


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"nms": False},
        pytest.param({"dynamic": True}, marks=pytest.mark.slow),
        pytest.param({"nms": True, "conf": 0.05}, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_an_onnx_export_gives_the_librarys_boxes(checkpoint, tmp_path, coffee, options):
    from ultralytics import YOLO

    copy = shutil.copy(checkpoint, tmp_path)
    path = YOLO(copy).export(format="onnx", simplify=False, device="cpu", **options)
    detector, mirrored = load_detector(f"onnx:{path}"), load_detector(f"onnx:{path}@mirror")
    image, portrait = doubled(coffee, detector), doubled(coffee[:, 130:417], detector)
    size = detector.model.input_size
    expected = library(path, image, imgsz=size)
    assert_same_boxes(detector, detect_sideways_file(detector, image), expected, image)
    expected = unmirrored(library(path, portrait[:, ::-1], imgsz=size), portrait)
    assert_same_boxes(mirrored, mirrored.detect([portrait])[0], expected, portrait)


def constant_model(path, output, names="cone\npallet\n"):
    """A 64 × 64 model with a fixed answer, for layouts that ultralytics no longer writes."""
    helper, kind = onnx.helper, onnx.TensorProto.FLOAT
    value = onnx.numpy_helper.from_array(np.array(output, np.float32))
    graph = helper.make_graph(
        [helper.make_node("Constant", [], ["out"], value=value)],
        "yolo",
        [helper.make_tensor_value_info("images", kind, [1, 3, 64, 64])],
        [helper.make_tensor_value_info("out", kind, None)],
    )
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    if names:
        path.with_suffix(".txt").write_text(names)
    return f"onnx:{path}"


@pytest.mark.parametrize(
    "output",
    [
        [[[40, 32, 16, 8, 0.8, 0.1, 0.75]] * 2 + [[9, 9, 9, 9, 0.01, 1, 0]] * 250],
        [[[40, 32, 16, 8, 0.08, 0.6]] * 2 + [[9, 9, 9, 9, 0, 0]] * 82],
        [[[32, 28, 48, 36, 0.6, 1]] + [[0] * 6] * 9],
        [[0, 32, 28, 48, 36, 1, 0.6]],
    ],
    ids=["objectness", "anchors first", "final rows", "numbered rows"],
)
def test_older_onnx_layouts_come_back_through_the_letterbox(tmp_path, output):
    detector = load_detector(constant_model(tmp_path / "old.onnx", output))
    [found] = detector.detect([np.zeros((320, 640, 3), np.uint8)])
    assert found.boxes.tolist() == [[320, 120, 480, 200]]
    assert [detector.classes[label] for label in found.labels] == ["pallet"]
    assert found.scores == pytest.approx([0.6])


@pytest.mark.parametrize(
    ("row", "names", "message"),
    [
        ([40, 32, 16, 8, 0.8, 0.1, 0.7], "", r"one a line, in .*old\.txt"),
        ([40, 32, 16, 8, 0.8, 0.1, 0.7], "a\nb\nc\nd\n", "for 4 classes"),
        ([0.5, 0.5, 0.1, 0.1, 0.8, 0.1, 0.7], "a\nb\n", "boxes in pixels"),
    ],
)
def test_an_onnx_file_that_would_be_misread_is_refused(tmp_path, row, names, message):
    with pytest.raises(LoadError, match=message):
        load_detector(constant_model(tmp_path / "old.onnx", [[row] * 252], names))
