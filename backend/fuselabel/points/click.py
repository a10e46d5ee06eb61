"""One click on an object becomes its cuboid."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fuselabel.geometry import Floats
from fuselabel.points.fit import Fit, axes_at, fit_object
from fuselabel.points.ground import GROUND_METRES
from fuselabel.points.outline import find_heading, grow
from fuselabel.points.patch import Cloud, patch_around, reach_of
from fuselabel.points.sight import Sight
from fuselabel.points.sizes import Size

SNAP_METRES = 1.0
MOST_POINTS = 60_000
MOST_GUESSES = 12
# For a class of unknown size: the scale of the search, its link, and the cuboid on bare ground.
SEARCH_SIZE = (4.0, 4.0, 4.0)
SEARCH_LINK = 0.4
BLANK_SIZE = (1.0, 1.0, 1.0)


class Choice(NamedTuple):
    """A class that the object may belong to."""

    size: Size
    occurrences: int = 0


def fit_click(cloud: Cloud, point: Floats, choices: Sequence[Choice]) -> tuple[Floats, int | None]:
    """The cuboid, and the index of the likeliest choice.

    With no choices the cuboid only wraps the points. With no object at the click, the commonest
    choice stands on the ground there.
    """
    likeliest = sorted(range(len(choices)), key=lambda i: -choices[i].occurrences)[:MOST_GUESSES]
    reach = max(reach_of(size) for size in [choices[i].size for i in likeliest] or [SEARCH_SIZE])
    rows = cloud.near(point, reach + SNAP_METRES)
    nearby = cloud.take(rows[:: len(rows) // MOST_POINTS + 1])
    seed = _snap(nearby, point)
    if seed is not None and choices:
        sight = Sight.of(*cloud)
        fits = [
            (_doubt(fit, choices[i]), i, fit.box)
            for i in likeliest
            if (fit := fit_object(nearby, sight, seed, choices[i].size))
        ]
        if fits:
            _, index, box = min(fits)
            return box, index
    if choices:
        return _standing_at(nearby, point, choices[likeliest[0]].size), likeliest[0]
    wrapped = None if seed is None else _wrap(nearby, seed)
    return _standing_at(nearby, point, BLANK_SIZE) if wrapped is None else wrapped, None


def _doubt(fit: Fit, choice: Choice) -> float:
    """Points earn less here than within a class, as a larger class holds more of them anyway."""
    support = 1.5 * math.log(fit.points) + 0.5 * math.log(choice.occurrences + 1)
    return fit.misfit + 2.5 * fit.too_solid - support


def _snap(cloud: Cloud, point: Floats) -> Floats | None:
    raised = cloud.xyz[cloud.near(point, SNAP_METRES, GROUND_METRES)]
    distances = np.linalg.norm(raised - point, axis=1)
    return raised[distances.argmin()] if (distances < 2 * SNAP_METRES).any() else None


def _standing_at(cloud: Cloud, point: Floats, size: Size) -> Floats:
    nearest = np.linalg.norm(cloud.xyz - point, axis=1).argsort()[:20]
    xyz, heights = cloud.take(nearest)
    ground = np.median(xyz[:, 2] - heights) if len(xyz) else point[2]
    return np.array([point[0], point[1], ground + size[2] / 2, *size, 0.0])


def _wrap(cloud: Cloud, seed: Floats) -> Floats | None:
    if (patch := patch_around(cloud, seed, SEARCH_SIZE)) is None:
        return None
    members = grow(patch.places, SEARCH_LINK)[0]
    places = patch.places[members]
    yaw = find_heading(places, np.sqrt(patch.counts[members]))[0]
    along, across = np.ptp(places @ axes_at(yaw).T, axis=0)
    yaw -= math.copysign(math.pi / 2, yaw) if across > along else 0
    turned = places @ axes_at(yaw).T
    centre = seed[:2] + (turned.min(axis=0) + turned.max(axis=0)) / 2 @ axes_at(yaw)
    height = patch.tops[members].max()
    z = seed[2] + np.median(patch.grounds[members]) + height / 2
    return np.array([*centre, z, *(np.ptp(turned, axis=0) + patch.column), height, yaw])
