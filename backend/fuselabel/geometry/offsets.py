"""One box relative to another, in units of the reference's sides.

Rectangles: the shift of each edge. Cuboids: the shift along, across and up, the change of each
side, and half the turn. "Along" and "across" point away from the sensor, so that a detector's
habits look alike on both sides of the road and whichever way a box is flipped.
"""

import math

import numpy as np

from fuselabel.geometry.arrays import Floats, kernel
from fuselabel.geometry.boxes import RECTANGLE, heading_difference

SHORTEST_SIDE = 1e-6


@kernel
def _unit(boxes: Floats, row: int, column: int) -> float:
    if boxes.shape[1] == RECTANGLE:
        return float(max(boxes[row, 2 + column % 2] - boxes[row, column % 2], SHORTEST_SIDE))
    return 2.0 if column == 6 else float(max(boxes[row, 3 + column % 3], SHORTEST_SIDE))


@kernel
def _outward_axes(boxes: Floats, row: int) -> tuple[float, float, float, float]:
    cos, sin = math.cos(boxes[row, 6]), math.sin(boxes[row, 6])
    along = math.copysign(1.0, boxes[row, 0] * cos + boxes[row, 1] * sin)
    across = math.copysign(1.0, boxes[row, 1] * cos - boxes[row, 0] * sin)
    return along * cos, along * sin, -across * sin, across * cos


@kernel
def box_offsets(boxes: Floats, references: Floats) -> Floats:
    offsets = np.empty((len(boxes), boxes.shape[1]))
    for row in range(len(boxes)):
        for column in range(boxes.shape[1]):
            offsets[row, column] = boxes[row, column] - references[row, column]
        if boxes.shape[1] != RECTANGLE:
            along_x, along_y, across_x, across_y = _outward_axes(references, row)
            dx, dy = offsets[row, 0], offsets[row, 1]
            offsets[row, 0] = dx * along_x + dy * along_y
            offsets[row, 1] = dx * across_x + dy * across_y
            offsets[row, 6] = heading_difference(boxes[row, 6], references[row, 6])
        for column in range(boxes.shape[1]):
            offsets[row, column] /= _unit(references, row, column)
    return offsets


@kernel
def shift_boxes(references: Floats, offsets: Floats) -> Floats:
    """The inverse of `box_offsets`."""
    boxes = np.empty((len(references), references.shape[1]))
    for row in range(len(boxes)):
        for column in range(boxes.shape[1]):
            boxes[row, column] = offsets[row, column] * _unit(references, row, column)
        if boxes.shape[1] != RECTANGLE:
            along_x, along_y, across_x, across_y = _outward_axes(references, row)
            along, across = boxes[row, 0], boxes[row, 1]
            boxes[row, 0] = along * along_x + across * across_x
            boxes[row, 1] = along * along_y + across * across_y
        for column in range(boxes.shape[1]):
            boxes[row, column] += references[row, column]
    return boxes
