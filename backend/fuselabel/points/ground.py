"""Where the ground is, by robust interpolation from coarse to fine.

Each square metre gives one low point. Planes are fitted to those, first over wide windows and
then over ever smaller ones, each time trusting the points that lie near the last surface. Roofs
and reflections lie far from it, and so never bend it. Only cells that hold points are stored.
"""

import numpy as np

from fuselabel.geometry import Floats, Ints
from fuselabel.geometry.arrays import kernel
from fuselabel.points.cells import cells_around, number_cells

GROUND_METRES = 0.2
"""A point no higher than this above the ground is ground."""

# By level: the side of a cell, of which 3 × 3 make a window, and for each round of fitting, how far
# above the surface a point counts half. All in metres.
LEVELS = (
    (32.0, (16.0, 4.0, 2.0, 1.0)),
    (16.0, (2.0, 1.5, 1.0, 0.6)),
    (8.0, (1.0, 1.0, 0.5, 0.3)),
    (4.0, (0.5, 0.4, 0.3, 0.2)),
    (2.0, (0.2, 0.15)),
    (1.0, (0.12, 0.12)),
)
# Much stands on the ground and little lies under it, so a low point is believed for longer.
BELOW_FACTOR = 3.0
# How many points' worth of evidence it takes to move a plane halfway.
FIRMNESS = 0.3
# Where something this tall stands, the lowest point is often its underside, and counts for less.
STANDING_METRES, STANDING_TRUST = 0.4, 0.15
POINTS_READ_PER_CELL = 36
POINTS_PER_STRAY = 12


def heights_above_ground(xyz: Floats) -> Floats:
    """For finite points in metres, with z up. A point under the ground has a negative height."""
    if not len(xyz):
        return np.empty(0)
    xyz = np.require(xyz, np.float64, ["C", "W"])
    cell_of_point, cells = number_cells(xyz, LEVELS[-1][0])
    lowest, tops = _low_points(xyz, cell_of_point, len(cells))
    # Neighbours on the ground become neighbours in memory, whatever the order of the file.
    order = np.lexsort(cells.T)
    lows = xyz[lowest[order]]
    trust = np.where(tops[order] - lows[:, 2] > STANDING_METRES, STANDING_TRUST, 1.0)
    surface = np.zeros((len(lows), 3))
    for side, tolerances in LEVELS:
        cell_of_low, cells = number_cells(lows, side)
        if side == LEVELS[0][0]:
            surface[:, 0] = _medians(lows[:, 2], cell_of_low)
        around = cells_around(cells)
        offsets = (lows[:, :2] / side - cells[cell_of_low]).clip(0, 1) - 0.5
        for tolerance in tolerances:
            _refit(surface, lows, trust, offsets, cell_of_low, around, side, tolerance)
    return _heights(xyz, cell_of_point, xyz[lowest], surface[order.argsort()])


