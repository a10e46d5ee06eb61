"""Half an all-pairs product, which finds the components and each cluster's nearest."""

import numpy as np

from fuselabel.selection.linkage.clusters import Clusters, connect
from fuselabel.selection.linkage.device import Array, Device
from fuselabel.selection.linkage.screen import RECHECK_COST, make_screen
from fuselabel.selection.linkage.shortlists import Links, Shortlists


def survey(clusters: Clusters, ids: Array, precision: str) -> Shortlists:
    device, error = clusters.device, clusters.error(precision)
    reach = float(np.array(clusters.least - error, precision))
    found = _Findings(device, device.full(ids.shape, reach, precision), reach)
    means = clusters.rounded_means(ids, precision)
    is_screened = precision == "float32" and len(ids) > 6 * device.tile
    screen = make_screen(clusters, ids) if is_screened else None
    for rows, columns in device.half_of_the_tiles(len(ids)):
        if screen is not None and rows != columns:
            passing = screen[rows] @ screen[columns].T > reach
            if device.xp.count_nonzero(passing) * RECHECK_COST < device.tile**2:
                sources, targets = device.true_cells(passing)
                sources, targets = rows.start + sources, columns.start + targets
                links = Links.measure(device, means, sources, targets)
                found.read_links(links.subset(links.similarities > reach))
                continue
        found.read_tile(means[rows] @ means[columns].T, rows, columns)
    del means, screen
    links = found.shorten()
    floors = device.array(found.floors, "float64")
    return Shortlists(clusters, ids, found.components, links, floors, error, reach)


class _Findings:
    """Keeps every pair above its source's floor, and raises the floors to keep those few."""

    def __init__(self, device: Device, floors: Array, reach: float) -> None:
        self.device, self.floors, self.reach = device, floors, reach
        self.components = device.range(len(floors))
        self._none = Links(self.components[:0], self.components[:0], floors[:0])
        self._kept, self._unjoined, self._added = [self._none], [self._none], 0

    def read_tile(self, tile: Array, rows: slice, columns: slice) -> None:
        device, xp = self.device, self.device.xp
        row_ids = rows.start + device.range(tile.shape[0])
        column_ids = columns.start + device.range(tile.shape[1])
        if rows == columns:
            tile[row_ids - rows.start, row_ids - rows.start] = -2
        near = device.true_at(xp.amax(tile, axis=1) > self.reach)
        if not len(near):
            return
        if 2 * len(near) < len(tile):
            tile, row_ids = tile[near], row_ids[near]
        chosen = tile > self.reach
        if xp.count_nonzero(chosen) > 2 * device.shortlist * len(tile):
            self._join_crowd(chosen, row_ids, column_ids)
            chosen = self._thin_crowd(tile, row_ids, column_ids)
        sources, targets = device.true_cells(chosen)
        links = Links(row_ids[sources], column_ids[targets], tile[sources, targets])
        # A tile on the diagonal holds each pair twice.
        self.read_links(links.subset(links.sources < links.targets))

    def read_links(self, links: Links) -> None:
        sources, targets, similarities = links
        self._unjoined.append(links.subset(self.components[sources] != self.components[targets]))
        for way in (links, Links(targets, sources, similarities)):
            self._kept.append(self._above_floors(way))
            self._added += len(self._kept[-1].sources)
        self._added += len(self._unjoined[-1].sources)
        if self._added > len(self.floors) * self.device.shortlist:
            self.shorten()

    def shorten(self) -> Links:
        device, xp = self.device, self.device.xp
        links = Links(*map(xp.concatenate, zip(*self._unjoined, strict=True)))
        self.components = connect(device, self.components, links.sources, links.targets)
        links = Links(*map(xp.concatenate, zip(*self._kept, strict=True)))
        self._kept, self._unjoined, self._added = [], [self._none], 0
        links = self._above_floors(links)
        # One key sorts fastest. Its rounding can only change how long a list is.
        order = xp.argsort(links.sources - device.array(links.similarities, "float64") / 4)
        counts = xp.bincount(links.sources, minlength=len(self.floors))
        full = device.true_at(counts > device.shortlist)
        first_cut = (counts.cumsum(0) - counts)[full] + device.shortlist
        self.floors[full] = links.similarities[order[first_cut]]
        self._kept = [self._above_floors(links)]
        return self._kept[0]

    def _above_floors(self, links: Links) -> Links:
        return links.subset(links.similarities > self.floors[links.sources])

    def _join_crowd(self, within: Array, row_ids: Array, column_ids: Array) -> None:
        """Join the components of very many pairs. One from each row usually leaves none to list."""
        device = self.device
        for one_each in (True, False):
            left = device.array(self.components[row_ids], "int32")
            apart = within & (left[:, None] != device.array(self.components[column_ids], "int32"))
            rows = device.true_at(apart.any(axis=1))
            if not len(rows):
                return
            if one_each:
                columns = apart.view(device.xp.uint8).argmax(axis=1)[rows]
            else:
                rows, columns = device.true_cells(apart)
            self.components = connect(device, self.components, row_ids[rows], column_ids[columns])

    def _thin_crowd(self, tile: Array, row_ids: Array, column_ids: Array) -> Array:
        """The pairs above either end's floor, once the tile itself has raised those too low."""
        device, xp = self.device, self.device.xp
        above = []
        for side, ids, shape in ((tile, row_ids, (-1, 1)), (tile.T, column_ids, (1, -1))):
            above.append(tile > self.floors[ids].reshape(shape))
            if xp.count_nonzero(above[-1]) > 2 * device.shortlist * len(ids):
                cut = device.kth_largest(side, device.shortlist + 1)
                self.floors[ids] = xp.maximum(self.floors[ids], cut)
                above[-1] = tile > self.floors[ids].reshape(shape)
        return above[0] | above[1]
