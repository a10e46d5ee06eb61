"""Each cluster's nearest few, and the windows that follow from them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

import numpy as np

from fuselabel.selection.linkage.clusters import TIE, Clusters, connect, roots
from fuselabel.selection.linkage.device import Array, Device
from fuselabel.selection.linkage.windows import PADDING
from fuselabel.selection.vectors import blocks


class Links(NamedTuple):
    sources: Array
    targets: Array
    similarities: Array

    @classmethod
    def measure(cls, device: Device, means: Array, sources: Array, targets: Array) -> "Links":
        similarities = device.xp.empty_like(sources, dtype=means.dtype)
        for block in blocks(len(sources), max(1, device.tile**2 // 8192)):
            left, right = means[sources[block]], means[targets[block]]
            similarities[block] = device.xp.linalg.vecdot(left, right)
        return cls(sources, targets, similarities)

    def subset(self, chosen: Array) -> "Links":
        return Links(*(column[chosen] for column in self))


@dataclass(frozen=True, eq=False)
class Shortlists:
    """Clusters go by their position in `ids` here. Similarities are good to within `error`."""

    clusters: Clusters
    ids: Array
    components: Array
    """No two clusters of different components are within the threshold."""
    links: Links
    floors: Array
    """No cluster that a shortlist leaves out is more similar than this."""
    error: float
    reach: float
    """The lowest floor: what is no more similar than this is surely past the threshold."""

    def component_sizes(self) -> Array:
        """By cluster."""
        return self.clusters.device.xp.bincount(self.components)[self.components]

    def blurred(self) -> Array:
        """By cluster, whether rounding hides the order of its whole shortlist."""
        sources, _, similarities = self.links
        blurred = self.floors > self.reach + self.error
        blurred[sources[similarities > self.floors[sources] + 4 * self.error]] = False
        return blurred

    def windows(self, waiting: Array) -> Iterator[tuple[Array, Array]]:
        """Batches for `merge_windows`: windows of like size, padded to the same, with bounds."""
        device, xp = self.clusters.device, self.clusters.device.xp
        order, spans = self._line_up(waiting)
        outside = self._bounds_outside(order, spans)
        spans.sort(key=lambda span: span.start - span.stop)
        done = 0
        while done < len(spans):
            width = spans[done].stop - spans[done].start
            batch = spans[done : done + max(1, device.batch // (width * device.window))]
            starts, stops = device.array([(span.start, span.stop) for span in batch]).T
            places = starts[:, None] + device.range(width)
            windows = order[places % len(order)]
            yield xp.where(places < stops[:, None], self.ids[windows], PADDING), outside[windows]
            done += len(batch)

    def after_merging(self, remains: Array, sizes_before: Array) -> "Shortlists":
        """Those of the clusters that remain: a merged one has its parts' lists and mean floor."""
        clusters, device, xp = self.clusters, self.clusters.device, self.clusters.device.xp
        ids = self.ids[remains]
        positions = device.full(clusters.sizes.shape, -1, "int64")
        positions[ids] = device.range(len(ids))
        heirs = positions[roots(clusters.parents)[self.ids]]
        raised = ((self.floors - self.reach) * sizes_before)[heirs >= 0]
        floors = self.reach + xp.bincount(heirs[heirs >= 0], raised) / clusters.sizes[ids]

        sources, targets = heirs[self.links.sources], heirs[self.links.targets]
        usable = (sources >= 0) & (targets >= 0) & (sources != targets)
        pairs = xp.unique((sources * len(ids) + targets)[usable])
        means = clusters.rounded_means(ids, "float32" if self.error else "float64")
        links = Links.measure(device, means, pairs // len(ids), pairs % len(ids))
        links = links.subset(links.similarities > floors[links.sources])
        return replace(
            self, ids=ids, components=self.components[remains], links=links, floors=floors
        )

    def _line_up(self, waiting: Array) -> tuple[Array, list[slice]]:
        """Put the closely linked side by side, and cut large components at their weakest links."""
        device, xp = self.clusters.device, self.clusters.device.xp
        order = device.true_at(waiting)
        levels = [*self._nested_groups(), self.components]
        for groups in levels:
            order = order[xp.argsort(groups[order], stable=True)]
        gaps = device.to_numpy(sum(1 * (level[order[1:]] != level[order[:-1]]) for level in levels))
        components = device.to_numpy(self.components[order])

        cuts, last_end = [0], 0
        for end in (np.flatnonzero(np.diff(components, append=-1)) + 1).tolist():
            if end - cuts[-1] > device.window // 4 and last_end > cuts[-1]:
                cuts.append(last_end)
            while end - cuts[-1] > device.window:
                choices = gaps[cuts[-1] + device.window // 2 : cuts[-1] + device.window]
                cuts.append(cuts[-1] + device.window - int(choices[::-1].argmax()))
            last_end = end
        return order, list(map(slice, cuts, [*cuts[1:], last_end])) if last_end else []

    def _nested_groups(self) -> Iterator[Array]:
        """Borůvka's steps: each group joins the one that its strongest link leads to."""
        device = self.clusters.device
        sources, targets, _ = self.links.subset(device.xp.argsort(-self.links.similarities))
        groups = device.range(len(self.ids))
        while len(sources):
            strongest = device.least_by_key(
                groups[sources], device.range(len(sources)), len(groups)
            )
            strongest = strongest[strongest < len(sources)]
            groups = connect(device, groups + 0, sources[strongest], targets[strongest])
            yield groups
            between = groups[sources] != groups[targets]
            sources, targets = sources[between], targets[between]

    def _bounds_outside(self, order: Array, spans: list[slice]) -> Array:
        device, xp = self.clusters.device, self.clusters.device.xp
        homes = device.full(self.ids.shape, -1, "int64")
        starts = device.array([span.start for span in spans], "int64")
        homes[order] = xp.searchsorted(starts, device.range(len(order)), side="right")
        away = self.links.subset(homes[self.links.sources] != homes[self.links.targets])
        similarities = device.array(away.similarities, "float64")
        closest = -device.least_by_key(away.sources, -similarities, len(homes))
        bounds = xp.maximum(self.floors, closest)
        bounds = xp.where(bounds > self.reach, bounds + self.error, self.clusters.least - TIE / 4)
        # Bounds are averaged as clusters merge, so only a whole component may go without.
        return xp.where(self.component_sizes() <= device.window, -inf, bounds)
