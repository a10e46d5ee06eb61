"""Read a class distribution: its winner, the runners-up, and F-SAL's three tests of doubt."""

import numpy as np

from fuselabel.fusion.data import ALTERNATIVES
from fuselabel.fusion.settings import FusionSettings
from fuselabel.geometry import Floats, Ints, Mask
from fuselabel.geometry.arrays import kernel

ROUNDING = 1e-9


@kernel
def rank_classes(distribution: Floats) -> tuple[Ints, Floats]:
    """Each row's likeliest classes and their probabilities, padded with -1 and 0."""
    classes = np.full((len(distribution), ALTERNATIVES + 1), -1, np.int64)
    shares = np.zeros((len(distribution), ALTERNATIVES + 1))
    for row in range(len(distribution)):
        for candidate in range(distribution.shape[1]):
            label, share = candidate, distribution[row, candidate]
            if share > shares[row, ALTERNATIVES]:
                for place in range(ALTERNATIVES + 1):
                    if share > shares[row, place]:
                        classes[row, place], label = label, classes[row, place]
                        shares[row, place], share = share, shares[row, place]
    return classes, shares


def is_doubtful(distribution: Floats, top_shares: Floats, settings: FusionSettings) -> Mask:
    if settings.flag_rule == "threshold":
        return top_shares[:, 0] < settings.flag_threshold - ROUNDING
    if settings.flag_rule == "margin":
        return top_shares[:, 0] - top_shares[:, 1] <= settings.flag_margin + ROUNDING
    bits = -(distribution * np.log2(np.maximum(distribution, ROUNDING))).sum(axis=1)
    return np.asarray(bits > settings.flag_entropy + ROUNDING)
