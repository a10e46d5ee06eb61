"""Surveying and merging, pass after pass, until every cluster is finished."""

import numpy as np

from fuselabel.errors import InputError
from fuselabel.selection.linkage.clusters import Clusters
from fuselabel.selection.linkage.device import CPU, Array, Device
from fuselabel.selection.linkage.survey import survey
from fuselabel.selection.linkage.tangles import untangle
from fuselabel.selection.linkage.wholes import merge_if_whole
from fuselabel.selection.linkage.windows import merge_windows
from fuselabel.selection.vectors import Indices, Vectors, blocks

STALLED = 0.8
"""A component that a pass leaves more of than this is not worth another survey."""


def cluster(vectors: Vectors, threshold: float, device: Device = CPU) -> Indices:
    """Each row's cluster. Clusters are numbered from 0, in the order of their first rows."""
    if not 0 <= threshold <= 2:
        raise InputError(f"The threshold is a cosine distance, from 0 to 2; {threshold} is not")
    clusters = Clusters(vectors, threshold, device)
    ids, precisions = _merge_copies(clusters, vectors), device.precisions
    while len(ids) and not merge_if_whole(clusters, ids):
        ids, precisions = _one_pass(clusters, ids, precisions)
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


def _one_pass(
    clusters: Clusters, ids: Array, precisions: tuple[str, ...]
) -> tuple[Array, tuple[str, ...]]:
    """The clusters that remain, and the precisions that are still worth trying."""
    device, xp = clusters.device, clusters.device.xp
    lists = survey(clusters, ids, precisions[0])
    components, blurred = lists.components, lists.blurred()
    sizes = xp.bincount(components)
    waiting = sizes[components] > 1
    for component in device.true_at(sizes > device.window).tolist():
        members = components == component
        if merge_if_whole(clusters, ids[members]):
            waiting &= ~members

    while True:
        remains = device.full(clusters.sizes.shape, False, "bool")
        sizes_before = clusters.sizes[lists.ids]
        for windows, outside in lists.windows(waiting):
            remains[merge_windows(clusters, windows, outside).ids] = True
        # New windows cost little beside a survey, as long as many remain and many merge.
        left = int(remains.sum())
        if left < 16 * device.window or len(lists.ids) - left < 2 * device.window:
            break
        lists = lists.after_merging(remains[lists.ids], sizes_before)
        waiting = lists.component_sizes() > 1
    del lists

    remains = remains[ids]
    if len(precisions) > 1 and 2 * int((blurred & remains).sum()) > left:
        return ids[remains], precisions[1:]
    counts = xp.bincount(components[remains], minlength=len(sizes))
    fitting = (counts <= device.wide_window) & (2 * counts > sizes)
    stalled = (fitting | (counts > STALLED * sizes)) & (sizes > device.window)
    for component in device.true_at(stalled).tolist():
        members = remains & (components == component)
        untangle(clusters, ids[members], precisions)
        remains &= ~members
    return ids[remains], precisions
