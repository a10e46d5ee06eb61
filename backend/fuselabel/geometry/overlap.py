"""Intersection and IoU of rectangles, and of cuboids turned about the vertical axis."""

import math

import numpy as np
from numpy.typing import ArrayLike

from fuselabel.geometry.arrays import Floats, Ints, Mask, kernel
from fuselabel.geometry.boxes import RECTANGLE, as_boxes, box_size, ground_bounds

TINY = 1e-12


@kernel
def _area_under_edge(
    x0: float, y0: float, x1: float, y1: float, half_length: float, half_width: float
) -> float:
    """Integrate y dx along an edge, with both coordinates clamped to a centred rectangle."""
    start = min(max(x0, -half_length), half_length)
    end = min(max(x1, -half_length), half_length)
    if start == end:
        return 0.0
    y_start = y0 + (y1 - y0) * ((start - x0) / (x1 - x0))
    y_end = y0 + (y1 - y0) * ((end - x0) / (x1 - x0))
    low, high = min(y_start, y_end), max(y_start, y_end)
    inner_low = min(max(low, -half_width), half_width)
    inner_high = min(max(high, -half_width), half_width)
    if inner_low == inner_high:
        return (end - start) * inner_low
    above, below = high - inner_high, inner_low - low
    inside = (inner_high - inner_low) * (inner_high + inner_low) / 2
    return (end - start) * (half_width * (above - below) + inside) / (high - low)


@kernel
def _footprint_intersection(a: Floats, i: int, b: Floats, j: int) -> float:
    """Walk b's outline in a's axes. Green's theorem then needs no clipped polygon, and the
    result is continuous in the corners, so touching and identical boxes are no special case."""
    cos, sin = math.cos(a[i, 6]), math.sin(a[i, 6])
    dx, dy = b[j, 0] - a[i, 0], b[j, 1] - a[i, 1]
    x, y = dx * cos + dy * sin, dy * cos - dx * sin
    cos, sin = math.cos(b[j, 6] - a[i, 6]) / 2, math.sin(b[j, 6] - a[i, 6]) / 2
    along_x, along_y = b[j, 3] * cos, b[j, 3] * sin
    across_x, across_y = -b[j, 4] * sin, b[j, 4] * cos
    area, along, across = 0.0, 1.0, 1.0
    for _ in range(4):
        x0, y0 = x + along * along_x + across * across_x, y + along * along_y + across * across_y
        along, across = across, -along
        x1, y1 = x + along * along_x + across * across_x, y + along * along_y + across * across_y
        area += _area_under_edge(x0, y0, x1, y1, a[i, 3] / 2, a[i, 4] / 2)
    return area if area > TINY * a[i, 3] * a[i, 4] else 0.0


@kernel
def pair_intersection(a: Floats, i: int, b: Floats, j: int) -> float:
    if a.shape[1] == RECTANGLE:
        width = min(a[i, 2], b[j, 2]) - max(a[i, 0], b[j, 0])
        height = min(a[i, 3], b[j, 3]) - max(a[i, 1], b[j, 1])
        return float(max(width, 0.0) * max(height, 0.0))
    top = min(a[i, 2] + a[i, 5] / 2, b[j, 2] + b[j, 5] / 2)
    bottom = max(a[i, 2] - a[i, 5] / 2, b[j, 2] - b[j, 5] / 2)
    if top <= bottom:
        return 0.0
    return float((top - bottom) * _footprint_intersection(a, i, b, j))


@kernel
def pair_iou(a: Floats, i: int, b: Floats, j: int) -> float:
    common = pair_intersection(a, i, b, j)
    return common / max(box_size(a, i) + box_size(b, j) - common, TINY)


@kernel
def overlapping_pairs(a: Floats, b: Floats) -> tuple[Ints, Ints, Floats]:
    """Sparse IoU: row i overlaps `columns[starts[i]:starts[i + 1]]`, by the same slice of IoUs."""
    bounds_a, bounds_b = ground_bounds(a), ground_bounds(b)
    starts = np.zeros(len(a) + 1, np.int64)
    columns = np.empty(4 * len(a) + len(b), np.int64)
    count = 0
    for i in range(len(a)):
        if count + len(b) > len(columns):
            grown = np.empty(2 * len(columns), np.int64)
            for slot in range(count):
                grown[slot] = columns[slot]
            columns = grown
        left, top, right, bottom = bounds_a[i, 0], bounds_a[i, 1], bounds_a[i, 2], bounds_a[i, 3]
        for j in range(len(b)):
            # Branch-free, as whether two boxes meet is unpredictable.
            columns[count] = j
            count += (
                (bounds_b[j, 0] < right)
                & (bounds_b[j, 2] > left)
                & (bounds_b[j, 1] < bottom)
                & (bounds_b[j, 3] > top)
            )
        starts[i + 1] = count
    overlaps = np.empty(count)
    for i in range(len(a)):
        for slot in range(starts[i], starts[i + 1]):
            overlaps[slot] = pair_iou(a, i, b, columns[slot])
    return starts, columns, overlaps


@kernel
def _iou_matrix(a: Floats, b: Floats) -> Floats:
    starts, columns, overlaps = overlapping_pairs(a, b)
    matrix = np.zeros((len(a), len(b)))
    for i in range(len(a)):
        for slot in range(starts[i], starts[i + 1]):
            matrix[i, columns[slot]] = overlaps[slot]
    return matrix


@kernel
def mostly_inside(boxes: Floats, row: int, regions: Floats) -> bool:
    size, inside = max(box_size(boxes, row), TINY), False
    for region in range(len(regions)):
        inside |= pair_intersection(boxes, row, regions, region) / size >= 0.5
    return inside


@kernel
def _half_inside(boxes: Floats, regions: Floats) -> Mask:
    inside = np.zeros(len(boxes), np.bool_)
    for row in range(len(boxes)):
        inside[row] = mostly_inside(boxes, row, regions)
    return inside


def _same_kind(a: ArrayLike, b: ArrayLike) -> tuple[Floats, Floats]:
    first, second = as_boxes(a), as_boxes(b)
    if first.shape[1] != second.shape[1]:
        raise ValueError("rectangles cannot be compared with cuboids")
    return first, second


def iou(a: ArrayLike, b: ArrayLike) -> Floats:
    """The IoU of every box of `a` (rows) with every box of `b` (columns)."""
    return _iou_matrix(*_same_kind(a, b))


def half_inside(boxes: ArrayLike, regions: ArrayLike) -> Mask:
    """Which boxes lie at least half inside one of the regions."""
    return _half_inside(*_same_kind(boxes, regions))
