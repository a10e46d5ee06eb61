"""A sparse table of integers in two arrays. What was added can be subtracted exactly."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

import numpy as np

from fuselabel.geometry import Ints

Number = TypeVar("Number", int, Ints)

# Room for 32 tables, a million rows, the minutes until 2097 as columns, and 4,096 layers.
TABLE_SHIFT, ROW_SHIFT, COLUMN_SHIFT = 58, 38, 12


def cell(table: int, row: Number, column: Number | int = 0, layer: Number | int = 0) -> Number:
    """The key of a cell, or of many."""
    return (row << ROW_SHIFT) | (column << COLUMN_SHIFT) | layer | (table << TABLE_SHIFT)


class Cells(NamedTuple):
    rows: Ints
    columns: Ints
    layers: Ints
    amounts: Ints

    def listed(self) -> Iterable[tuple[int, int, int, int]]:
        rows, columns, layers, amounts = (part.tolist() for part in self)
        return zip(rows, columns, layers, amounts, strict=True)


class Sums:
    """Entries are pairs of a key and an amount. Keys rise, and no amount is zero."""

    __slots__ = ("entries",)

    def __init__(self, *parts: Ints) -> None:
        """Add up entries that are in any order."""
        keys, amounts = np.concatenate([np.empty((0, 2), np.int64), *parts]).T
        order = keys.argsort(kind="stable")
        keys = keys[order]
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        totals = np.add.reduceat(amounts[order], starts)
        self.entries: Ints = np.column_stack([keys[starts], totals])[totals != 0]

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.entries, other.entries)

    def table(self, table: int) -> Cells:
        start, end = self.entries[:, 0].searchsorted([cell(table, 0), cell(table + 1, 0)])
        keys, amounts = self.entries[start:end].T
        rows, rest = np.divmod(keys - cell(table, 0), 1 << ROW_SHIFT)
        columns, layers = np.divmod(rest, 1 << COLUMN_SHIFT)
        return Cells(rows, columns, layers, amounts)

    def by_row(self, table: int, width: int) -> dict[int, list[int]]:
        """A table of one layer. Only rows with counts are listed, but any can be looked up."""
        rows: dict[int, list[int]] = defaultdict(lambda: [0] * width)
        for row, column, _, amount in self.table(table).listed():
            rows[row][column] = amount
        return rows


def pack_entries(entries: Ints) -> bytes:
    return entries.astype("<i8", copy=False).tobytes()


def unpack_entries(packed: bytes) -> Ints:
    return np.frombuffer(packed, "<i8").reshape(-1, 2)
