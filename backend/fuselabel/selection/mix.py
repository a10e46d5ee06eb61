"""The default strategy: rare classes, novelty and fusion's uncertainty, as far as each is known."""

import numpy as np

from fuselabel.selection.pool import Pool
from fuselabel.selection.vectors import Indices


def pick_mixed(pool: Pool, budget: int, seed: int) -> Indices:
    scores = np.zeros(len(pool))
    if pool.objects is not None:
        items, labels, confidence = pool.objects
        totals = np.bincount(labels, confidence)
        scores += np.bincount(items, confidence / (1 + totals[labels]), len(pool))
    shuffled = np.random.default_rng(seed).permutation(len(pool))
    return pool.first_free(shuffled[np.argsort(-scores[shuffled], kind="stable")], budget)
