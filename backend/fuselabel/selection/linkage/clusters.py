"""The clusters so far. Each goes by the number of one of its rows."""

import numpy as np

from fuselabel.selection.linkage.device import Array, Device
from fuselabel.selection.vectors import Indices, Vectors, blocks, lengths

TIE = 1e-12
"""Similarities this close are equal: float64's rounding stays well below it."""


def roots(parents: Array) -> Array:
    """The end of each element's chain of parents."""
    while True:
        grandparents = parents[parents]
        if (grandparents == parents).all():
            return parents
        parents = grandparents


def connect(device: Device, labels: Array, left: Array, right: Array) -> Array:
    """Join the pairs' components. A component's label is its lowest element."""
    while True:
        left, right = labels[left], labels[right]
        apart = left != right
        left, right = left[apart], right[apart]
        if not len(left):
            return labels
        labels[device.xp.maximum(left, right)] = device.xp.minimum(left, right)
        labels = roots(labels)


class Clusters:
    def __init__(self, vectors: Vectors, threshold: float, device: Device) -> None:
        count, self.dimensions = vectors.shape
        self.device = device
        self.least = 1 - threshold - TIE
        """The least similarity at which clusters merge."""
        self._scales = device.array(1 / lengths(vectors))
        self._vectors = device.array(vectors)
        self.parents = device.range(count)
        self.sizes = device.full((count,), 1, "float64")
        # Memory is touched only as slots are used, and finished clusters use none.
        self._slots = device.full((count,), -1, "int64")
        self._means = device.empty((count, self.dimensions), "float64")
        self._slots_used = 0

    def means(self, ids: Array) -> Array:
        means = self.device.array(self._vectors[ids], "float64")
        means *= self._scales[ids][:, None]
        slots = self._slots[ids]
        merged = self.device.true_at(slots >= 0)
        means[merged] = self._means[slots[merged]]
        return means

    def rounded_means(self, ids: Array, precision: str) -> Array:
        means = self.device.empty((len(ids), self.dimensions), precision)
        for block in blocks(len(ids), self.device.tile):
            means[block] = self.means(ids[block])
        return means

    def error(self, precision: str) -> float:
        """How far off a product of rounded means can be: by both inputs, the sum and the result."""
        if precision == "float64":
            return 0.0
        return float(2 * np.finfo(precision).eps + self.dimensions * 2.0**-24)

    def store(self, ids: Array, means: Array, sizes: Array) -> None:
        lacking = ids[self._slots[ids] < 0]
        self._slots[lacking] = self._slots_used + self.device.range(len(lacking))
        self._slots_used += len(lacking)
        self._means[self._slots[ids]] = means
        self.sizes[ids] = sizes

    def labels(self) -> Indices:
        ids = self.device.to_numpy(roots(self.parents))
        _, first_rows, inverse = np.unique(ids, return_index=True, return_inverse=True)
        return np.unique(first_rows[inverse], return_inverse=True)[1]
