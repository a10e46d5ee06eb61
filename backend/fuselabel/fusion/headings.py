"""Which way a cuboid points. Overlap cannot tell: a flipped box is the same box."""

import numpy as np

from fuselabel.geometry import Floats
from fuselabel.geometry.boxes import wrap_headings

AGREEING_COSINE = 0.7
"""Headings further apart than this, about 45 degrees, disagree."""
CONTESTED_SHARE = 0.25
"""From this much dissent on, a heading is flagged."""


def follow_majority(yaws: Floats, opinions: Floats, weights: Floats) -> Floats:
    """Flip each heading that points against the weighted majority in its row of `opinions`."""
    votes = weights * np.sign(np.cos(opinions - yaws[:, None]))
    return wrap_headings(yaws + np.pi * (votes.sum(axis=1) < 0))


def dissent_from(yaws: Floats, opinions: Floats, weights: Floats) -> Floats:
    """The share of each row's weight that disagrees with its heading."""
    against = np.cos(opinions - yaws[:, None]) < AGREEING_COSINE
    return np.asarray((weights * against).sum(axis=1) / np.maximum(weights.sum(axis=1), 1e-12))
