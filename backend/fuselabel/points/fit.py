"""A cuboid of one class fitted to the object at a seed, and completed where no ray reached.

The object is grown from the seed at several link lengths. Each cluster gets a heading and then
its four sides, and the cuboid that explains its surroundings at the least cost wins.
"""

import math
from typing import NamedTuple

import numpy as np

from fuselabel.geometry import Floats, Ints
from fuselabel.points.outline import find_heading, find_span, grow, surprise
from fuselabel.points.patch import Cloud, Patch, patch_around, reach_of
from fuselabel.points.sight import Sight
from fuselabel.points.sizes import Size

LINKS = np.array([1.0, 0.65, 0.42, 0.27])
"""As shares of the longest link, which grows with the class."""
# An object's own shadows part its points along the line of sight, so gaps there count less.
DEPTH_SQUASH = 0.5
TOWERING = 1.3
BODY = np.array([0.22, 0.52])
"""The heights, as shares of the class's, at which no ray passes: above wheels, below windows."""
# People and bicycles do not fill their cuboids: rays pass, and the points lie well inside.
SLENDER_METRES = 1.0
SLENDER_SOLIDITY, SLENDER_SLACK = 0.1, 0.16
SOLID_SLACK = 0.06
LOWEST_FIGURE = 1.1
FIGURE_CROSSED = 0.5
RING_METRES = 0.35
RING_COST = 10.0
POINTS_GAIN = 2.0
TALLER_SPREAD, LOWER_SPREAD = 0.08, 0.12


class Fit(NamedTuple):
    box: Floats
    misfit: float
    """What speaks against a whole object of this class standing here."""
    points: int
    straight: float
    """The share of the object that lies along two straight sides."""
    held: Ints
    """The columns of the patch that are inside."""
    too_solid: float = 0.0
    """From 0 to 1, for a figure on legs or wheels: how far it stops rays as a pillar would."""

    @property
    def cost(self) -> float:
        return self.misfit - POINTS_GAIN * math.log(self.points)


class Evidence(NamedTuple):
    """Positions are offsets from the seed."""

    patch: Patch
    empty: Floats
    sensor: Floats
    size: Size


def fit_object(cloud: Cloud, sight: Sight, seed: Floats, size: Size) -> Fit | None:
    """None if nothing stands at the seed, below the height that such an object could have."""
    patch, sensor = patch_around(cloud, seed, size), sight.sensor[:2] - seed[:2]
    link = 0.25 + 0.2 * max(size[:2])
    if patch is None or np.hypot(*patch.places.T).min() > link:
        return None
    clusters = _clusters(patch, sensor, link, size)
    low, high = seed[2] + np.median(patch.grounds[clusters[0]]) + size[2] * BODY
    empty = sight.empty_places(seed, reach_of(size), patch.column, low, high)
    evidence = Evidence(patch, empty, sensor, size)
    best = min((_fit_cluster(evidence, members) for members in clusters), key=lambda fit: fit.cost)
    # A first cuboid gathers the object's loose parts and sheds what only touched it.
    if not any(np.array_equal(best.held, np.sort(members)) for members in clusters):
        best = min(best, _fit_cluster(evidence, best.held), key=lambda fit: fit.cost)
    if min(size[:2]) < SLENDER_METRES and size[2] > LOWEST_FIGURE:
        best = best._replace(too_solid=max(1 - _crossed(evidence, best.box) / FIGURE_CROSSED, 0))
    best.box[:3] += seed
    return best


def axes_at(yaw: float) -> Floats:
    """Rows: the directions of length and of width."""
    return np.array([[math.cos(yaw), math.sin(yaw)], [-math.sin(yaw), math.cos(yaw)]])


def _clusters(patch: Patch, sensor: Floats, link: float, size: Size) -> list[Ints]:
    """The sets of columns that the object may consist of, the tightest first."""
    squashed = patch.places @ axes_at(math.atan2(sensor[1], sensor[0])).T * (DEPTH_SQUASH, 1)
    order, links = grow(squashed, link)
    counts = np.unique(links.searchsorted(link * LINKS, "right").clip(1))
    clusters = [order[:count] for count in counts]
    # No link is short enough to part an object from the wall or the trunk that it touches.
    towering = patch.tops[order] > TOWERING * size[2]
    if towering.any() and not towering[0]:
        lower = order[~towering]
        clusters.append(lower[grow(squashed[lower], link * LINKS[2])[0]])
    return clusters


