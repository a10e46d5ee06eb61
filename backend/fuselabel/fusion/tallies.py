"""Additive integer counts, of one frame or of many."""

from collections.abc import Mapping
from enum import IntEnum
from typing import TypeAlias

import msgspec

Key: TypeAlias = tuple[int, ...]

BACKGROUND = -1


class Table(IntEnum):
    """The first number of a key; the comments give the rest. The values are stored."""

    TOTAL = 0  # 0 for frames, 1 for objects
    BKS = 1  # true class or BACKGROUND, then each detector's id and vote, by rising id
    PROFILE = 2  # true class, detector, class: sums of the profiles that hold distributions
    GRAM = 3  # detector, class, detector, class: sums of their products
    SOFT_BKS = 4  # as BKS: the objects counted in PROFILE and GRAM
    SCORES = 5  # detector, score bin, outcome (0 false alarm, 1 loose, 2 fitting)
    NAMED = 6  # detector, its label, true class: confusion among the objects it found
    OFFSETS = 7  # detector, its label, box column: sums of offsets, then of their squares
    FINDABLE = 8  # detector, 0: objects of classes it knows, on frames where it ran
    SPREADS = 9  # detector, size band, 0 for objects found or 1 for their squared offsets


_decoder = msgspec.msgpack.Decoder(dict[tuple[int, ...], int])


class Tally:
    """A sparse table of integers, so that subtracting what was added is exact."""

    __slots__ = ("cells",)

    def __init__(self, cells: Mapping[Key, int] | None = None) -> None:
        self.cells: dict[Key, int] = {key: n for key, n in (cells or {}).items() if n}

    def _plus(self, other: "Tally", sign: int) -> "Tally":
        cells = dict(self.cells)
        for key, count in other.cells.items():
            cells[key] = cells.get(key, 0) + sign * count
        return Tally(cells)

    def __add__(self, other: "Tally") -> "Tally":
        return self._plus(other, 1)

    def __sub__(self, other: "Tally") -> "Tally":
        return self._plus(other, -1)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tally) and self.cells == other.cells

    def __bool__(self) -> bool:
        return bool(self.cells)

    def __repr__(self) -> str:
        return f"Tally({len(self.cells)} cells)"

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(self.cells)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Tally":
        return cls(_decoder.decode(data))
