"""An object seen from above: which places belong to it, its heading, and where its sides are.

Places are offsets from a seed on the object. Costs are negative log-likelihoods, roughly.
"""

import math

import numpy as np
from scipy.ndimage import gaussian_filter1d

from fuselabel.geometry import Floats, Ints
from fuselabel.geometry.arrays import kernel

TURNS = np.radians(np.arange(-45.0, 45.0))
SURFACE_METRES = 0.06
# Most things stand parallel to the vehicle that carries the sensor, which settles near-ties.
PARALLEL_BONUS = 0.4
PARALLEL_RADIANS = 0.12

STEPS_PER_SIZE = 60
LONGEST = 1.6
"""No side is fitted at more than this many times the class's."""
SIZE_SPREAD = 0.09
# Per share of the points that is left out, and per share of the footprint that rays have crossed.
OUTSIDE_COST = 40.0
EMPTY_COST = 40.0
# In metres: how well the points on a side place it, and how far rays cut into round corners.
NEAR_SPREAD = 0.12
ROUNDING = 0.12


@kernel
def grow(places: Floats, longest_link: float) -> tuple[Ints, Floats]:
    """Join places to the seed, the nearest first, as Prim's algorithm does.

    Returns them in that order, each with the longest link that was needed to reach it. So the
    cluster at any link length is a prefix.
    """
    order, links = np.arange(len(places)), np.empty(len(places))
    xs, ys, gaps = places[:, 0].copy(), places[:, 1].copy(), np.full(len(places), np.inf)
    x = y = link = 0.0
    for count in range(len(places)):
        for other in range(count, len(places)):
            gaps[other] = min(gaps[other], (xs[other] - x) ** 2 + (ys[other] - y) ** 2)
        nearest = count
        for other in range(count, len(places)):
            if gaps[other] < gaps[nearest]:
                nearest = other
        link = max(link, math.sqrt(gaps[nearest]))
        if count and link > longest_link:
            return order[:count], links[:count]
        x, y, links[count] = xs[nearest], ys[nearest], link
        xs[nearest], ys[nearest], gaps[nearest] = xs[count], ys[count], gaps[count]
        order[nearest], order[count] = order[count], order[nearest]
    return order, links


def find_heading(places: Floats, weights: Floats) -> tuple[float, float]:
    """The turn of the object's sides, within 45° of x, and the share of it that lies on them."""
    shares = _straightness(places, weights)
    bonus = PARALLEL_BONUS / math.sqrt(len(places)) * np.exp(-((TURNS / PARALLEL_RADIANS) ** 2) / 2)
    best = (gaussian_filter1d(shares, 2, mode="wrap") + bonus).argmax()
    return float(TURNS[best]), float(shares[best])


@kernel
def _straightness(places: Floats, weights: Floats) -> Floats:
    """For each of `TURNS`, the share of the weight that lies along two crossing lines.

    Lines through the places, unlike the sides of their bounding box, ignore a mirror or a twig.
    """
    reach = 0.0
    for place in range(len(places)):
        reach = max(reach, math.hypot(places[place, 0], places[place, 1]))
    step = max(SURFACE_METRES / 2, reach / 200)
    middle = int(reach / step) + 5
    near, shares = np.empty((2, len(places))), np.zeros(len(TURNS))
    for index, turn in enumerate(TURNS):
        for axis in range(2):
            cos, sin = math.cos(turn + axis * math.pi / 2), math.sin(turn + axis * math.pi / 2)
            bins = np.zeros(2 * middle + 1)
            for place in range(len(places)):
                at = (places[place, 0] * cos + places[place, 1] * sin) / step + middle
                near[axis, place] = at
                bins[round(at)] += weights[place]
            most, line = -1.0, 0.0
            for at in range(2, len(bins) - 2):
                inner, outer = bins[at - 1] + bins[at + 1], bins[at - 2] + bins[at + 2]
                if bins[at] + 0.8 * inner + 0.5 * outer > most:
                    most, line = bins[at] + 0.8 * inner + 0.5 * outer, at
            for place in range(len(places)):
                near[axis, place] = abs(near[axis, place] - line)
        for place in range(len(places)):
            shares[index] += weights[place] / (1 + (min(near[0, place], near[1, place]) / 2) ** 2)
    shares /= weights.sum()
    return shares


@kernel
def surprise(deviations: float, freedom: float) -> float:
    """Student's t: a large deviation costs much, but other evidence can pay for it."""
    return (freedom + 1) / 2 * math.log1p(deviations**2 / freedom)


@kernel
def find_span(
    seen: Floats,
    weights: Floats,
    empty: Floats,
    empty_share: float,
    size: float,
    sensor: float,
    hidden: float,
    slack: float,
) -> tuple[float, float, float]:
    """Along one axis, the object's two ends and their cost.

    The span should hold the `seen` coordinates and none of the `empty` ones, each of which is
    `empty_share` of the class's footprint. It should be near `size` long, and an end that faces
    the `sensor` should lie `slack` before the points. The share `hidden` may lie behind them.
    """
    step, steps = size / STEPS_PER_SIZE, int(LONGEST * STEPS_PER_SIZE)
    total, spread = weights.sum(), SIZE_SPREAD * size + 0.03
    costs = np.zeros((2, steps))
    for end in range(2):
        sign = 2 * end - 1
        held, crossed = np.zeros(steps + 1), np.zeros(steps + 1)
        for place in range(len(seen)):
            held[min(max(math.ceil(sign * seen[place] / step), 0), steps)] += weights[place] / total
        for at in empty:
            if sign * at >= 0:
                crossed[min(int((sign * at + ROUNDING) / step), steps)] += empty_share
        outside, inside_empty, last_seen = 1.0, 0.0, 0.0
        for at in range(steps):
            outside, inside_empty = outside - held[at], inside_empty + crossed[at]
            last_seen = at * step if held[at] else last_seen
            unseen = at * step - last_seen
            if sign * sensor > last_seen:
                pull = surprise((unseen - slack) / NEAR_SPREAD, 3.0)
            else:
                pull = (unseen / (hidden * size)) ** 2 / 2
            # One cut through a row of things is needed anyway, wherever it falls.
            cut = OUTSIDE_COST * outside / (1 + 4 * outside)
            costs[end, at] = cut + EMPTY_COST * inside_empty + pull
    best, best_low, best_high = np.inf, 0, 0
    for length in range(STEPS_PER_SIZE // 3, steps):
        unusual = surprise((length * step - size) / spread, 8.0)
        for low in range(length + 1):
            if costs[0, low] + costs[1, length - low] + unusual < best:
                best = costs[0, low] + costs[1, length - low] + unusual
                best_low, best_high = low, length - low
    return -best_low * step, best_high * step, best
