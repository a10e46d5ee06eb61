"""Components in which shortlists fail, such as a round blob, where all have the same nearest."""

from math import inf

from fuselabel.selection.linkage.clusters import Clusters, roots
from fuselabel.selection.linkage.device import Array, Device
from fuselabel.selection.linkage.wholes import merge_if_whole
from fuselabel.selection.linkage.windows import merge_windows
from fuselabel.selection.vectors import blocks


def untangle(clusters: Clusters, ids: Array, precisions: tuple[str, ...]) -> None:
    """Finish a component, taking as each window the clusters that seem closest to merging."""
    device, xp = clusters.device, clusters.device.xp
    total, width = len(clusters.sizes), device.wide_window
    # By id: a bound on the similarity to the nearest, and the likeliest nearest.
    best, partners = device.full((total,), inf, "float64"), device.range(total)
    remains = device.full((total,), False, "bool")
    remains[ids] = True
    positions = device.full((total,), 0, "int64")
    listed: Array = None
    means: Array = None
    fruitless = 0
    while len(ids) > width:
        if listed is None or len(ids) < 0.9 * len(listed):
            if merge_if_whole(clusters, ids):
                return
            means = None
            listed, means = ids, clusters.rounded_means(ids, precisions[0])
            positions[listed] = device.range(len(listed))
        keenest = ids[xp.argsort(-best[ids], stable=True)[:width]]
        wanted = xp.stack([keenest, roots(clusters.parents)[partners[keenest]]], 1).reshape(-1)
        wanted = wanted[remains[wanted]]
        turns = device.least_by_key(wanted, device.range(len(wanted)), total)
        window = wanted[turns[wanted] == device.range(len(wanted))][:width]

        remains[window] = False
        closest, nearest = _nearest(device, means[positions[window]], means, remains[listed])
        error = clusters.error(precisions[0])
        partners[window] = listed[nearest]
        left = merge_windows(clusters, window[None], (closest + error)[None])
        remains[left.ids] = True
        best[left.ids] = xp.maximum(left.inside, left.outside)
        partners[left.ids] = xp.where(
            left.inside >= left.outside, left.partners, partners[left.ids]
        )
        means[positions[left.ids]] = clusters.rounded_means(left.ids, precisions[0])
        ids = ids[remains[ids]]

        fruitless = fruitless + 1 if len(left.ids) == len(window) else 0
        blurred = int((abs(left.outside - error - left.inside) < error).sum())
        if len(precisions) > 1 and (2 * blurred > width or fruitless * width > 3 * len(ids)):
            precisions, listed, fruitless = precisions[1:], None, 0
    while len(ids):
        ids = merge_windows(clusters, ids[None], device.full((1, len(ids)), -inf, "float64")).ids


def _nearest(device: Device, queries: Array, means: Array, eligible: Array) -> tuple[Array, Array]:
    best = device.full((len(queries),), -inf, "float64")
    nearest, numbers = device.full((len(queries),), 0, "int64"), device.range(len(queries))
    penalties = device.xp.zeros_like(means[:, 0])
    penalties[~eligible] = -inf
    for block in blocks(len(means), device.tile):
        tile = queries @ means[block].T
        tile += penalties[block]
        columns = tile.argmax(axis=1)
        found = device.array(tile[numbers, columns], "float64")
        nearest = device.xp.where(found > best, block.start + columns, nearest)
        best = device.xp.maximum(best, found)
    return best, nearest
