"""The real library with random weights: its published ones cannot be fetched everywhere."""

import pytest
import torch
from torchvision import models

from fuselabel_workers.detectors import LoadError, load_detector
from tests.detectors.support import (
    as_batch,
    assert_same_boxes,
    convert_now,
    detect_sideways_file,
    settle,
    unmirrored,
)

NAMES = ["__background__", "cone", "pallet", "Straße"]
slow = pytest.mark.slow


def random_model(name, image, classes=4):
    torch.manual_seed(0)
    model = models.get_model(name, weights=None, weights_backbone=None, num_classes=classes).eval()
    for key, tensor in model.state_dict().items():
        if key.endswith("bn3.weight"):  # Damped residual branches, as training leaves them.
            tensor.fill_(0.2)
    # Two images, since the last maps of an SSD have one cell each.
    size = model.transform.fixed_size or (128, 192)
    pair = torch.cat([as_batch(image, *size), as_batch(image[::-1].copy(), *size) / 3])
    class_layers = [layer for key, layer in model.named_modules() if key.endswith("cls_logits")]
    if name.startswith(("retinanet", "fcos")):
        settle(model.backbone, model.transform.normalize(pair))
        finest = model.backbone(model.transform.normalize(pair))["0"].detach()
        settle(model.head, [finest], class_layers)
    elif name.startswith("ssdlite"):
        settle(model, pair)
    else:
        settle(model.backbone, model.transform.normalize(pair))
    return model


def library(model, image, scale):
    transform = model.transform
    usual = transform.min_size, transform.max_size
    transform.min_size, transform.max_size = (round(usual[0][0] * scale),), round(usual[1] * scale)
    with torch.no_grad():
        [result] = model([torch.tensor(image.copy()).permute(2, 0, 1) / 255])
    transform.min_size, transform.max_size = usual
    real = {key: column[result["labels"] > 0] for key, column in result.items()}
    return real["boxes"], [NAMES[label] for label in real["labels"]], real["scores"]


@pytest.mark.parametrize(
    ("name", "scale", "converted"),
    [
        ("fasterrcnn_mobilenet_v3_large_320_fpn", 1, True),
        ("retinanet_resnet50_fpn_v2", 0.25, False),
        ("fcos_resnet50_fpn", 0.25, False),
        ("ssdlite320_mobilenet_v3_large", 1, False),
        pytest.param("fasterrcnn_resnet50_fpn", 0.5, True, marks=slow),
        pytest.param("fasterrcnn_resnet50_fpn_v2", 0.25, True, marks=slow),
        pytest.param("retinanet_resnet50_fpn", 0.5, True, marks=slow),
        pytest.param("fcos_resnet50_fpn", 0.5, True, marks=slow),
        pytest.param("ssdlite320_mobilenet_v3_large", 1, True, marks=slow),
        pytest.param("ssd300_vgg16", 1, True, marks=slow),
    ],
)
def test_own_weights_give_the_librarys_boxes(tmp_path, cat, name, scale, converted):
    model = random_model(name, cat)
    model.score_thresh = 0.05
    torch.save({"model": model.state_dict(), "epoch": 3}, tmp_path / "best.pth")
    (tmp_path / "best.txt").write_bytes("\ufeffcone\r\npallet \r\nStraße\r\n\r\n".encode())
    spec = f"torchvision:{name}={tmp_path}/best.pth@scale={scale}"
    detector, mirrored = load_detector(spec), load_detector(spec + "@mirror")
    assert detector.classes == NAMES[1:]
    if converted:
        convert_now(detector, cat)
    assert_same_boxes(
        detector, detect_sideways_file(detector, cat), library(model, cat, scale), cat
    )
    portrait = cat[:, 100:311]
    expected = unmirrored(library(model, portrait[:, ::-1], scale), portrait)
    assert_same_boxes(mirrored, mirrored.detect([portrait])[0], expected, portrait)


def test_a_name_alone_takes_the_published_weights_from_torchs_cache(tmp_path, monkeypatch, cat):
    name = "ssdlite320_mobilenet_v3_large"
    path = tmp_path / "hub/checkpoints" / models.get_model_weights(name).DEFAULT.url.split("/")[-1]
    path.parent.mkdir(parents=True)
    torch.save(random_model(name, cat, classes=91).state_dict(), path)
    monkeypatch.setattr(torch.hub, "get_dir", lambda: str(tmp_path / "hub"))
    detector = load_detector(f"torchvision:{name}")
    assert (len(detector.classes), detector.classes[0]) == (80, "person")
    assert detector.detect([cat])[0].distributions.shape[1] == 80
    with pytest.raises(LoadError, match=r"does not fit fasterrcnn.*list the classes"):
        load_detector(f"torchvision:fasterrcnn_mobilenet_v3_large_fpn={path}")
