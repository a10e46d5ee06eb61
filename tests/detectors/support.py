"""Helpers for comparing an adapter with its library."""

import io

import numpy as np
import torch
from PIL import ExifTags, Image

from fuselabel_workers.detectors import run_bank

DETR = "facebook/detr-resnet-50"


def png(pixels, orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG", exif=exif, compress_level=1)
    return buffer.getvalue()


def detect_sideways_file(detector, upright):
    """Detect in a file that is stored on its side, as phones store portraits."""
    content = png(np.rot90(upright), orientation=6)
    [(_, [outcome])] = run_bank([detector], [("frame", lambda: content)])
    assert outcome.error is None
    return outcome.found


def assert_same_boxes(detector, found, expected, image, *, pixels=0.5, score=0.005):
    """`expected` is the library's boxes, names and scores. Order and near ties do not matter."""
    boxes, names, scores = (np.asarray(column) for column in expected)
    boxes = boxes.clip(0, image.shape[1::-1] * 2)
    visible = (boxes[:, 2:] > boxes[:, :2]).all(axis=1)
    boxes, names, scores = boxes[visible], names[visible], scores[visible]
    same = (
        (np.abs(found.boxes[:, None] - boxes).max(axis=2) <= pixels)
        & (np.abs(found.scores[:, None] - scores) <= score)
        & (np.array(detector.classes)[found.labels][:, None] == names)
    )
    cut = max(scores.min(), 0.05) + score if len(scores) > 5 else 0
    assert (scores > cut).any(), "the comparison needs boxes"
    assert same.any(axis=0)[scores > cut].all(), "a box of the library's is missing"
    assert same.any(axis=1)[found.scores > cut].all(), "a box is not among the library's"
    if found.distributions is not None:
        assert found.distributions.shape == (len(found), len(detector.classes))
        own_class = found.distributions[np.arange(len(found)), found.labels]
        np.testing.assert_allclose(own_class, found.scores, atol=1e-6)


def unmirrored(expected, image):
    boxes, names, scores = expected
    x1, y1, x2, y2 = np.asarray(boxes).T
    width = image.shape[1]
    return np.stack([width - x2, y1, width - x1, y2], axis=1), names, scores


def settle(model, images, class_layers=()):
    """Fit a random network's statistics to real images, so that its output depends on the image.

    The convolutions that give class logits are set to fire at a few places only.
    """

    def standardise(layer, inputs, output):
        gain = 1.5 / output.std(dim=(0, 2, 3)).clamp(min=1e-9)
        layer.weight *= gain[:, None, None, None]
        layer.bias.copy_((layer.bias - output.mean(dim=(0, 2, 3))) * gain - 6.5)

    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.train().momentum = 1.0
    hooks = [layer.register_forward_hook(standardise) for layer in class_layers]
    with torch.no_grad():
        model(images)
    for hook in hooks:
        hook.remove()
    return model.eval()


def as_batch(image, height, width):
    return torch.nn.functional.interpolate(
        torch.tensor(image).permute(2, 0, 1)[None] / 255, (height, width)
    )


def convert_now(detector, image):
    """Make the calls after which the network is converted for the CPU, and check that it was."""
    for _ in range(4):
        if detector.model.network.compiled is None:
            detector.detect([image])
    assert detector.model.network.compiled is not None


def transformers_library(source):
    from transformers import AutoImageProcessor, AutoModelForObjectDetection

    model = AutoModelForObjectDetection.from_pretrained(source)
    processor = AutoImageProcessor.from_pretrained(source)

    @torch.no_grad()
    def detect(image, **options):
        output = model(**processor(images=Image.fromarray(image), return_tensors="pt", **options))
        [result] = processor.post_process_object_detection(output, 0.05, [image.shape[:2]])
        # Some models list a box under several classes, the best first; the adapter keeps that one.
        _, first = np.unique(result["boxes"], axis=0, return_index=True)
        names = [model.config.id2label[label] for label in result["labels"][first].tolist()]
        return result["boxes"][first], names, result["scores"][first]

    return detect
