"""The map's images as parallel arrays, stored as the browser reads them."""

import gzip
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

# Little-endian columns, one after another, the widest first so that each is aligned.
COLUMNS = {
    "frame_ids": "<f8",
    "x": "<f4",
    "y": "<f4",
    "clusters": "<i4",
    "duplicates": "<i4",
    "cameras": "u1",
}
BYTES_PER_POINT = sum(np.dtype(kind).itemsize for kind in COLUMNS.values())


@dataclass(frozen=True, eq=False)
class Points:
    """By frame id and camera. Groups are numbered by size, the largest first."""

    frame_ids: NDArray[np.number]
    x: NDArray[np.floating]
    y: NDArray[np.floating]
    clusters: NDArray[np.integer]
    duplicates: NDArray[np.integer]
    """-1 for an image that has no near-duplicate."""
    cameras: NDArray[np.integer]

    def pack(self) -> bytes:
        columns = (getattr(self, name).astype(kind).tobytes() for name, kind in COLUMNS.items())
        return gzip.compress(b"".join(columns), compresslevel=5)

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        content = gzip.decompress(packed)
        count, start, columns = len(content) // BYTES_PER_POINT, 0, {}
        for name, kind in COLUMNS.items():
            columns[name] = np.frombuffer(content, kind, count, start)
            start += columns[name].nbytes
        return cls(**columns)
