"""Where a box is, in coordinates in which steady motion is a straight line.

For a cuboid these are its centre. For a rectangle they are its centre over its height, and one
over its height: under perspective, that is its position in space, up to scale.
"""

import math

import numpy as np

from fuselabel.geometry import RECTANGLE, Floats
from fuselabel.geometry.arrays import kernel
from fuselabel.geometry.offsets import SHORTEST_SIDE

# Columns of a mark, which is what linking compares of a box.
X, Y, UNIT, LOG_LENGTH, LOG_BREADTH, COS, SIN = range(7)
FASTEST_GROWTH = 2.5
CUBOID_UNIT = 1.5


@kernel
def mark_boxes(boxes: Floats) -> Floats:
    marks = np.zeros((len(boxes), 7))
    for row in range(len(boxes)):
        box, mark = boxes[row], marks[row]
        if len(box) == RECTANGLE:
            length, breadth = box[3] - box[1], box[2] - box[0]
            mark[X], mark[Y], mark[COS] = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2, 1.0
        else:
            length, breadth = box[3], box[4]
            mark[X], mark[Y] = box[0], box[1]
            mark[COS], mark[SIN] = math.cos(box[6]), math.sin(box[6])
        length, breadth = max(length, SHORTEST_SIDE), max(breadth, SHORTEST_SIDE)
        mark[LOG_LENGTH], mark[LOG_BREADTH] = math.log(length), math.log(breadth)
        side = math.sqrt(length * breadth)
        # A small thing in a scan is not placed much better, nor moves much less, than a large one.
        mark[UNIT] = side if len(box) == RECTANGLE else CUBOID_UNIT * math.sqrt(side)
    return marks


@kernel
def position(mark: Floats, perspective: bool) -> tuple[float, float, float]:
    depth = math.exp(-mark[LOG_LENGTH]) if perspective else 1.0
    return mark[X] * depth, mark[Y] * depth, depth


@kernel
def advance(mark: Floats, velocity: Floats, steps: float, perspective: bool, moved: Floats) -> None:
    x, y, depth = position(mark, perspective)
    later = max(depth + steps * velocity[2], depth / FASTEST_GROWTH)
    moved[X], moved[Y] = (x + steps * velocity[0]) / later, (y + steps * velocity[1]) / later
    growth = depth / later
    moved[UNIT], moved[COS], moved[SIN] = mark[UNIT] * growth, mark[COS], mark[SIN]
    moved[LOG_LENGTH] = mark[LOG_LENGTH] + math.log(growth)
    moved[LOG_BREADTH] = mark[LOG_BREADTH] + math.log(growth)


@kernel
def median(values: Floats) -> float:
    """0 of no values. numba's own takes seconds to compile."""
    ordered = values[np.argsort(values)]
    return float(ordered[len(values) // 2] + ordered[~(len(values) // 2)]) / 2 if len(values) else 0


@kernel
def agreed(values: Floats) -> float:
    """The median, drawn to 0 unless several values agree on it."""
    middle, strays = median(values), np.empty(len(values))
    if len(values) < 2 or middle == 0:
        return 0.0
    for row in range(len(values)):
        strays[row] = abs(values[row] - middle)
    return middle**3 / (middle**2 + 4 * median(strays) ** 2 / (len(values) - 1))
