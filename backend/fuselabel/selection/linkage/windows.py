"""Merging within windows of clusters, several windows at once, in float64."""

from math import inf
from typing import NamedTuple

from fuselabel.selection.linkage.clusters import TIE, Clusters
from fuselabel.selection.linkage.device import Array

PADDING = -1


class Remaining(NamedTuple):
    """The clusters that may yet merge."""

    ids: Array
    partners: Array
    """The most similar of the same window."""
    inside: Array
    outside: Array


def merge_windows(clusters: Clusters, windows: Array, outside: Array) -> Remaining:
    """Make every merge that nothing outside a window can come before.

    `windows` has a row of ids for each window. `outside`, of the same shape, bounds each cluster's
    similarity to any cluster that is not in its window.
    """
    device, xp = clusters.device, clusters.device.xp
    count, width = windows.shape
    ids = windows.reshape(-1)
    padding = device.true_at(ids == PADDING)
    means, sizes = clusters.means(ids), clusters.sizes[ids]
    stack = means.reshape(count, width, -1)
    tables = stack @ stack.mT
    tables[padding // width, padding % width] = -inf
    tables[padding // width, :, padding % width] = -inf
    tables[:, device.range(width), device.range(width)] = -inf
    outside = xp.where(ids == PADDING, -inf, outside.reshape(-1))

    batch = _Batch(clusters, ids, means, sizes, outside)
    places, live = device.range(len(ids)), ids != PADDING
    while True:
        nearest, inside, can_go_on = batch.merge_until_sparse(tables, places, live)
        if not can_go_on:
            break
        # Dropping the merged and the finished keeps each round's work in step with what is left.
        live = live.reshape(count, -1)
        kept = xp.argsort(1 * ~live, axis=1, stable=True)[:, : int(live.sum(axis=1).max())]
        each = device.range(count)[:, None]
        tables = tables[each[:, :, None], kept[:, :, None], kept[:, None, :]]
        places, live = (
            places.reshape(count, -1)[each, kept].reshape(-1),
            live[each, kept].reshape(-1),
        )

    places, partners = places[live], places[nearest[live]]
    grown = places[sizes[places] != clusters.sizes[ids[places]]]
    clusters.store(ids[grown], means[grown], sizes[grown])
    return Remaining(ids[places], ids[partners], inside[live], outside[places])


class _Batch(NamedTuple):
    """By place: a cluster's position in the flattened windows, which shrinking leaves alone."""

    clusters: Clusters
    ids: Array
    means: Array
    sizes: Array
    outside: Array

    def merge_until_sparse(
        self, tables: Array, places: Array, live: Array
    ) -> tuple[Array, Array, bool]:
        """Merge mutual nearest neighbours, in rounds. Each row's nearest, and whether to go on."""
        device, xp, least = self.clusters.device, self.clusters.device.xp, self.clusters.least
        count, width, _ = tables.shape
        rows, numbers = tables.reshape(-1, width), device.range(len(places))
        starts = numbers - numbers % width
        tables = rows.reshape(count, width, width)
        self._finish_cliques(rows, places, live, starts)
        nearest = starts + rows.argmax(axis=1)
        inside = rows[numbers, nearest - starts]
        while True:
            outside = self.outside[places]
            live &= xp.maximum(inside, outside) >= least
            ready = live & (inside >= least) & (inside >= outside - TIE / 2)
            mutual = ready & ready[nearest] & (inside >= inside[nearest] - TIE / 2)
            keeping = device.true_at(mutual)
            if not len(keeping):
                return nearest, inside, False
            if 2 * int(live.reshape(count, width).sum(axis=1).max()) <= width:
                return nearest, inside, True

            # Each pair is listed twice, and ties overlap: the lowest row's claim stands.
            ends = xp.concatenate([keeping, nearest[keeping]])
            claims = device.least_by_key(ends, xp.concatenate([keeping, keeping]), len(numbers))
            keeping = keeping[(claims[keeping] == keeping) & (claims[nearest[keeping]] == keeping)]
            leaving = nearest[keeping]
            self._merge(tables, places, keeping, leaving)
            live[leaving] = False
            stale = device.true_at(live & (claims[nearest] < len(numbers)))
            columns = rows[stale].argmax(axis=1)
            nearest[stale], inside[stale] = starts[stale] + columns, rows[stale, columns]

    def _merge(self, tables: Array, places: Array, keeping: Array, leaving: Array) -> None:
        kept, left = places[keeping], places[leaving]
        self.clusters.parents[self.ids[left]] = self.ids[kept]
        self.sizes[kept] += self.sizes[left]
        share = self.sizes[left] / self.sizes[kept]
        self.outside[kept] = (1 - share) * self.outside[kept] + share * self.outside[left]
        share, width = share[:, None], tables.shape[1]
        self.means[kept] = (1 - share) * self.means[kept] + share * self.means[left]
        window, keeping, leaving = keeping // width, keeping % width, leaving % width
        for side in (tables, tables.mT):
            side[window, keeping] = (1 - share) * side[window, keeping] + share * side[
                window, leaving
            ]
        tables[window, :, leaving] = -inf

    def _finish_cliques(self, rows: Array, places: Array, live: Array, starts: Array) -> None:
        """Clusters within the threshold of each other and of no other end as one, in any order."""
        device, least, width = self.clusters.device, self.clusters.least, rows.shape[1]
        numbers = device.range(len(rows))
        within = rows >= least
        within[numbers, numbers - starts] = True
        leaders = within.view(device.xp.uint8).argmax(axis=1)
        by_window = device.array(leaders, "int16").reshape(-1, width)
        same_leader = (by_window[:, :, None] == by_window[:, None, :]).reshape(-1, width)
        leaders = starts + leaders
        open_ended = (within != same_leader).any(axis=1) | (self.outside[places] >= least) | ~live
        spoiled = device.full((len(rows),), False, "bool")
        spoiled[leaders[open_ended]] = True
        closed = device.true_at(~spoiled[leaders])
        self.clusters.parents[self.ids[places[closed]]] = self.ids[places[leaders[closed]]]
        live[closed] = False
