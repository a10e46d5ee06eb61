"""Choosing the windows, pass after pass, until every cluster is finished."""

from collections.abc import Iterator
from math import inf

import numpy as np

from fuselabel.errors import InputError
from fuselabel.selection.linkage.clusters import TIE, Clusters, connect
from fuselabel.selection.linkage.device import CPU, Array, Device
from fuselabel.selection.linkage.survey import Survey
from fuselabel.selection.linkage.tangles import untangle
from fuselabel.selection.linkage.windows import PADDING, merge_windows
from fuselabel.selection.vectors import Indices, Vectors, blocks

STALLED = 0.7
"""A component that a pass leaves more of than this is not worth another survey."""


def cluster(vectors: Vectors, threshold: float, device: Device = CPU) -> Indices:
    """Each row's cluster. Clusters are numbered from 0, in the order of their first rows."""
    if not 0 <= threshold <= 2:
        raise InputError(f"The threshold is a cosine distance, from 0 to 2; {threshold} is not")
    clusters = Clusters(vectors, threshold, device)
    ids, precisions = _merge_copies(clusters, vectors), device.precisions
    while len(ids):
        ids, blurred = _one_pass(clusters, ids, precisions)
        if blurred:
            precisions = precisions[1:]
    return clusters.labels()


def _merge_copies(clusters: Clusters, vectors: Vectors) -> Array:
    """Identical rows tie with each other, and would merge one a round. Returns the others."""
    weights = np.random.default_rng(0).random(clusters.dimensions)
    keys = np.einsum("ij,j->i", vectors, weights)
    _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
    originals = np.arange(len(vectors))
    suspects = np.flatnonzero(firsts[inverse] != originals)
    for block in blocks(len(suspects)):
        rows, models = suspects[block], firsts[inverse[suspects[block]]]
        originals[rows] = np.where((vectors[rows] == vectors[models]).all(axis=1), models, rows)
    sizes = np.bincount(originals, minlength=len(vectors))
    clusters.parents = clusters.device.array(originals)
    clusters.sizes = clusters.device.array(np.maximum(sizes, 1), "float64")
    return clusters.device.array(np.flatnonzero(sizes))


def _one_pass(clusters: Clusters, ids: Array, precisions: tuple[str, ...]) -> tuple[Array, bool]:
    """The clusters that remain, and whether rounding held most of them back."""
    device, xp = clusters.device, clusters.device.xp
    survey = Survey(clusters, ids, precisions[0])
    components = survey.components
    sizes = xp.bincount(components, minlength=len(ids))
    waiting = sizes[components] > 1
    large = device.true_at(sizes > device.window).tolist()
    for component in large:
        members = device.true_at(components == component)
        if _is_clique(clusters, ids[members], precisions[0]):
            clusters.parents[ids[members]] = ids[component]
            waiting[members] = False

    order, spans = _cut_into_windows(survey, waiting)
    outside = _bounds_outside(survey, order, spans, clusters.least)
    outside[sizes[components] <= device.window] = -inf
    sharp = device.full((len(ids),), False, "bool")
    sources, _, similarities = survey.links
    sharp[sources[similarities > survey.floors[sources] + 4 * survey.error]] = True
    blurred = ~sharp & (survey.floors > survey.reach + survey.error)
    del survey, sources, similarities

    remains = device.full((len(clusters.sizes),), False, "bool")
    for windows in _batches(device, order, spans):
        windows_ids = xp.where(windows == PADDING, PADDING, ids[windows])
        remains[merge_windows(clusters, windows_ids, outside[windows]).ids] = True
    remains = remains[ids]
    if len(precisions) > 1 and 2 * (blurred & remains).sum() > remains.sum():
        return ids[remains], True

    left = xp.bincount(components[remains], minlength=len(ids))
    for component in device.true_at((left > STALLED * sizes) & (sizes > device.window)).tolist():
        members = remains & (components == component)
        untangle(clusters, ids[members], precisions)
        remains &= ~members
    return ids[remains], False