def _medians(values: Floats, groups: Ints) -> Floats:
    """The lower median of each value's group."""
    counts = np.bincount(groups)
    middles = np.lexsort((values, groups))[counts.cumsum() - counts + (counts - 1) // 2]
    medians: Floats = values[middles[groups]]
    return medians


@kernel
def _low_points(xyz: Floats, cell_of_point: Ints, cell_count: int) -> tuple[Ints, Floats]:
    """Each cell's lowest point, but for the few that may be strays, and its greatest z."""
    counts, tops = np.zeros(cell_count, np.int64), np.full(cell_count, -np.inf)
    for point, cell in enumerate(cell_of_point):
        counts[cell] += 1
        tops[cell] = max(tops[cell], xyz[point, 2])
    kept = POINTS_READ_PER_CELL // POINTS_PER_STRAY + 1
    lowest = np.full((cell_count, kept), -1)
    credit = counts.copy()
    for point, cell in enumerate(cell_of_point):
        credit[cell] += POINTS_READ_PER_CELL
        if credit[cell] > counts[cell]:
            credit[cell] -= counts[cell]
            moving = point
            for slot in range(kept):
                if lowest[cell, slot] < 0 or xyz[moving, 2] < xyz[lowest[cell, slot], 2]:
                    moving, lowest[cell, slot] = lowest[cell, slot], moving
                    if moving < 0:
                        break
    chosen = np.empty(cell_count, np.int64)
    for cell in range(cell_count):
        chosen[cell] = lowest[cell, min(counts[cell] // POINTS_PER_STRAY, kept - 1)]
    return chosen, tops


@kernel
def _refit(
    surface: Floats,
    lows: Floats,
    trust: Floats,
    offsets: Floats,
    cell_of_low: Ints,
    around: Ints,
    side: float,
    tolerance: float,
) -> None:
    """Improve `surface`, which holds the ground's z and two slopes under each low point.

    `offsets` run from the middle of each point's cell, in sides, which keeps UTM exact.
    """
    sums, planes = np.zeros((len(around), 9)), np.zeros((len(around), 4))
    for low, cell in enumerate(cell_of_low):
        x, y, z = offsets[low, 0], offsets[low, 1], lows[low, 2]
        miss = (z - surface[low, 0]) / tolerance
        w = trust[low] / (1 + (miss if miss > 0 else miss / BELOW_FACTOR) ** 4)
        terms = (1.0, x, y, x * x, x * y, y * y, z, x * z, y * z)
        for term in range(9):
            sums[cell, term] += w * terms[term]
        if w >= planes[cell, 3]:
            b, c = surface[low, 1] * side, surface[low, 2] * side
            planes[cell, 0], planes[cell, 1] = surface[low, 0] - b * x - c * y, b
            planes[cell, 2], planes[cell, 3] = c, w
    for cell in range(len(around)):
        # The plane so far is the prior, so a window without ground keeps the wider window's.
        n = xx = yy = FIRMNESS
        z, xz, yz = n * planes[cell, 0], n * planes[cell, 1], n * planes[cell, 2]
        x = y = xy = 0.0
        for place in range(9):
            other = around[cell, place]
            if other >= 0:
                dx, dy = place // 3 - 1, place % 3 - 1
                count, own_x, own_y = sums[other, 0], sums[other, 1], sums[other, 2]
                moved_x, moved_y, own_z = own_x + count * dx, own_y + count * dy, sums[other, 6]
                n, x, y, z = n + count, x + moved_x, y + moved_y, z + own_z
                xx += sums[other, 3] + dx * (own_x + moved_x)
                xy += sums[other, 4] + dx * own_y + dy * moved_x
                yy += sums[other, 5] + dy * (own_y + moved_y)
                xz += sums[other, 7] + dx * own_z
                yz += sums[other, 8] + dy * own_z
        xx, xy, yy = xx - x * x / n, xy - x * y / n, yy - y * y / n
        xz, yz = xz - x * z / n, yz - y * z / n
        b, c = (xz * yy - yz * xy) / (xx * yy - xy * xy), (yz * xx - xz * xy) / (xx * yy - xy * xy)
        planes[cell, 0], planes[cell, 1], planes[cell, 2] = (z - b * x - c * y) / n, b, c
    for low, cell in enumerate(cell_of_low):
        b, c = planes[cell, 1], planes[cell, 2]
        surface[low, 0] = planes[cell, 0] + b * offsets[low, 0] + c * offsets[low, 1]
        surface[low, 1], surface[low, 2] = b / side, c / side


@kernel
def _heights(xyz: Floats, cell_of_point: Ints, lows: Floats, surface: Floats) -> Floats:
    heights = np.empty(len(xyz))
    for point, cell in enumerate(cell_of_point):
        dx, dy = xyz[point, 0] - lows[cell, 0], xyz[point, 1] - lows[cell, 1]
        ground = surface[cell, 0] + surface[cell, 1] * dx + surface[cell, 2] * dy
        heights[point] = xyz[point, 2] - ground
    return heights
