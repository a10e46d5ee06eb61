"""Half an all-pairs product, which finds the components and each cluster's nearest."""

from typing import NamedTuple

import numpy as np

from fuselabel.selection.linkage.clusters import Clusters, connect
from fuselabel.selection.linkage.device import Array, Device
from fuselabel.selection.vectors import blocks


class Links(NamedTuple):
    sources: Array
    targets: Array
    similarities: Array

    def subset(self, chosen: Array) -> "Links":
        return Links(*(column[chosen] for column in self))


class Survey:
    """Clusters go by their position in `ids` here. Similarities are good to within `error`."""

    def __init__(self, clusters: Clusters, ids: Array, precision: str) -> None:
        self.device = device = clusters.device
        self.error = clusters.error(precision)
        self.reach = float(np.array(clusters.least - self.error, precision))
        self.components = device.range(len(ids))
        """No two clusters of different components are within the threshold."""
        self.floors = device.full((len(ids),), self.reach, precision)
        """No cluster that a shortlist leaves out is more similar than this."""
        self._pending = [Links(self.components[:0], self.components[:0], self.floors[:0])]
        self._unjoined, self._pending_count = [self._pending[0]], 0

        means = clusters.rounded_means(ids, precision)
        tiles = list(blocks(len(ids), device.tile))
        # Outwards from the diagonal: neighbours in time come first, and raise the floors soonest.
        for offset in range(len(tiles)):
            for rows, columns in zip(tiles, tiles[offset:], strict=False):
                self._read(means[rows] @ means[columns].T, rows, columns)
                if self._pending_count > len(ids) * device.shortlist:
                    self._shorten()
        del means
        self._shorten()
        self.links = self._pending[0]
        """The shortlists."""

    def _read(self, tile: Array, rows: slice, columns: slice) -> None:
        device, diagonal = self.device, rows == columns
        row_ids = rows.start + device.range(tile.shape[0])
        column_ids = columns.start + device.range(tile.shape[1])
        if diagonal:
            tile[row_ids - rows.start, row_ids - rows.start] = -2
        near = device.true_at(device.xp.amax(tile, axis=1) > self.reach)
        if not len(near):
            return
        if 2 * len(near) < len(tile):
            tile, row_ids = tile[near], row_ids[near]
        within = tile > self.reach
        if device.xp.count_nonzero(within) <= 2 * device.shortlist * len(tile):
            links = _links(device, tile, within, row_ids, column_ids)
            apart = self.components[links.sources] != self.components[links.targets]
            self._unjoined.append(links.subset(apart))
            self._pending_count += len(self._unjoined[-1].sources)
            self._add(links)
            if not diagonal:
                self._add(Links(links.targets, links.sources, links.similarities))
        else:
            self._connect_crowd(tile, within, row_ids, column_ids)
            self._add_crowd(tile, row_ids, column_ids)
            if not diagonal:
                self._add_crowd(tile.T, column_ids, row_ids)

    def _connect_crowd(self, tile: Array, within: Array, row_ids: Array, column_ids: Array) -> None:
        """One pair from each row usually leaves none to list."""
        device = self.device
        for one_each in (True, False):
            left = device.array(self.components[row_ids], "int32")
            apart = within & (left[:, None] != device.array(self.components[column_ids], "int32"))
            joining = device.true_at(apart.any(axis=1))
            if not len(joining):
                return
            if one_each:
                firsts = apart.view(device.xp.uint8).argmax(axis=1)
                sources, targets = row_ids[joining], column_ids[firsts[joining]]
            else:
                sources, targets, _ = _links(device, tile, apart, row_ids, column_ids)
            self.components = connect(device, self.components, sources, targets)

    def _add_crowd(self, tile: Array, row_ids: Array, column_ids: Array) -> None:
        device = self.device
        above = tile > self.floors[row_ids][:, None]
        if device.xp.count_nonzero(above) > 2 * device.shortlist * len(tile):
            cut = device.kth_largest(tile, device.shortlist + 1)
            self.floors[row_ids] = device.xp.maximum(self.floors[row_ids], cut)
            above = tile > self.floors[row_ids][:, None]
        self._add(_links(device, tile, above, row_ids, column_ids))

    def _add(self, links: Links) -> None:
        links = links.subset(links.similarities > self.floors[links.sources])
        self._pending.append(links)
        self._pending_count += len(links.sources)

    def _shorten(self) -> None:
        device, xp = self.device, self.device.xp
        links = Links(*map(xp.concatenate, zip(*self._unjoined, strict=True)))
        self.components = connect(device, self.components, links.sources, links.targets)
        self._unjoined = [links.subset(device.range(0))]
        links = Links(*map(xp.concatenate, zip(*self._pending, strict=True)))
        self._pending, self._pending_count = [], 0
        links = links.subset(links.similarities > self.floors[links.sources])
        # One key sorts fastest. What its rounding puts out of order, the last filter still keeps.
        order = xp.argsort(links.sources - device.array(links.similarities, "float64") / 4)
        counts = xp.bincount(links.sources, minlength=len(self.floors))
        full = device.true_at(counts > device.shortlist)
        first_cut = (counts.cumsum(0) - counts)[full] + device.shortlist
        self.floors[full] = links.similarities[order[first_cut]]
        self._pending = [links.subset(links.similarities > self.floors[links.sources])]


def _links(device: Device, tile: Array, chosen: Array, row_ids: Array, column_ids: Array) -> Links:
    positions = device.true_at(chosen)
    rows, columns = positions // tile.shape[1], positions % tile.shape[1]
    return Links(row_ids[rows], column_ids[columns], tile[rows, columns])
