"""Box sets are float64 arrays with one row per box; the column count tells the kind.

Rectangles: `[x1, y1, x2, y2]` in continuous pixels.
Cuboids: `[x, y, z, length, width, height, yaw]` in metres; x forward, y left, z up, the true
centre, and yaw in radians anticlockwise from x.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from fuselabel.geometry.arrays import Floats, kernel

RECTANGLE = 4
CUBOID = 7
SMALL_AREA = 2500.0
SMALL_VOLUME = 4.0


def as_boxes(values: ArrayLike) -> Floats:
    """Return the one array layout that the kernels are compiled for."""
    boxes: Floats = np.require(values, np.float64, ["C", "W"])
    if boxes.ndim != 2 or boxes.shape[1] not in (RECTANGLE, CUBOID):
        raise ValueError(f"boxes must have shape (n, 4) or (n, 7), not {boxes.shape}")
    return boxes


@kernel
def box_size(boxes: Floats, row: int) -> float:
    """Area of a rectangle, or volume of a cuboid."""
    if boxes.shape[1] == RECTANGLE:
        return float((boxes[row, 2] - boxes[row, 0]) * (boxes[row, 3] - boxes[row, 1]))
    return float(boxes[row, 3] * boxes[row, 4] * boxes[row, 5])


@kernel
def is_small(boxes: Floats, row: int) -> bool:
    return box_size(boxes, row) < (SMALL_AREA if boxes.shape[1] == RECTANGLE else SMALL_VOLUME)


@kernel
def same_object_iou(boxes: Floats, row: int) -> float:
    """The IoU from which another box shows the same object as this one."""
    return 0.25 if is_small(boxes, row) else 0.5


@kernel
def good_fit_iou(boxes: Floats, row: int) -> float:
    """The IoU from which another box fits this one well enough to be left alone."""
    return 0.5 if is_small(boxes, row) else 0.7


@kernel
def iou_thresholds(boxes: Floats) -> tuple[Floats, Floats]:
    """`same_object_iou` and `good_fit_iou` of every box."""
    same_object, good_fit = np.empty(len(boxes)), np.empty(len(boxes))
    for row in range(len(boxes)):
        same_object[row], good_fit[row] = same_object_iou(boxes, row), good_fit_iou(boxes, row)
    return same_object, good_fit


@kernel
def heading_difference(yaw: float, reference: float) -> float:
    """The turn from `reference` to `yaw` within a quarter circle: a flipped box is the same box."""
    turn = yaw - reference
    return turn - math.pi * math.floor(turn / math.pi + 0.5)


def wrap_headings(yaws: Floats) -> Floats:
    """Into [-pi, pi], leaving those within it exactly as they are."""
    return yaws - 2 * np.pi * np.round(yaws / (2 * np.pi))


@kernel
def ground_bounds(boxes: Floats) -> Floats:
    """Upright rectangles that contain the boxes, for rejecting far-off pairs cheaply."""
    if boxes.shape[1] == RECTANGLE:
        return boxes
    bounds = np.empty((len(boxes), 4))
    for row in range(len(boxes)):
        cos, sin = abs(math.cos(boxes[row, 6])), abs(math.sin(boxes[row, 6]))
        reach_x = (boxes[row, 3] * cos + boxes[row, 4] * sin) / 2
        reach_y = (boxes[row, 3] * sin + boxes[row, 4] * cos) / 2
        bounds[row, 0], bounds[row, 2] = boxes[row, 0] - reach_x, boxes[row, 0] + reach_x
        bounds[row, 1], bounds[row, 3] = boxes[row, 1] - reach_y, boxes[row, 1] + reach_y
    return bounds
