"""One-to-one matching of two box sets by the Hungarian method, on their sparse overlaps.

SciPy's solver cannot be called from compiled code, and a frame needs one matching per pair of
detectors.
"""

import numpy as np

from fuselabel.geometry.arrays import Floats, Ints, kernel
from fuselabel.geometry.boxes import same_object_iou
from fuselabel.geometry.overlap import overlapping_pairs


@kernel
def best_assignment(starts: Ints, columns: Ints, gains: Floats, column_count: int) -> Ints:
    """Each row's column (or -1) in the matching of greatest total gain.

    Shortest augmenting paths with potentials; a row may also stay unmatched, at no gain.
    """
    row_count = len(starts) - 1
    column_of = np.full(row_count, -1, np.int64)
    row_of = np.full(column_count, -1, np.int64)
    row_price, column_price = np.zeros(row_count), np.zeros(column_count)
    distance = np.full(column_count, np.inf)
    reached_from = np.empty(column_count, np.int64)
    # Columns reached in this search; the first `settled` of them have their final distance.
    reached = np.empty(column_count, np.int64)
    is_settled = np.zeros(column_count, np.bool_)
    for new_row in range(row_count):
        row, length, count, settled = new_row, 0.0, 0, 0
        drop_row, drop_length, end = new_row, np.inf, -1
        while True:
            if length - row_price[row] < drop_length:
                drop_row, drop_length = row, length - row_price[row]
            for slot in range(starts[row], starts[row + 1]):
                column = columns[slot]
                if gains[slot] <= 0 or is_settled[column]:
                    continue
                through = length - gains[slot] - row_price[row] - column_price[column]
                if distance[column] == np.inf:
                    reached[count] = column
                    count += 1
                if through < distance[column]:
                    distance[column], reached_from[column] = through, row
            nearest, length = -1, drop_length
            for place in range(settled, count):
                column = reached[place]
                if distance[column] < length or (distance[column] == length and row_of[column] < 0):
                    nearest, length = place, distance[column]
            if nearest < 0:
                break
            column = reached[nearest]
            reached[nearest], reached[settled] = reached[settled], column
            is_settled[column] = True
            settled += 1
            if row_of[column] < 0:
                end = column
                break
            row = row_of[column]
        row_price[new_row] += length
        for place in range(count):
            column = reached[place]
            if is_settled[column] and row_of[column] >= 0:
                row_price[row_of[column]] += length - distance[column]
                column_price[column] -= length - distance[column]
            distance[column], is_settled[column] = np.inf, False
        if end < 0:
            end, column_of[drop_row] = column_of[drop_row], -1
        while end >= 0:
            row = reached_from[end]
            row_of[end] = row
            end, column_of[row] = column_of[row], end
    return column_of


@kernel
def match_boxes(a: Floats, b: Floats) -> tuple[Ints, Floats]:
    """For each box of `a`, the box of `b` that shows the same object (or -1), and their IoU."""
    starts, columns, overlaps = overlapping_pairs(a, b)
    for i in range(len(a)):
        needed = same_object_iou(a, i)
        for slot in range(starts[i], starts[i + 1]):
            if overlaps[slot] < min(needed, same_object_iou(b, columns[slot])):
                overlaps[slot] = 0.0
    partner = best_assignment(starts, columns, overlaps, len(b))
    overlap = np.zeros(len(a))
    for i in range(len(a)):
        for slot in range(starts[i], starts[i + 1]):
            if columns[slot] == partner[i]:
                overlap[i] = overlaps[slot]
    return partner, overlap
