"""Where a box is, in coordinates in which steady motion is a straight line.

For a cuboid these are its centre. For a rectangle they are its centre over its height, and one
over its height: under perspective, that is its position in space, up to scale.
"""

import math

import numpy as np

from fuselabel.geometry import RECTANGLE, Floats, Ints, Mask
from fuselabel.geometry.arrays import kernel
from fuselabel.geometry.offsets import SHORTEST_SIDE

# Columns of a mark, which is what linking compares of a box.
MARK_COLUMNS = 7
X, Y, UNIT, LOG_LENGTH, LOG_BREADTH, COS, SIN = range(MARK_COLUMNS)
FASTEST_GROWTH = 2.5
CUBOID_UNIT = 1.5

# The search for a common shift. Lengths are in units, and support in voters.
VOTERS = 12
LONGEST_SHIFT = 6.0
NEAR = 0.3
LIKE_SIZE = 0.3
SHIFT_COST = 1.25
ENOUGH_SUPPORT = 0.7


@kernel
def mark_boxes(boxes: Floats) -> Floats:
    marks = np.zeros((len(boxes), MARK_COLUMNS))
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


@kernel
def distance(a: Floats, b: Floats) -> float:
    """Between two marks, in their units."""
    return math.sqrt(((a[X] - b[X]) ** 2 + (a[Y] - b[Y]) ** 2) / (a[UNIT] * b[UNIT]))


@kernel
def common_shift(guesses: Floats, voters: Ints, marks: Floats, sure: Mask) -> tuple[float, float]:
    """If the sensor jerked, one shift brings many of the voters' last guesses onto sure marks.
    Those that bring one of the first few are tried."""
    voters = voters[:VOTERS]
    best, best_x, best_y, dx, dy = -1.0, 0.0, 0.0, 0.0, 0.0
    for trial in range(-1, min(len(voters), VOTERS // 2) * len(marks)):
        if trial >= 0:
            guess, row = guesses[voters[trial // len(marks)], -1], trial % len(marks)
            dx, dy = marks[row, X] - guess[X], marks[row, Y] - guess[Y]
            alike = abs(marks[row, LOG_LENGTH] - guess[LOG_LENGTH]) < LIKE_SIZE
            if not (sure[row] and alike and distance(guess, marks[row]) < LONGEST_SHIFT):
                continue
        support = 0.0 if trial < 0 else -SHIFT_COST
        for voter in voters:
            x, y, nearest = guesses[voter, -1, X] + dx, guesses[voter, -1, Y] + dy, np.inf
            for row in range(len(marks)):
                if sure[row]:
                    nearest = min(nearest, (marks[row, X] - x) ** 2 + (marks[row, Y] - y) ** 2)
            support += 1 / (1 + nearest / (NEAR * guesses[voter, -1, UNIT]) ** 2)
        if support > best:
            best, best_x, best_y = support, dx, dy
        if best > ENOUGH_SUPPORT * len(voters):
            break
    return best_x, best_y
