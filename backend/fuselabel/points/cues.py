"""What the points and the cameras say about detected cuboids."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fuselabel.fusion import Detections
from fuselabel.geometry import Floats, Ints, as_boxes, iou
from fuselabel.geometry.arrays import kernel
from fuselabel.geometry.boxes import ground_bounds
from fuselabel.geometry.cameras import Calibration, cuboids_to_rectangles
from fuselabel.points.ground import GROUND_METRES

# Fewer points than this are a stand-in for a scan, in which an empty cuboid proves nothing.
FEWEST_POINTS_OF_A_SCAN = 100
# A camera that sees less of a cuboid may support it, but not contradict it.
SHARE_IN_VIEW = 0.5
SAME_OBJECT_IOU = 0.3
# Detectors repeat an object at low scores; a repeat that happens to fit best must not speak for it.
NEARLY_AS_GOOD = 0.8


class View(NamedTuple):
    """What one image detector found in one camera."""

    calibration: Calibration
    size: tuple[float, float]
    found: Detections
    classes: Sequence[int]
    """Those that the detector knows."""


def count_points(xyz: Floats, heights: Floats, boxes: Floats) -> Floats:
    """The points in each cuboid. The ground's are left out, as a false cuboid holds them too."""
    if len(xyz) < FEWEST_POINTS_OF_A_SCAN:
        return np.full(len(boxes), np.nan)
    raised = np.flatnonzero(heights > GROUND_METRES)
    points, boxes = xyz.take(raised[xyz[raised, 0].argsort()], axis=0), as_boxes(boxes)
    slabs = np.searchsorted(points[:, 0], ground_bounds(boxes)[:, ::2])
    return _count_inside(points, boxes, slabs)


@kernel
def _count_inside(points: Floats, boxes: Floats, slabs: Ints) -> Floats:
    counts = np.zeros(len(boxes))
    for row in range(len(boxes)):
        cos, sin, count = math.cos(boxes[row, 6]), math.sin(boxes[row, 6]), 0
        for point in range(slabs[row, 0], slabs[row, 1]):
            dx, dy = points[point, 0] - boxes[row, 0], points[point, 1] - boxes[row, 1]
            count += (
                (2 * abs(dx * cos + dy * sin) <= boxes[row, 3])
                & (2 * abs(dy * cos - dx * sin) <= boxes[row, 4])
                & (2 * abs(points[point, 2] - boxes[row, 2]) <= boxes[row, 5])
            )
        counts[row] = count
    return counts


def camera_agreement(boxes: Floats, labels: Ints, views: Sequence[View]) -> Floats:
    """By cuboid, the best IoU of its image with a rectangle, and that rectangle's score.

    Both are NaN unless a detector that knows its class looked where it is, or any matched it.
    """
    if not views:
        return np.full((len(boxes), 2), np.nan)
    judged, overlaps = np.zeros(len(boxes), np.bool_), []
    for view in views:
        whole = np.nan_to_num(cuboids_to_rectangles(view.calibration, boxes))
        clipped = whole.clip(0, view.size * 2)
        in_view = _areas(clipped) > SHARE_IN_VIEW * _areas(whole)
        judged |= in_view & np.isin(labels, view.classes)
        overlaps.append(iou(clipped, view.found.boxes.clip(0, view.size * 2)))
    overlap = np.hstack(overlaps)
    best = overlap.max(axis=1, initial=0)
    matched = best >= SAME_OBJECT_IOU
    scores = np.concatenate([view.found.scores for view in views])
    rivals = np.where(overlap >= NEARLY_AS_GOOD * best[:, None], scores, -np.inf)
    agreement = np.column_stack([best, np.where(matched, rivals.max(axis=1, initial=-np.inf), 0)])
    agreement[~(judged | matched)] = np.nan
    return agreement


def _areas(rectangles: Floats) -> Floats:
    areas: Floats = (rectangles[:, 2:] - rectangles[:, :2]).prod(axis=1)
    return areas
