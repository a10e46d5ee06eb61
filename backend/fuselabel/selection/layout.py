"""A flat map of embeddings, on which neighbours stay together and clusters stand apart.

It draws neighbours together and pushes random pairs apart, as UMAP and LargeVis do, with the
kernel 1 / (1 + distance²).
"""

import numpy as np

from fuselabel.geometry.arrays import kernel
from fuselabel.selection.vectors import (
    Indices,
    Singles,
    Vectors,
    blocks,
    principal_parts,
    sample_rows,
)

DIMENSIONS = 64
NEIGHBOURS = 10
CELL = 256
PROBES = 6
PUSHES = 4
STEPS = 400_000_000
"""Pulls in all, which bounds the time. Small pools stop sooner, at `MOST_EPOCHS`."""
FEWEST_EPOCHS, MOST_EPOCHS = 60, 400
GRAVITY = 6
"""Shared among the points. Without it, unconnected groups drift until the map is mostly empty."""
MARGIN = 0.03


def lay_out(vectors: Vectors) -> Singles:
    """An x and a y from 0 to 1 for each row. The same rows give the same map."""
    if len(vectors) < 2:
        return np.full((len(vectors), 2), 0.5, np.float32)
    parts = principal_parts(vectors, DIMENSIONS)
    random = np.random.default_rng(0)
    points = random.normal(0, 0.01, (len(parts), 2)).astype(np.float32)
    points[:, : parts.shape[1]] += parts[:, :2] * (4 / max(parts[:, 0].std(), 1e-6))
    neighbours = _neighbours(parts, min(NEIGHBOURS, len(parts) - 1))
    epochs = int(np.clip(STEPS // neighbours.size, FEWEST_EPOCHS, MOST_EPOCHS))
    _settle(points, neighbours, epochs)
    low, high = points.min(axis=0), points.max(axis=0)
    scale = (1 - 2 * MARGIN) / max((high - low).max(), 1e-6)
    return np.asarray(0.5 + (points - (low + high) / 2) * scale, np.float32)


def _neighbours(parts: Singles, count: int) -> Indices:
    """Nearly each row's nearest, the nearest first, sought in the cells whose centres are near."""
    centres = parts[sample_rows(len(parts), max(1, len(parts) // CELL))]
    for _ in range(3):
        homes = _closest(parts, centres, 1)[0][:, 0]
        cells = _rows_by_value(homes)
        centres = np.array([parts[rows].mean(axis=0) for rows in cells])
    visits = _closest(parts, centres, PROBES)[0]
    found = np.repeat(np.arange(len(parts))[:, None], count + 1, axis=1)
    gaps = np.full(found.shape, np.inf, np.float32)
    for slots in _rows_by_value(visits.ravel()):
        visitors, members = slots // visits.shape[1], cells[visits.flat[slots[0]]]
        closest, distances = _closest(parts[visitors], parts[members], count + 1)
        candidates = np.hstack([found[visitors], members[closest]])
        distances = np.hstack([gaps[visitors], distances])
        best = np.argsort(distances, axis=1)[:, : count + 1]
        found[visitors] = np.take_along_axis(candidates, best, axis=1)
        gaps[visitors] = np.take_along_axis(distances, best, axis=1)
    return np.ascontiguousarray(found[:, 1:])


def _rows_by_value(values: Indices) -> list[Indices]:
    order = np.argsort(values, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(values[order])) + 1)


def _closest(rows: Singles, targets: Singles, count: int) -> tuple[Indices, Singles]:
    """In no order. Distances are comparable within a row only."""
    count = min(count, len(targets))
    halves = np.einsum("ij,ij->i", targets, targets) / 2
    found = np.empty((len(rows), count), np.int64)
    gaps = np.empty(found.shape, np.float32)
    for block in blocks(len(rows)):
        distances = halves - rows[block] @ targets.T
        found[block] = np.argpartition(distances, count - 1, axis=1)[:, :count]
        gaps[block] = np.take_along_axis(distances, found[block], axis=1)
    return found, gaps


@kernel
def _settle(points: Singles, neighbours: Indices, epochs: int) -> None:
    count, state = len(points), 1
    for epoch in range(epochs):
        rate = 1 - epoch / epochs
        shrink = 1 - rate * GRAVITY / (count + 100)
        for row in range(count):
            x, y = points[row, 0] * shrink, points[row, 1] * shrink
            for rank in range(neighbours.shape[1]):
                # Nearer neighbours pull in more of the epochs.
                if (epoch + row) % (1 + rank // 2):
                    continue
                other = neighbours[row, rank]
                dx, dy = points[other, 0] - x, points[other, 1] - y
                pull = rate * min(2 / (1 + dx * dx + dy * dy), 1.0)
                x, y = x + pull * dx, y + pull * dy
                points[other, 0] -= pull * dx
                points[other, 1] -= pull * dy
                push_x = push_y = 0.0
                for _ in range(PUSHES):
                    state = (state * 1664525 + 1013904223) & 0xFFFFFFFF
                    other = (state * count) >> 32
                    dx, dy = x - points[other, 0], y - points[other, 1]
                    square = dx * dx + dy * dy
                    push = 2 / ((0.05 + square) * (1 + square))
                    push_x, push_y = push_x + push * dx, push_y + push * dy
                x, y = x + rate * push_x, y + rate * push_y
            points[row, 0], points[row, 1] = x, y