def _fit_cluster(evidence: Evidence, members: Ints) -> Fit:
    patch = evidence.patch
    turn, straight = find_heading(patch.places[members], np.sqrt(patch.counts[members]))
    yaws = (turn, turn - math.copysign(math.pi / 2, turn))
    return min((_fit_at(evidence, members, y, straight) for y in yaws), key=lambda fit: fit.cost)


def _fit_at(evidence: Evidence, members: Ints, yaw: float, straight: float) -> Fit:
    patch, axes = evidence.patch, axes_at(yaw)
    spans, misfit = _find_sides(evidence, members, axes)
    centre, sides = spans.sum(axis=1) / 2, spans[:, 1] - spans[:, 0]
    beyond = (np.abs(axes @ patch.places.T - centre[:, None]) - sides[:, None] / 2).max(axis=0)
    held = np.flatnonzero(beyond <= max(patch.column / 2, beyond.min()))
    points = int(patch.counts[held].sum())
    # Points just outside the cuboid say that it was cut from something larger.
    weights = np.sqrt(patch.counts)
    ring = max(1 - weights[held].sum() / max(weights[beyond < RING_METRES].sum(), 1), 0)
    height, unusual = _find_height(evidence, patch.tops[held])
    z = np.sort(patch.grounds[held])[len(held) // 2] + height / 2
    box = np.array([*(centre @ axes), z, *sides, height, yaw])
    return Fit(box, misfit + unusual + RING_COST * ring, points, straight, held)


def _find_sides(evidence: Evidence, members: Ints, axes: Floats) -> tuple[Floats, float]:
    """Both ends along both axes, and their cost. Each axis is solved with the other held still."""
    patch, size = evidence.patch, evidence.size
    seen, empty = axes @ patch.places[members].T, axes @ evidence.empty.T
    weights, sensor = np.sqrt(patch.counts[members]), axes @ evidence.sensor
    # The more squarely a side faces the sensor, the more of it should show.
    hidden = 0.4 + 0.5 * sensor**2 / (sensor @ sensor + 1e-9)
    spans = np.array([[max(seen[0].min(), -size[0]), min(seen[0].max(), size[0])], [0, 0]])
    slender = min(size[:2]) < SLENDER_METRES
    solidity, slack = (SLENDER_SOLIDITY, SLENDER_SLACK) if slender else (1.0, SOLID_SLACK)
    costs, share = [0.0, 0.0], solidity * patch.column**2 / (size[0] * size[1])
    for axis in (1, 0, 1):
        low, high = spans[1 - axis]
        within = empty[axis][np.abs(empty[1 - axis] - (low + high) / 2) < 0.35 * (high - low)]
        spans[axis, 0], spans[axis, 1], costs[axis] = find_span(
            seen[axis], weights, within, share, size[axis], sensor[axis], hidden[axis], slack
        )
    return spans, sum(costs)


def _crossed(evidence: Evidence, box: Floats) -> float:
    """The share of the footprint that rays pass through."""
    inside = (np.abs((evidence.empty - box[:2]) @ axes_at(box[6]).T) < box[3:5] / 2).all(axis=1)
    return float(inside.sum() * evidence.patch.column**2 / (box[3] * box[4]))


def _find_height(evidence: Evidence, tops: Floats) -> tuple[float, float]:
    """The height and its cost. The roof may lie between two beams, or be hidden altogether."""
    usual = evidence.size[2]
    top = float(np.sort(tops)[-1 - len(tops) // 30])
    if top > usual:
        return top, surprise((top / usual - 1) / TALLER_SPREAD, 8.0)
    between_beams = 0.05 + 0.006 * math.hypot(*evidence.sensor)
    short = max(usual - top - between_beams, 0)
    height = usual - short / 2 if short < usual / 5 else usual
    return height, surprise(short / usual / LOWER_SPREAD, 8.0)