def _is_clique(clusters: Clusters, ids: Array, precision: str) -> bool:
    """Whether all pairs are surely within the threshold, so that they end as one cluster."""
    surely = clusters.least + clusters.error(precision)
    for tried in (ids[:: len(ids) // 64 + 1], ids):
        means = clusters.rounded_means(tried, precision)
        tiles = list(blocks(len(tried), clusters.device.tile))
        for number, rows in enumerate(tiles):
            if any(
                float((means[rows] @ means[other].T).min()) < surely for other in tiles[number:]
            ):
                return False
    return True


def _cut_into_windows(survey: Survey, waiting: Array) -> tuple[Array, list[slice]]:
    """Line the clusters up, the closely linked side by side, and cut at the weakest links."""
    device, xp = survey.device, survey.device.xp
    order = device.true_at(waiting)
    levels = [*_nested_groups(survey), survey.components]
    for groups in levels:
        order = order[xp.argsort(groups[order], stable=True)]
    gaps = device.to_numpy(sum(1 * (groups[order[1:]] != groups[order[:-1]]) for groups in levels))
    components = device.to_numpy(survey.components[order])
    ends = np.append(np.flatnonzero(np.diff(components)) + 1, len(order)).tolist()

    spans, start, last_end = [], 0, 0
    for end in ends:
        if end - start > device.window // 4 and last_end > start:
            spans.append(slice(start, last_end))
            start = last_end
        was_cut = end - start > device.window
        while end - start > device.window:
            choices = gaps[start + device.window // 2 : start + device.window]
            cut = start + device.window - int(choices[::-1].argmax())
            spans.append(slice(start, cut))
            start = cut
        if was_cut or (end == len(order) and end > start):
            spans.append(slice(start, end))
            start = end
        last_end = end
    return order, spans


def _nested_groups(survey: Survey) -> Iterator[Array]:
    """Borůvka's steps: each group joins the one that its strongest link leads to."""
    device, xp = survey.device, survey.device.xp
    order = xp.argsort(-survey.links.similarities)
    sources, targets = survey.links.sources[order], survey.links.targets[order]
    groups = device.range(len(survey.floors))
    while len(sources):
        strongest = device.least_by_key(groups[sources], device.range(len(sources)), len(groups))
        strongest = strongest[strongest < len(sources)]
        groups = connect(device, groups + 0, sources[strongest], targets[strongest])
        yield groups
        between = groups[sources] != groups[targets]
        sources, targets = sources[between], targets[between]


def _bounds_outside(survey: Survey, order: Array, spans: list[slice], least: float) -> Array:
    device = survey.device
    homes = device.full(survey.floors.shape, -1, "int64")
    starts = device.array([span.start for span in spans], "int64")
    homes[order] = device.xp.searchsorted(starts, device.range(len(order)), side="right")
    away = survey.links.subset(homes[survey.links.sources] != homes[survey.links.targets])
    similarities = device.array(away.similarities, "float64")
    closest = -device.least_by_key(away.sources, -similarities, len(homes))
    bounds = device.xp.maximum(device.array(survey.floors, "float64"), closest)
    return device.xp.where(bounds > survey.reach, bounds + survey.error, least - TIE / 4)


def _batches(device: Device, order: Array, spans: list[slice]) -> Iterator[Array]:
    """Windows of like size, padded to the same."""
    spans = sorted(spans, key=lambda span: span.start - span.stop)
    done = 0
    while done < len(spans):
        width = spans[done].stop - spans[done].start
        batch = spans[done : done + max(1, device.batch // (width * max(width, device.window)))]
        starts, stops = device.array([(span.start, span.stop) for span in batch]).T
        positions = starts[:, None] + device.range(width)
        yield device.xp.where(positions < stops[:, None], order[positions % len(order)], PADDING)
        done += len(batch)
