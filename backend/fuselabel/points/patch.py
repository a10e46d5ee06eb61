"""The points around a seed, gathered into columns at the scale of the class that is looked for."""

import math
from typing import NamedTuple

import numpy as np

from fuselabel.geometry import Floats, Ints, Mask
from fuselabel.geometry.arrays import kernel
from fuselabel.points.cells import number_cells
from fuselabel.points.ground import GROUND_METRES
from fuselabel.points.sizes import Size

COLUMNS_PER_SIZE = 35
NARROWEST_COLUMN = 0.05
# Points above this many times the class's height, such as a tree's crown, are left out.
TALLEST = 1.5
# A stored scan keeps no greater heights apart.
HIGHEST_METRES = 5.0


class Cloud(NamedTuple):
    xyz: Floats
    heights: Floats

    def take(self, rows: Ints) -> "Cloud":
        return Cloud(self.xyz.take(rows, axis=0), self.heights[rows])

    def near(self, seed: Floats, radius: float, low: float = -1, high: float = math.inf) -> Ints:
        """The rows within `radius`, seen from above, and between two heights."""
        return np.flatnonzero(_near(self.xyz, self.heights, seed, radius, float(low), high))


class Patch(NamedTuple):
    """By column. Positions are offsets from the seed."""

    places: Floats
    counts: Ints
    tops: Floats
    """The greatest height above the ground."""
    grounds: Floats
    column: float


def reach_of(size: Size) -> float:
    return 1.5 * max(size[:2]) + 0.5


def patch_around(cloud: Cloud, seed: Floats, size: Size) -> Patch | None:
    lowest, highest = min(GROUND_METRES, size[2] / 4), min(TALLEST * size[2], HIGHEST_METRES)
    xyz, heights = cloud.take(cloud.near(seed, reach_of(size), lowest, highest))
    if not len(xyz):
        return None
    column, offsets = max(max(size[:2]) / COLUMNS_PER_SIZE, NARROWEST_COLUMN), xyz - seed
    of_point = number_cells(offsets, column)[0]
    counts = np.bincount(of_point)
    values = (offsets[:, 0], offsets[:, 1], offsets[:, 2] - heights)
    x, y, grounds = (np.bincount(of_point, value) / counts for value in values)
    tops = np.zeros(len(counts))
    np.maximum.at(tops, of_point, heights)
    return Patch(np.column_stack([x, y]), counts, tops, grounds, column)


@kernel
def _near(
    xyz: Floats, heights: Floats, seed: Floats, radius: float, low: float, high: float
) -> Mask:
    near = np.empty(len(xyz), np.bool_)
    for point in range(len(xyz)):
        squared = (xyz[point, 0] - seed[0]) ** 2 + (xyz[point, 1] - seed[1]) ** 2
        near[point] = (squared < radius**2) & (low < heights[point]) & (heights[point] <= high)
    return near
