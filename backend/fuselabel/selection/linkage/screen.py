"""Short vectors whose products bound the similarities from above, and so rule out most pairs.

Each holds a mean's coordinates along the first axes of an orthonormal basis, then the length of
what those leave out. The parts left out can add no more than the product of their lengths.
"""

import numpy as np

from fuselabel.selection.linkage.clusters import Clusters
from fuselabel.selection.linkage.device import Array
from fuselabel.selection.vectors import SAMPLE, blocks, sample_rows

RECHECK_COST = 50
"""What a pair costs when it is multiplied by itself, in pairs of a tile."""


def make_screen(clusters: Clusters, ids: Array) -> Array | None:
    """None where it would save little, as when most pairs are near the threshold."""
    device, dimensions = clusters.device, clusters.dimensions
    positions = sample_rows(len(ids), 3 * SAMPLE)
    sample = device.to_numpy(clusters.means(ids[device.array(positions)]))
    trial, training = sample[::3], np.delete(sample, np.s_[::3], axis=0)
    # Any basis is correct. These first axes are roughly those of widest spread.
    axes = np.random.default_rng(0).standard_normal((dimensions, min(dimensions // 2, SAMPLE)))
    axes = np.linalg.qr(training.T @ (training @ axes))[0]

    screened = positions[::3, None] // device.tile < positions[::3] // device.tile

    def cost(count: int) -> float:
        short = _shorten(np, trial, axes[:, :count])
        passing = (short @ short.T >= clusters.least)[screened]
        return float(count / dimensions + RECHECK_COST * passing.mean())

    costs = {count: cost(count) for count in range(31, axes.shape[1], 32)}
    if not costs or min(costs.values()) > 0.7:
        return None
    kept = device.array(np.ascontiguousarray(axes[:, : min(costs, key=costs.__getitem__)]))
    screen = device.empty((len(ids), kept.shape[1] + 1), "float32")
    for block in blocks(len(ids), device.tile):
        screen[block] = _shorten(device.xp, clusters.means(ids[block]), kept)
    return screen


def _shorten(xp: Array, means: Array, axes: Array) -> Array:
    heads = means @ axes
    rest = xp.linalg.vecdot(means, means) - xp.linalg.vecdot(heads, heads)
    return xp.concatenate([heads, abs(rest)[:, None] ** 0.5], axis=1)
