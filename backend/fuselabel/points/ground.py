"""Where the ground is."""

import numpy as np

from fuselabel.geometry import Floats

GROUND_METRES = 0.2
"""A point no higher than this above the ground is ground."""


def heights_above_ground(xyz: Floats) -> Floats:
    heights: Floats = xyz[:, 2] - np.quantile(xyz[:, 2], 0.2)
    return heights
