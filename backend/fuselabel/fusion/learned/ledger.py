"""Each detector's record against the corrections: the counts that learned fusion reads at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fuselabel.fusion.data import Bank
from fuselabel.fusion.learned.answers import IGNORED, Answers, claim_objects
from fuselabel.fusion.learned.pool import Pool, relative_sizes
from fuselabel.fusion.tallies import Table
from fuselabel.geometry import RECTANGLE, Floats, Ints
from fuselabel.geometry.offsets import box_offsets

OFFSET_UNIT = 100_000
LARGEST_OFFSET = 0.3
SIZE_EDGES = np.array([0.4, 2, 10])
LEDGER_TABLES = (Table.SCORES, Table.NAMED, Table.OFFSETS, Table.FINDABLE, Table.SPREADS)


class Entries(NamedTuple):
    """Amounts to add to a table, at one column of `places` each. Places may repeat."""

    places: Ints
    amounts: Ints


class Ledger:
    """Dense tables whose first axis is the detector id. They grow to hold what is added."""

    def __init__(self) -> None:
        self._tables: dict[Table, Ints] = {}

    def add(self, table: Table, entries: Entries) -> None:
        if not len(entries.amounts):
            return
        needed = entries.places.max(axis=1) + 1
        if table not in self._tables:
            self._tables[table] = np.zeros(needed, np.int64)
        lacking = (needed - self._tables[table].shape).clip(0)
        if lacking.any():
            self._tables[table] = np.pad(self._tables[table], [(0, n) for n in lacking])
        np.add.at(self._tables[table], tuple(entries.places), entries.amounts)

    def read(self, table: Table, detector_ids: Sequence[int], *shape: int) -> Floats:
        """The detectors' rows, cut or padded to `shape`."""
        rows = np.zeros((len(detector_ids), *shape))
        if (stored := self._tables.get(table)) is not None:
            common: tuple[slice, ...] = tuple(map(slice, map(min, shape, stored.shape[1:])))
            for position, detector_id in enumerate(detector_ids):
                if detector_id < len(stored):
                    rows[position][common] = stored[detector_id][common]
        return rows


def size_bands(boxes: Floats) -> Ints:
    """A cuboid's size says nothing of how well it is seen, so cuboids share one band."""
    if boxes.shape[1] != RECTANGLE:
        return np.zeros(len(boxes), np.int64)
    return SIZE_EDGES.searchsorted(relative_sizes(boxes))


def observe(pool: Pool, answers: Answers, bank: Bank) -> dict[Table, Entries]:
    """Judge each detector alone. Nothing learned plays a part."""
    detectors, ids = len(bank.ids), np.array(bank.ids, np.int64)
    groups = pool.frames * detectors + pool.sources
    objects, fits = claim_objects(pool.boxes, pool.labels, groups, detectors, answers)
    judged, found = objects != IGNORED, objects >= 0
    outcomes = np.array([ids[pool.sources], pool.bins, found * (1 + fits)])[:, judged]
    named = np.array([ids[pool.sources], pool.labels, objects])[:, found]
    named[2] = answers.labels[objects[found]]

    columns = answers.boxes.shape[1]
    offsets = box_offsets(answers.boxes[objects[found]], pool.boxes[found].reshape(-1, columns))
    offsets = offsets.clip(-LARGEST_OFFSET, LARGEST_OFFSET)
    moments = np.rint(np.hstack([offsets, offsets**2]) * OFFSET_UNIT).astype(np.int64)
    places = named.repeat(2 * columns, axis=1)
    places[2] = np.arange(moments.size) % (2 * columns)
    spreads = np.column_stack([np.ones(len(moments), np.int64), moments[:, columns:].sum(axis=1)])
    bands = np.array([named[0], size_bands(pool.boxes[found]), named[0]]).repeat(2, axis=1)
    bands[2] = np.arange(spreads.size) % 2

    active = answers.labels >= 0
    ran = pool.ran.repeat(np.diff(answers.starts), axis=0)[active]
    findable = (ran & bank.knows.T[answers.labels[active]]).sum(axis=0)
    return {
        Table.SCORES: Entries(outcomes, np.ones(outcomes.shape[1], np.int64)),
        Table.NAMED: Entries(named, np.ones(named.shape[1], np.int64)),
        Table.OFFSETS: Entries(places, moments.ravel()),
        Table.FINDABLE: Entries(np.array([ids, 0 * ids]), findable),
        Table.SPREADS: Entries(bands, spreads.ravel()),
    }
