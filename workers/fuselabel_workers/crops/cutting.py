from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fuselabel_workers.detectors import Pixels

CROP_WIDTH = 224
BLANK = 114


@dataclass(frozen=True)
class Canvas:
    pixels: Pixels
    scale: NDArray[np.float64]
    shift: NDArray[np.float64]

    def frame_from_canvas(self, boxes: NDArray[np.float32]) -> NDArray[np.float64]:
        return np.asarray((boxes - np.tile(self.shift, 2)) / np.tile(self.scale, 2))


def region(image: Pixels, box: Sequence[float], padding: float) -> NDArray[np.int64]:
    """The padded box in whole pixels, inside the image and at least one pixel large."""
    low, high, size = np.array(box[:2]), np.array(box[2:]), np.array(image.shape[1::-1])
    margin = padding * (high - low)
    start = np.floor(low - margin).clip(0, size - 1)
    return np.concatenate([start, np.ceil(high + margin).clip(start + 1, size)]).astype(np.int64)


def crop(image: Pixels, box: Sequence[float], padding: float) -> Pixels:
    left, top, right, bottom = region(image, box, padding)
    return np.ascontiguousarray(image[top:bottom, left:right])


def on_canvas(image: Pixels, box: Sequence[float], padding: float) -> Canvas:
    """The crop, 224 pixels wide if that fits, in the middle of a blank image of the same size."""
    bounds, size = region(image, box, padding), np.array(image.shape[1::-1])
    cut_size = bounds[2:] - bounds[:2]
    zoom = min(CROP_WIDTH / cut_size[0], *(size / cut_size))
    width, height = pasted_size = np.maximum(cut_size * zoom, 1).astype(np.int64)
    left, top = corner = (size - pasted_size) // 2
    pixels = np.full(image.shape, BLANK, np.uint8)
    resized = Image.fromarray(crop(image, box, padding)).resize((int(width), int(height)))
    pixels[top : top + height, left : left + width] = np.asarray(resized)
    scale = pasted_size / cut_size
    return Canvas(pixels, scale, corner - bounds[:2] * scale)
