"""Cosine distances that suit the data at hand, whichever model embedded it."""

import numpy as np

from fuselabel.selection.linkage import cluster
from fuselabel.selection.vectors import (
    SAMPLE,
    Indices,
    Vectors,
    sample_rows,
    similarities,
    unit_rows,
)

ALIKE = 0.4
NEARLY_THE_SAME = 0.05
"""Both are shares of the distance between two unrelated images."""
ROUNDING = 1e-4


def suggest_threshold(vectors: Vectors) -> float:
    """`ALIKE`, raised where most images would have no other within reach."""
    if len(vectors) < 2:
        return ROUNDING
    probes = sample_rows(len(vectors), SAMPLE // 2)
    found = similarities(vectors, vectors[probes])
    found[probes, np.arange(len(probes))] = -1
    to_nearest = 1 - float(np.median(found.max(axis=0)))
    return _rounded(max(ALIKE * _unrelated_distance(vectors), to_nearest))


def near_duplicates(vectors: Vectors, threshold: float | None = None) -> list[Indices]:
    """The rows of each group of nearly identical images, the largest group first."""
    if len(vectors) < 2:
        return []
    if threshold is None:
        threshold = _rounded(NEARLY_THE_SAME * _unrelated_distance(vectors))
    clusters = cluster(vectors, threshold)
    sizes = np.bincount(clusters)
    rows, ends = np.argsort(clusters, kind="stable"), sizes.cumsum()
    largest_first = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > 1)]
    return [rows[ends[group] - sizes[group] : ends[group]] for group in largest_first]


def _unrelated_distance(vectors: Vectors) -> float:
    """The median over pairs. Copies are left out, as a stalled camera can make most pairs such."""
    sample = unit_rows(vectors[sample_rows(len(vectors), SAMPLE)])
    distances = 1 - sample @ sample.T
    distinct = distances[distances > ROUNDING]
    return float(np.median(distinct)) if len(distinct) else 0.0


def _rounded(distance: float) -> float:
    """Short enough to be typed again, with the same result."""
    return min(float(f"{max(distance, ROUNDING):.3g}"), 2.0)
