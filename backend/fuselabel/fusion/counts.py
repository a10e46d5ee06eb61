"""The running total of tallies, with the tables that follow from it."""

from collections import Counter, defaultdict
from itertools import combinations, combinations_with_replacement
from typing import TypeAlias, TypeVar

import numpy as np

from fuselabel.fusion.data import MISSED, Vote
from fuselabel.fusion.diversity import PairCounts
from fuselabel.fusion.learned.ledger import LEDGER_TABLES, Entries, Ledger
from fuselabel.fusion.profiles import PROFILE_UNIT
from fuselabel.fusion.tallies import BACKGROUND, Key, Table, Tally

BksKey: TypeAlias = tuple[tuple[int, int | Vote], ...]
Cell = TypeVar("Cell")


def _bump(table: dict[Cell, int], cell: Cell, count: int) -> None:
    total = table.get(cell, 0) + count
    if total:
        table[cell] = total
    else:
        table.pop(cell, None)


def _class_or_none(label: int) -> int | None:
    return label if label >= 0 else None


class Counts:
    """Everything learned at once. Adding costs the same however much has been added.

    Not thread-safe: do not add while another thread reads or proposes.
    """

    def __init__(self) -> None:
        self._cells: dict[Key, int] = {}
        self._confusion: dict[int, dict[tuple[int, int], int]] = defaultdict(dict)
        self._answered: Counter[tuple[int, int]] = Counter()
        self._pairs: Counter[tuple[int, int, bool, bool]] = Counter()
        self._agreement: dict[int, int] = {}
        self.rows: dict[Key, dict[int, int]] = {}
        """The BKS table: counts of true classes by (detector id, vote, ...)."""
        self.class_totals: dict[int, int] = {}
        """Objects by true class."""
        self.found_totals: dict[int, int] = {}
        """Objects that some detector found, by true class."""
        self.profile_sums: dict[Key, int] = {}
        """By true class, detector and class, in `PROFILE_UNIT`s."""
        self.profile_products: dict[Key, int] = {}
        """By two (detector, class) pairs in rising order, in squared `PROFILE_UNIT`s."""
        self.ledger = Ledger()

    def add(self, tally: Tally) -> None:
        for_ledger: dict[int, list[Key]] = {table.value: [] for table in LEDGER_TABLES}
        for key, count in tally.cells.items():
            _bump(self._cells, key, count)
            table = key[0]
            if table in for_ledger:
                for_ledger[table].append((*key, count))
            elif table == Table.BKS:
                self._add_row(key[1], key[2:], count)
            elif table == Table.SOFT_BKS:
                # These objects' profiles are counted from their distributions, not their labels.
                self._add_bare_profile(key[1], key[2:], -count)
            elif table == Table.PROFILE:
                _bump(self.profile_sums, key[1:], count)
            elif table == Table.GRAM:
                _bump(self.profile_products, key[1:], count)
        for table, cells in for_ledger.items():
            if cells:
                columns = np.array(cells, np.int64).T
                self.ledger.add(Table(table), Entries(columns[1:-1], columns[-1]))

    def _add_row(self, truth: int, votes: Key, count: int) -> None:
        row = self.rows.setdefault(votes, {})
        _bump(row, truth, count)
        if not row:
            del self.rows[votes]
        right = []
        for detector, vote in zip(votes[::2], votes[1::2], strict=True):
            if vote >= 0 or (vote == MISSED and truth != BACKGROUND):
                _bump(self._confusion[detector], (truth, vote), count)
                self._answered[detector, truth] += count
                right.append((detector, vote == truth))
        if truth == BACKGROUND:
            return
        _bump(self.class_totals, truth, count)
        _bump(self._agreement, sum(is_right for _, is_right in right), count)
        for (a, a_right), (b, b_right) in combinations(right, 2):
            self._pairs[a, b, a_right, b_right] += count
        if max(votes[1::2], default=MISSED) >= 0:
            _bump(self.found_totals, truth, count)
            self._add_bare_profile(truth, votes, count)

    def _add_bare_profile(self, truth: int, votes: Key, count: int) -> None:
        named = [pair for pair in zip(votes[::2], votes[1::2], strict=True) if pair[1] >= 0]
        for pair in named:
            _bump(self.profile_sums, (truth, *pair), count * PROFILE_UNIT)
        for a, b in combinations_with_replacement(named, 2):
            _bump(self.profile_products, a + b, count * PROFILE_UNIT**2)

    def as_tally(self) -> Tally:
        return Tally(self._cells)

    @property
    def frames(self) -> int:
        return self._cells.get((Table.TOTAL, 0), 0)

    @property
    def objects(self) -> int:
        return self._cells.get((Table.TOTAL, 1), 0)

    def confusion(self, detector_id: int) -> dict[tuple[int | None, int | None], int]:
        """Counts by true and predicted class. None is background, or missed."""
        return {
            (_class_or_none(truth), _class_or_none(vote)): count
            for (truth, vote), count in self._confusion.get(detector_id, {}).items()
        }

    def confusion_cell(self, detector_id: int, truth: int, vote: int) -> tuple[int, int]:
        """One count of a confusion matrix, and the sum of its row."""
        return self._confusion[detector_id].get((truth, vote), 0), self._answered[
            detector_id, truth
        ]

    def diversity(self, a_id: int, b_id: int) -> PairCounts:
        """Over the objects on which both detectors ran and neither abstained."""

        def count(a_right: bool, b_right: bool) -> int:
            pairs = self._pairs
            return pairs[a_id, b_id, a_right, b_right] + pairs[b_id, a_id, b_right, a_right]

        return PairCounts(
            count(True, True), count(True, False), count(False, True), count(False, False)
        )

    def agreement(self) -> dict[int, int]:
        """Objects by the number of detectors that got them right."""
        return dict(sorted(self._agreement.items()))

    def bks(self) -> dict[BksKey, dict[int | None, int]]:
        return {
            tuple(
                (detector, vote if vote >= 0 else Vote(vote))
                for detector, vote in zip(votes[::2], votes[1::2], strict=True)
            ): {_class_or_none(truth): count for truth, count in row.items()}
            for votes, row in self.rows.items()
        }
