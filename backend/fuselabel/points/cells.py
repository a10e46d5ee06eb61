"""Grids seen from above. Only cells that hold points exist, so the extent costs no memory."""

import math

import numpy as np

from fuselabel.geometry import Floats, Ints
from fuselabel.geometry.arrays import kernel

# Points farther out than this many cells share the outermost ones.
FARTHEST_CELL = 2.0**40


@kernel
def _slot(table: Ints, cells: Ints, x: int, y: int) -> int:
    """Where a cell is in an open-addressed table, or the free slot where it belongs.

    numba's own dictionary takes several times as long, to run and to compile.
    """
    mixed = (x * 0x1F3D5B79A1C3E5F7 + y * 0x2545F4914F6CDD1D) >> 29
    slot = (mixed ^ (mixed >> 17)) & (len(table) - 1)
    while table[slot] >= 0:
        cell = table[slot]
        if cells[cell, 0] == x and cells[cell, 1] == y:
            break
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def _table_of(cells: Ints, count: int) -> Ints:
    """A table of the first `count` cells, which stays half empty when all are entered."""
    table = np.full(2 << math.ceil(math.log2(len(cells) + 1)), -1)
    for cell in range(count):
        table[_slot(table, cells, cells[cell, 0], cells[cell, 1])] = cell
    return table


@kernel
def _index(coordinate: float, side: float) -> int:
    return math.floor(min(max(coordinate / side, -FARTHEST_CELL), FARTHEST_CELL))


@kernel
def _number_from(
    start: int, count: int, xyz: Floats, side: float, cells: Ints, cell_of_point: Ints
) -> tuple[int, int]:
    """Go on until `cells` is full, and return the next point and the number of cells."""
    table = _table_of(cells, count)
    for point in range(start, len(xyz)):
        x, y = _index(xyz[point, 0], side), _index(xyz[point, 1], side)
        slot = _slot(table, cells, x, y)
        if table[slot] < 0:
            if count == len(cells):
                return point, count
            cells[count, 0], cells[count, 1] = x, y
            table[slot] = count
            count += 1
        cell_of_point[point] = table[slot]
    return len(xyz), count


def number_cells(xyz: Floats, side: float) -> tuple[Ints, Ints]:
    """Each point's cell, and each cell's indexes along x and y."""
    cell_of_point, cells = np.empty(len(xyz), np.int64), np.empty((0, 2), np.int64)
    done = count = 0
    while done < len(xyz):
        cells = np.concatenate([cells, np.empty((3 * count + 4095, 2), np.int64)])
        done, count = _number_from(done, count, xyz, side, cells, cell_of_point)
    return cell_of_point, cells[:count]


@kernel
def cells_around(cells: Ints) -> Ints:
    """For each cell, the 3 × 3 cells around it, by x and then y; -1 where there is none."""
    table = _table_of(cells, len(cells))
    around = np.empty((len(cells), 9), np.int64)
    for cell in range(len(cells)):
        for place in range(9):
            x, y = cells[cell, 0] + place // 3 - 1, cells[cell, 1] + place % 3 - 1
            around[cell, place] = table[_slot(table, cells, x, y)]
    return around
