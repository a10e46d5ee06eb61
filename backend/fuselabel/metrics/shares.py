"""A share of boxes and its interval, allowing for the likeness of one frame's boxes."""

import math
from statistics import NormalDist
from typing import NamedTuple

SPREAD = NormalDist().inv_cdf(0.975)


class Sample(NamedTuple):
    """Sums over frames."""

    frames: int = 0
    boxes: int = 0
    hits: int = 0
    boxes_squared: int = 0
    hits_squared: int = 0
    products: int = 0

    @classmethod
    def of_frame(cls, boxes: int, hits: int) -> "Sample":
        return cls(1, boxes, hits, boxes * boxes, hits * hits, boxes * hits)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    """The ends of a 95% interval."""


def estimate(sample: Sample) -> Estimate:
    """Wilson's interval, for as many independent boxes as would give this sample's variance."""
    share, size = sample.hits / sample.boxes, float(sample.frames)
    scatter = sample.hits_squared - 2 * share * sample.products + share**2 * sample.boxes_squared
    # Frames that all agree, or a single one, say nothing of how alike a frame's boxes are.
    if sample.frames > 1 and 0 < share < 1:
        variance = scatter / sample.boxes**2 * sample.frames / (sample.frames - 1)
        size = min(sample.boxes, share * (1 - share) / variance if variance > 0 else math.inf)
    pull = SPREAD**2 / size
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Estimate(share, max(centre - reach, 0), min(centre + reach, 1))


def difference(a: Estimate, b: Estimate) -> Estimate:
    """`a` less `b`, by Newcombe's method."""
    gap = a.value - b.value
    below = math.hypot(a.value - a.low, b.high - b.value)
    above = math.hypot(a.high - a.value, b.value - b.low)
    return Estimate(gap, gap - below, gap + above)
