"""Embeddings as directions: checking, normalising, comparing and shrinking them."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fuselabel.errors import InputError

# Not those of `fuselabel.geometry`, whose import of Numba would slow every `fuselabel select`.
Vectors: TypeAlias = NDArray[Any]
"""One row per image, of any real type and any length but zero."""
Singles: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]

BLOCK = 1024
SAMPLE = 512


def blocks(count: int, size: int = BLOCK) -> Iterator[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def lengths(vectors: Vectors) -> Doubles:
    """Each row's length. A row with no direction is refused, as it has no cosine distance."""
    squares = np.empty(len(vectors))
    for block in blocks(len(vectors)):
        rows = vectors[block].astype(np.float64, order="C")
        squares[block] = np.einsum("ij,ij->i", rows, rows)
    unusable = np.flatnonzero(~np.isfinite(squares) | (squares < np.finfo(np.float64).tiny))
    if len(unusable):
        row = vectors[unusable[0]]
        if not np.isfinite(row).all():
            cause = "holds NaN or infinity"
        else:
            cause = "is too long or short to measure" if row.any() else "is all zeros"
        others = f" ({len(unusable)} rows are unusable in all)" if len(unusable) > 1 else ""
        raise InputError(f"Row {unusable[0]} of the embeddings, counting from 0, {cause}{others}")
    return np.sqrt(squares)


def unit_rows(vectors: Vectors) -> Singles:
    units = np.empty(vectors.shape, np.float32)
    return np.divide(vectors, lengths(vectors)[:, None], out=units, casting="same_kind")


def similarities(vectors: Vectors, queries: Vectors) -> Singles:
    """Cosine similarities, by row and query."""
    scale, directions = 1 / lengths(vectors), unit_rows(queries).T
    found = np.empty((len(vectors), len(queries)), np.float32)
    for block in blocks(len(vectors)):
        found[block] = (vectors[block] * scale[block, None]).astype(np.float32) @ directions
    return found


def sample_rows(count: int, size: int) -> Indices:
    """The same on every call, so that what is derived from a sample can be repeated."""
    return np.sort(np.random.default_rng(0).choice(count, min(size, count), replace=False))


def principal_parts(vectors: Vectors, dimensions: int) -> Singles:
    """The unit rows, centred, along their directions of widest spread, the widest first."""
    sample = unit_rows(vectors[sample_rows(len(vectors), 16 * SAMPLE)])
    centre = sample.mean(axis=0)
    sample -= centre
    axes = np.linalg.eigh(sample.T @ sample)[1].T[::-1][:dimensions]
    parts = similarities(vectors, axes)
    parts -= axes @ centre
    return parts
