"""Where a scan was taken from, and the space that its rays prove empty."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fuselabel.geometry import Floats, Mask
from fuselabel.geometry.arrays import kernel

MOST_RAYS = 150_000
# The origin is the sensor unless the points lie this many times closer to their own middle.
ORIGIN_WITHIN = 3.0
# An origin lower than this is a vehicle's, on the road, and the sensor is somewhere above it.
LOWEST_SENSOR = 0.5
USUAL_SENSOR_HEIGHT = 2.0
# A ray proves nothing this close to what it hit.
STOP_SHORT = 0.25
BEAM_RADIANS = 0.005


@dataclass(frozen=True, eq=False)
class Sight:
    sensor: Floats
    ends: Floats
    """The points, or an even sample of them."""

    @classmethod
    def of(cls, xyz: Floats, heights: Floats) -> Self:
        """Points crowd around a lidar, which finds it in a scan in map coordinates."""
        sample = slice(None, None, len(xyz) // 2000 + 1)
        xy, ground = xyz[sample, :2], xyz[sample, 2] - heights[sample]
        middle = np.median(xy, axis=0)
        at_origin = np.median(np.hypot(*xy.T)) <= ORIGIN_WITHIN * np.median(
            np.hypot(*(xy - middle).T)
        )
        place = np.zeros(2) if at_origin else middle
        floor = float(np.quantile(ground[np.hypot(*(xy - place).T).argsort()[:500]], 0.5))
        z = 0.0 if at_origin and floor < -LOWEST_SENSOR else floor + USUAL_SENSOR_HEIGHT
        return cls(np.array([*place, z]), np.ascontiguousarray(xyz[:: len(xyz) // MOST_RAYS + 1]))

    @cached_property
    def _steepest(self) -> float:
        offsets = self.ends - self.sensor
        return float(np.quantile(np.arctan2(offsets[:, 2], np.hypot(*offsets[:, :2].T)), 0.995))

    def sees_above(self, point: Floats) -> bool:
        """Whether any beam aims higher. If none does, what ends here may go on upwards."""
        x, y, z = point - self.sensor
        return math.atan2(z, math.hypot(x, y)) < self._steepest - BEAM_RADIANS

    def empty_places(
        self, centre: Floats, radius: float, cell: float, low: float, high: float
    ) -> Floats:
        """The cells around `centre`, as offsets from it, that a ray crossed between two levels."""
        cells = math.ceil(radius / cell)
        crossed = np.zeros((2 * cells + 1, 2 * cells + 1), np.bool_)
        _trace(crossed, self.ends, self.sensor, centre, cell, low, high)
        return (np.argwhere(crossed) - cells).astype(np.float64) * cell


@kernel
def _trace(
    crossed: Mask,
    ends: Floats,
    sensor: Floats,
    centre: Floats,
    cell: float,
    low: float,
    high: float,
) -> None:
    cells = len(crossed) // 2
    radius, to_x, to_y = cells * cell, centre[0] - sensor[0], centre[1] - sensor[1]
    for ray in range(len(ends)):
        x, y = ends[ray, 0] - sensor[0], ends[ray, 1] - sensor[1]
        if (x * to_y - y * to_x) ** 2 >= radius**2 * (x * x + y * y):
            continue
        length = math.sqrt(x * x + y * y)
        x, y, slope = x / length, y / length, (ends[ray, 2] - sensor[2]) / length + 1e-9
        nearest = x * to_x + y * to_y
        half = math.sqrt(max(radius**2 - (x * to_y - y * to_x) ** 2, 0))
        at_low, at_high = (low - sensor[2]) / slope, (high - sensor[2]) / slope
        along = max(nearest - half, min(at_low, at_high), 0)
        stop = min(nearest + half, max(at_low, at_high), length - STOP_SHORT)
        for _ in range(len(crossed)):
            if not along < stop:
                break
            row, column = round((x * along - to_x) / cell), round((y * along - to_y) / cell)
            if abs(row) <= cells and abs(column) <= cells:
                crossed[cells + row, cells + column] = True
            along += cell
