"""The default strategy: rare classes, novelty and fusion's uncertainty, as far as each is known.

An item's score is its novelty times its worth. As a product, it needs no scale for distances, and
a copy of what is taken scores nothing, whatever it shows.
"""

import numpy as np

from fuselabel.selection.pool import Images, Objects, Pool
from fuselabel.selection.vectors import Doubles, Indices, Singles, blocks, principal_parts

RARITY_WEIGHT = 6
UNCERTAINTY_WEIGHT = 1
"""What a typical pick by that signal alone adds to an item's worth of 1."""
DIMENSIONS = 128
CANDIDATES = 1024


def pick_mixed(pool: Pool, budget: int, seed: int) -> Indices:
    """Items, the first pick first: `budget` of them, unless fewer are free."""
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(~pool.taken))
    budget = min(budget, len(shuffled))
    if budget < 1:
        return shuffled[:0]
    worth = np.ones(len(pool))
    if pool.objects is not None:
        worth += RARITY_WEIGHT * _scaled(_rarity(pool.objects, len(pool)), shuffled, budget)
    if pool.uncertainty is not None:
        worth += UNCERTAINTY_WEIGHT * _scaled(np.nan_to_num(pool.uncertainty), shuffled, budget)
    by_worth = shuffled[np.argsort(-worth[shuffled], kind="stable")]
    if pool.images is None or "novelty" not in pool.signals:
        return by_worth[:budget]

    # Items that have no embedding keep the places that their worth alone gives them.
    picks = by_worth[:budget]
    embedded = np.isin(picks, pool.images.items)
    picks[embedded] = _farthest_first(pool, pool.images, worth, shuffled, int(embedded.sum()))
    return picks


def _rarity(objects: Objects, count: int) -> Doubles:
    """By item, its expected objects of the rarest third of classes. Commoner ones fade out fast."""
    totals = np.bincount(objects.labels, objects.confidence)
    if not totals.any():
        return np.zeros(count)
    weights = 1 / (1 + (totals / np.quantile(totals[totals > 0], 1 / 3)) ** 6)
    rarity = np.bincount(objects.items, objects.confidence * weights[objects.labels], count)
    return np.asarray(rarity, np.float64)


def _scaled(signal: Doubles, free: Indices, budget: int) -> Doubles:
    highest = np.sort(signal[free])[-budget:]
    return signal / highest[highest > 0].mean() if highest[-1] > 0 else signal


def _farthest_first(
    pool: Pool, images: Images, worth: Doubles, shuffled: Indices, budget: int
) -> list[int]:
    """Greedy, by the highest score of any of an item's images. Ties go as `shuffled` has them."""
    parts = principal_parts(images.vectors, DIMENSIONS)
    turns = np.zeros(len(pool), np.int64)
    turns[shuffled] = np.arange(len(shuffled))
    rows = np.flatnonzero(~pool.taken[images.items])
    rows = rows[np.argsort(turns[images.items[rows]], kind="stable")]
    items, points = images.items[rows], parts[rows]
    item_turns, worth = turns[items], worth[items]
    novelty = np.minimum(_distances(points, parts[pool.taken[images.items]]), 2)
    del parts

    picks: list[int] = []
    while len(picks) < budget:
        # Scores only fall, so the best few can be played out alone until they sink to the next.
        scores = novelty * worth
        bar = np.partition(scores, -CANDIDATES)[-CANDIDATES] if len(scores) > CANDIDATES else 0
        best = np.union1d(np.flatnonzero(scores > bar), np.flatnonzero(scores == bar)[:CANDIDATES])
        best_points, best_scores, newly = points[best], scores[best], []
        while len(picks) < budget and best_scores.max() >= max(bar, 0):
            row = best[best_scores.argmax()]
            own = np.arange(*np.searchsorted(item_turns, [item_turns[row], item_turns[row] + 1]))
            picks.append(int(items[row]))
            newly.append(own)
            best_scores = np.minimum(
                best_scores, _distances(best_points, points[own]) * worth[best]
            )
            best_scores[items[best] == items[row]] = -1
        picked = np.concatenate(newly)
        novelty = np.minimum(novelty, _distances(points, points[picked]))
        novelty[picked] = -1
    return picks


def _distances(points: Singles, targets: Singles) -> Singles:
    """From each point to the nearest target. Never 0, so that worth still ranks exact copies."""
    nearest = np.full(len(points), np.inf, np.float32)
    for some in blocks(len(targets)):
        doubled, squares = -2 * targets[some], np.vecdot(targets[some], targets[some])[:, None]
        for block in blocks(len(points), (1 << 18) // len(doubled)):
            found = doubled @ points[block].T
            found += squares
            nearest[block] = np.minimum(nearest[block], found.min(axis=0))
    return np.asarray(np.sqrt(np.maximum(nearest + np.vecdot(points, points), 1e-6)))
