"""The array library that does the work: NumPy, or torch on any of its devices."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from fuselabel.selection.vectors import blocks

Array: TypeAlias = Any


@dataclass(frozen=True)
class Device:
    """The clustering calls only what both libraries spell alike, and the methods below."""

    xp: Any = np
    name: str = "cpu"
    precisions: tuple[str, ...] = ("float32", "float64")
    """Of the large products. The next is used when one cannot tell neighbours apart."""
    tile: int = 1024
    """The side of one piece of the all-pairs product."""
    window: int = 256
    """How many clusters of a large component are merged together."""
    wide_window: int = 2048
    """The same, where shortlists make little progress."""
    batch: int = 1 << 20
    """How many similarities the windows that are merged at once may hold."""
    shortlist: int = 16

    @classmethod
    def gpu(cls, torch: Any, name: str = "cuda") -> "Device":
        # The bound on half precision's error assumes sums in float32.
        torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
        precisions = ("float16", "float32", "float64")
        return cls(
            torch, name, precisions, tile=16384, window=1024, wide_window=8192, batch=1 << 27
        )

    @staticmethod
    def gpu_bytes(vectors: Array) -> int:
        """At most: the rows, their exact and rounded means, and room for tiles and windows."""
        return int(vectors.nbytes + 16 * vectors.size + 12 * 2**30)

    def half_of_the_tiles(self, count: int) -> Iterator[tuple[slice, slice]]:
        """Outwards from the diagonal, so that neighbours in time are met first."""
        sides = list(blocks(count, self.tile))
        for offset in range(len(sides)):
            yield from zip(sides, sides[offset:], strict=False)

    def array(self, values: Array, dtype: str | None = None) -> Array:
        return self.xp.asarray(values, dtype=dtype and getattr(self.xp, dtype), device=self.name)

    def full(self, shape: tuple[int, ...], value: float, dtype: str) -> Array:
        return self.xp.full(shape, value, dtype=getattr(self.xp, dtype), device=self.name)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        return self.xp.empty(shape, dtype=getattr(self.xp, dtype), device=self.name)

    def range(self, count: int) -> Array:
        return self.xp.arange(count, device=self.name)

    def true_at(self, mask: Array) -> Array:
        """Positions in the flattened mask."""
        return self.xp.where(mask.reshape(-1))[0]

    def true_cells(self, mask: Array) -> tuple[Array, Array]:
        """Rows and columns. NumPy's own search in two dimensions is many times slower."""
        positions = self.true_at(mask)
        return positions // mask.shape[1], positions % mask.shape[1]

    def kth_largest(self, rows: Array, k: int) -> Array:
        if self.xp is np:
            return np.partition(np.ascontiguousarray(rows), -k, axis=1)[:, -k]
        return rows.topk(k, dim=1).values[:, -1]

    def least_by_key(self, keys: Array, values: Array, count: int) -> Array:
        """For each key below `count`, the least of its values, or else 2**62."""
        least = self.xp.full((count,), 2**62, dtype=values.dtype, device=self.name)
        if self.xp is np:
            np.minimum.at(least, keys, values)
            return least
        return least.scatter_reduce_(0, keys, values, "amin")

    def to_numpy(self, values: Array) -> Array:
        return values if self.xp is np else values.cpu().numpy()


CPU = Device()
