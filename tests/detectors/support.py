"""Helpers for comparing an adapter with its library."""

import io

import numpy as np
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
