"""How far a window's links can be trusted. `rows` are sightings, by thread and slot."""

import numpy as np

from fuselabel.fusion.learned.pool import relative_sizes
from fuselabel.fusion.scenes.linking import Links
from fuselabel.fusion.scenes.sightings import ACCEPTED, NOW, REJECTED, SLOTS, Sightings, Window
from fuselabel.geometry import Ints, Mask, match_boxes
from fuselabel.geometry.offsets import box_offsets

SURE_CHANCE = 0.5
SURE_LINK = 4.0
STILL = 0.25
"""A link is sure from these log odds, or if the box moved by less than this share of a side."""
NEW_EVIDENCE = 0.2
"""By how much a chance must rise before what was turned down is shown again."""
LEAST_COHERENCE = 0.33
BENEFIT_OF_DOUBT = 4
"""How many things are taken to go on before any is looked at."""
LIKE_SIZES = 0.5


def are_unrelated(rows: Ints, sightings: Sightings, window: Window, looked: list[bool]) -> bool:
    """Whether too few sure sightings go on in the next slot, in like class and size."""
    is_object = sightings.verdicts[rows] >= ACCEPTED
    expected = is_object[:, :-1] & [slot in window.checked for slot in range(1, SLOTS)]
    expected |= (sightings.chances[rows[:, :-1]] > SURE_CHANCE) & looked[1:]
    labels, sizes = sightings.labels[rows], relative_sizes(sightings.boxes)[rows]
    before, after = sizes[:, :-1], sizes[:, 1:]
    alike = np.minimum(before, after) >= LIKE_SIZES * np.maximum(before, after)
    # A person's class may be one that no detector gives.
    alike &= (labels[:, 1:] == labels[:, :-1]) | (is_object[:, 1:] != is_object[:, :-1])
    went_on = (expected & alike & (rows[:, 1:] >= 0)).sum()
    return bool(went_on + BENEFIT_OF_DOUBT < LEAST_COHERENCE * (expected.sum() + BENEFIT_OF_DOUBT))


def continuity(links: Links, sightings: Sightings, anchor: int) -> float:
    """The share of a checked slot's surely detected objects that surely go on now."""
    then = links.rows[:, anchor]
    expected = (sightings.verdicts[then] >= ACCEPTED) & (sightings.chances[then] > SURE_CHANCE)
    went_on = _surely_same(links, sightings, then)[expected].sum()
    return float((went_on + 0.5) / (expected.sum() + 0.5))


def dismissed(links: Links, sightings: Sightings, window: Window) -> Mask:
    """Threads that were no object when last judged, and are not seen much better now."""
    checked = links.rows[:, window.checked]
    then = checked[np.arange(len(checked)), (checked >= 0).argmax(axis=1)]
    then[then < 0] = _rejected_in_place(links.rows[then < 0, NOW], sightings)
    judged = np.column_stack([checked, then])
    best = (sightings.chances[judged] * (sightings.verdicts[judged] == REJECTED)).max(axis=1)
    # An object in a checked frame on the other side has only just come or gone.
    opposite = [slot for slot in window.checked if (slot < NOW) != (window.checked[0] < NOW)]
    awaited = (sightings.verdicts[links.rows[:, opposite]] >= ACCEPTED).any(axis=1)
    no_better = sightings.chances[links.rows[:, NOW]] < best + NEW_EVIDENCE
    turned_down = (sightings.verdicts[then] == REJECTED) & _surely_same(links, sightings, then)
    return np.asarray(turned_down & no_better & ~awaited)


def _rejected_in_place(now: Ints, sightings: Sightings) -> Ints:
    """A false alarm that flickers may be unseen too long to be linked, but returns to its place."""
    rejected = (sightings.verdicts == REJECTED).nonzero()[0]
    partners = match_boxes(sightings.detected[now], sightings.detected[rejected])[0]
    return np.append(rejected, -1)[partners]


def _surely_same(links: Links, sightings: Sightings, then: Ints) -> Mask:
    now = links.rows[:, NOW]
    moves = np.abs(box_offsets(sightings.detected[now], sightings.detected[then])[:, :4])
    still = (now >= 0) & (sightings.rows[then] >= 0) & (moves.max(axis=1) < STILL)
    return np.asarray((links.gains > SURE_LINK) | still)
