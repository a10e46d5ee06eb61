"""Proposals with no model: remove the ground, cluster, and fit each class to each cluster."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from fuselabel.fusion import Detections
from fuselabel.geometry import CUBOID, Floats, Ints
from fuselabel.geometry.overlap import overlapping_pairs
from fuselabel.points.cells import cells_around, number_cells
from fuselabel.points.fit import Fit, fit_object
from fuselabel.points.ground import GROUND_METRES, heights_above_ground
from fuselabel.points.patch import TALLEST, Cloud, reach_of
from fuselabel.points.sight import Sight
from fuselabel.points.sizes import CAR, CYCLIST, PEDESTRIAN, TRUCK, Size

CLASSES = ("car", "truck", "pedestrian", "cyclist")
SIZES = (CAR, TRUCK, PEDESTRIAN, CYCLIST)
PRIORS = (0.0, -1.5, 0.0, -1.0)
"""Log-odds against a car: fewer of the clusters that have another class's size are objects."""
FEWEST_POINTS = 8
# The vehicle that carries the sensor shows in many scans.
OWN_VEHICLE_METRES = 2.0
LOWEST_SCORE = 0.02
SAME_OBJECT_IOU = 0.02


def detect(xyz: Floats) -> Detections:
    """Labels index `CLASSES`; a score estimates the chance that the cuboid shows such an object."""
    xyz = np.require(xyz, np.float64, ["C", "W"])
    enough = len(xyz) >= FEWEST_POINTS
    fits = list(_fits(Cloud(xyz, heights_above_ground(xyz)))) if enough else []
    boxes = np.reshape([box for box, _, _ in fits], (-1, CUBOID))
    labels = np.array([label for _, label, _ in fits], np.int64)
    scores = expit([logit for _, _, logit in fits])
    kept = _best_of_each_object(boxes, scores)
    return Detections(boxes[kept], labels[kept], scores[kept])


def _logit(fit: Fit, size: Size, cloud: Cloud, sight: Sight) -> float:
    """More points make a good fit surer. Trunks and posts go on upwards, and walls are flat."""
    length, width, height = fit.box[3:6]
    overhead = len(cloud.near(fit.box[:3].copy(), length / 2 + 0.2, height + 0.1, height + 1.0))
    roof = fit.box[:3] + np.array([0, 0, height / 2])
    taller = 2.0 if height > 1.1 * size[2] and not sight.sees_above(roof) else 0.0
    wall = length > 2 * width > 2 and fit.straight > 0.7
    doubt = (
        0.65 * fit.misfit + min(20 * overhead / fit.points + taller, 3) + wall + 2.5 * fit.too_solid
    )
    return math.log(min(fit.points, 300)) - 2.4 - doubt


def _fits(cloud: Cloud) -> Iterator[tuple[Floats, int, float]]:
    sight = Sight.of(*cloud)
    rows = np.flatnonzero(cloud.heights > GROUND_METRES)
    # Sorted by x, the points around a seed are found without reading the whole scan.
    raised = cloud.take(rows[cloud.xyz[rows, 0].argsort()])
    xs = raised.xyz[:, 0].copy()
    for label, size in enumerate(SIZES):
        for seed in _seeds(raised, size):
            start, stop = xs.searchsorted([seed[0] - reach_of(size), seed[0] + reach_of(size)])
            slab = Cloud(raised.xyz[start:stop], raised.heights[start:stop])
            fit = fit_object(slab, sight, seed, size)
            if fit and math.dist(fit.box[:2], sight.sensor[:2]) > OWN_VEHICLE_METRES:
                yield fit.box, label, PRIORS[label] + _logit(fit, size, slab, sight)


def _seeds(cloud: Cloud, size: Size) -> Floats:
    """A point in each cluster that could be an object of this size, or the visible part of one."""
    xyz, heights = cloud.take(np.flatnonzero(cloud.heights <= TALLEST * size[2]))
    if not len(xyz):
        return xyz
    longest = max(size[:2])
    clusters = _clusters(xyz, 0.15 + 0.04 * longest)
    order, counts = clusters.argsort(kind="stable"), np.bincount(clusters)
    starts, values = counts.cumsum() - counts, np.column_stack([xyz[:, :2], heights])[order]
    low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    extent = np.hypot(*(high - low)[:, :2].T)
    likely = (counts >= FEWEST_POINTS) & (extent > min(size[:2]) / 4) & (extent < 2 * longest)
    likely &= (high[:, 2] > 0.4 * size[2]) & (low[:, 2] < 0.7 * size[2])
    likely &= high[:, 2] < 0.93 * TALLEST * size[2]
    seeds: Floats = xyz[order[(starts + counts // 2)[likely]]]
    return seeds


def _clusters(xyz: Floats, side: float) -> Ints:
    """Number the groups of columns that touch."""
    cell_of_point, cells = number_cells(xyz, side)
    around = cells_around(cells)
    rows, places = np.nonzero(around >= 0)
    graph = coo_array((np.ones(len(rows)), (rows, around[rows, places])), (len(cells), len(cells)))
    return connected_components(graph, directed=False)[1].astype(np.int64)[cell_of_point]


def _best_of_each_object(boxes: Floats, scores: Floats) -> Ints:
    """Objects do not overlap, so of cuboids that do, only the best is kept."""
    starts, others, overlaps = overlapping_pairs(boxes, boxes)
    free, kept = scores >= LOWEST_SCORE, []
    for row in (-scores).argsort(kind="stable"):
        if free[row]:
            kept.append(row)
            pairs = slice(starts[row], starts[row + 1])
            free[others[pairs][overlaps[pairs] > SAME_OBJECT_IOU]] = False
    return np.array(kept, np.int64)
