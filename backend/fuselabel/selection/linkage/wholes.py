"""Components that provably end as one cluster, in whatever order they would merge."""

from fuselabel.selection.linkage.clusters import TIE, Clusters
from fuselabel.selection.linkage.device import Array
from fuselabel.selection.vectors import blocks


def merge_if_whole(clusters: Clusters, ids: Array) -> bool:
    """Make one cluster of these, which nothing else can join, if no cut of them would hold.

    If they ended as several, the smallest would be less similar to the rest than the threshold.
    But across any cut, the mean similarity is at least the lowest similarity to the centre, less
    the variance along the first principal axis.
    """
    xp, parts = clusters.device.xp, [ids[b] for b in blocks(len(ids), clusters.device.tile)]
    total = clusters.sizes[ids].sum()
    centre = sum(clusters.sizes[part] @ clusters.means(part) for part in parts) / total
    room, variance = 2.0, 0.0
    for part in parts:
        means = clusters.means(part)
        room = min(room, float((means @ centre).min()) - clusters.least - TIE / 2)
        if room < 0:
            return False
        variance += float(clusters.sizes[part] @ ((means - centre) ** 2).sum(axis=1) / total)
    if variance > room:
        # For so few, merging is cheaper than finding the axis.
        if len(ids) < clusters.dimensions:
            return False
        offsets = (
            (clusters.means(part) - centre) * xp.sqrt(clusters.sizes[part] / total)[:, None]
            for part in parts
        )
        if float(xp.linalg.eigvalsh(sum(rows.T @ rows for rows in offsets))[-1]) > room:
            return False
    clusters.parents[ids] = int(ids[0])
    return True
