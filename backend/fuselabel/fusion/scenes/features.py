"""What is asked of a thread: whether it is an object now, and whether its box fits.

As for a lone frame, *terms* go to a linear model and *traits* to trees.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuselabel.fusion.learned.features import NO_BOX, placement, sides_on_border
from fuselabel.fusion.learned.grouping import measure_rivals
from fuselabel.fusion.learned.model import Beliefs
from fuselabel.fusion.learned.pool import relative_sizes, run_starts
from fuselabel.fusion.learned.scores import logit
from fuselabel.fusion.scenes.sightings import ACCEPTED, IGNORED, MEASURED, NOW, REJECTED, UNSEEN
from fuselabel.fusion.scenes.threads import Threads
from fuselabel.geometry import RECTANGLE, Floats, Ints
from fuselabel.geometry.offsets import box_offsets

# The weights before anything is fitted: on the logit that there is an object, and on the logit
# that its box then fits. A thread is *held* if it is an object in the nearest checked frame.
HELD_TERMS = {
    "one": (2.4, -0.2),
    "now": (-0.3, -0.9),
    "lift": (1.0, 0.0),
    "fits": (1.1, 2.7),
    "unseen": (1.2, 0.7),
    "ahead": (1.6, 0.8),
    "last": (0.4, -0.3),
    "link": (1.8, 2.2),
    "strays": (0.2, 0.5),
    "small": (0.3, 0.1),
    "border": (-0.4, 0.0),
    "haste": (-0.6, -0.9),
    "broken": (-0.9, -0.1),
    "overlap": (-0.3, -0.8),
    "overlap_squared": (-0.5, -0.9),
    "in_ignored": (0.7, 0.0),
    "vanished": (-3.3, -0.2),
    "lost": (0.3, 0.5),
    "outside": (-1.4, -0.5),
    "unseen_on_border": (0.2, 0.1),
    "unseen_speed": (-2.2, -1.8),
    "unseen_haste": (0.3, 1.5),
    "first_seen": (-0.4, 0.1),
    "seen_only_once": (-2.0, -1.8),
    "measured": (-0.5, 0.5),
    "steps": (-1.7, -0.9),
}
OTHER_TERMS = {
    "one": (-3.2, -1.0),
    "now": (2.3, 0.1),
    "lift": (2.0, 0.0),
    "fits": (0.0, 1.6),
    "unseen": (0.9, 0.1),
    "ahead": (2.0, 1.2),
    "last": (-0.4, 0.2),
    "link": (-0.2, -0.1),
    "strays": (-0.1, -0.2),
    "small": (0.2, 0.2),
    "border": (0.1, 0.3),
    "haste": (0.6, 0.7),
    "broken": (1.6, 0.3),
    "overlap": (-0.3, -0.1),
    "overlap_squared": (0.7, -0.3),
    "in_ignored": (1.1, 0.2),
    "rejected": (-0.2, 0.0),
    "rejected_now": (-0.3, -0.2),
    "rejected_last": (-0.8, 0.1),
    "rejected_link": (-0.1, 0.3),
    "rejected_haste": (0.5, 0.3),
    "rejections": (-1.2, 0.5),
    "ignored": (0.7, 0.4),
    "lapsed": (0.2, 0.1),
    "awaited": (3.0, 0.0),
}
PRIOR_WEIGHTS = np.array([*HELD_TERMS.values(), *OTHER_TERMS.values()])
SPEED_LIMIT = 1.5


class Alone(NamedTuple):
    """What is believed of the frames' own candidates without their neighbours."""

    beliefs: Beliefs
    fitted: Floats | None = None
    """What the fit adds to the logit of each one's chance, and then its traits."""


class Story(NamedTuple):
    """A thread's detections around now, as chances."""

    last: Floats
    """In the nearest checked frame."""
    past: Floats
    now: Floats
    ahead: Floats


def of_candidates(values: NDArray[Any], candidates: Ints, blank: float) -> NDArray[Any]:
    """Each thread's own candidate's values."""
    return np.concatenate([values, np.full((1, *values.shape[1:]), blank, values.dtype)])[
        candidates
    ]


def _mean(chances: Floats, otherwise: Floats) -> Floats:
    looked = (~np.isnan(chances)).sum(axis=1)
    return np.where(looked > 0, np.nansum(chances, axis=1) / np.maximum(looked, 1), otherwise)


def _story(threads: Threads) -> Story:
    """Where no detector looked, nothing has changed."""
    chances, rows = threads.chances, np.arange(len(threads.frames))
    last = _mean(chances[rows, threads.anchors, None], np.nan_to_num(chances[:, NOW]))
    now = _mean(chances[:, NOW, None], last)
    seen = np.where(threads.verdicts[:, :NOW] == UNSEEN, np.nan, chances[:, :NOW])
    return Story(last, _mean(seen, last), now, _mean(chances[:, NOW + 1 :], now))


def _last_verdicts(threads: Threads) -> Ints:
    return threads.verdicts[np.arange(len(threads.frames)), threads.anchors]


def first_guess(threads: Threads) -> Floats:
    """A rough chance of an object, by which threads are ordered."""
    verdicts, now = _last_verdicts(threads), np.nan_to_num(threads.chances[:, NOW])
    others = np.where(verdicts == REJECTED, 0.3, 0.6) * now
    return np.where(verdicts >= ACCEPTED, 0.6 + 0.4 * now, others)


def describe_threads(
    threads: Threads, boxes: Floats, labels: Ints, alone: Alone, sizes: Floats
) -> tuple[Floats, Floats]:
    """The terms and the traits. `boxes` are the threads' as they would be shown."""
    last, past, now, ahead = _story(threads)
    verdict, sizes = _last_verdicts(threads), sizes[threads.frames]
    held, rejected, unseen = verdict >= ACCEPTED, verdict == REJECTED, threads.candidates < 0
    level, gain = logit(now, 0.01) / 3, threads.gains / 10
    objects = threads.verdicts >= ACCEPTED
    own = alone.beliefs
    detected = boxes.copy()
    detected[~unseen] = own.boxes.reshape(-1, boxes.shape[1])[threads.candidates[~unseen]]
    strays = _strays(detected, boxes)
    fitted = np.zeros((len(own.real), 1)) if alone.fitted is None else alone.fitted
    fitted = of_candidates(fitted, threads.candidates, NO_BOX)
    fits = logit(of_candidates(own.fits, threads.candidates, 0.5)) / 3
    pace, speed = np.minimum(threads.paces, SPEED_LIMIT), np.minimum(threads.speeds, SPEED_LIMIT)
    haste = np.sqrt(pace[:, 0])
    border = np.minimum(sides_on_border(boxes, sizes), 1)
    starts = run_starts(threads.frames, threads.frames.max(initial=0) + 1)
    rivals = measure_rivals(boxes, labels, first_guess(threads), starts)
    common = {
        "one": np.ones(len(now)),
        "now": level,
        "lift": np.where(unseen, 0, fitted[:, 0] / 3),
        "fits": fits,
        "unseen": unseen,
        "ahead": ahead,
        "last": last,
        "link": gain,
        "strays": strays,
        "small": relative_sizes(boxes) < 1,
        "border": border,
        "haste": haste,
        "broken": 1 - threads.continuity,
        "overlap": np.maximum(rivals[:, 0], rivals[:, 1]),
        "overlap_squared": np.maximum(rivals[:, 0], rivals[:, 1]) ** 2,
        "in_ignored": threads.in_ignored,
    }
    of_held = common | {
        "vanished": past * (1 - np.maximum(now, ahead)) ** 2,
        "lost": unseen * last,
        "outside": _share_outside(threads.boxes, boxes),
        "unseen_on_border": unseen * border,
        "unseen_speed": unseen * np.sqrt(speed),
        "unseen_haste": unseen * haste,
        "first_seen": objects.sum(axis=1) == 1,
        "seen_only_once": unseen * (objects.sum(axis=1) == 1),
        "measured": verdict == MEASURED,
        "steps": np.log(np.maximum(threads.steps, 1)),
    }
    of_others = common | {
        "rejected": rejected,
        "rejected_now": rejected * level,
        "rejected_last": rejected * last,
        "rejected_link": rejected * gain,
        "rejected_haste": rejected * haste,
        "rejections": (threads.verdicts == REJECTED).sum(axis=1) / NOW,
        "ignored": verdict == IGNORED,
        "lapsed": objects[:, :NOW].any(axis=1),
        "awaited": objects[:, NOW:].any(axis=1),
    }
    held_terms = np.array([of_held[name] for name in HELD_TERMS])
    other_terms = np.array([of_others[name] for name in OTHER_TERMS])
    terms = np.concatenate([held_terms * held, other_terms * ~held]).T
    traits = [
        held_terms[1:].T,
        other_terms[len(common) :].T,
        terms @ PRIOR_WEIGHTS[:, 0],
        verdict,
        past,
        now - past,
        ahead - past,
        np.nan_to_num(threads.chances[:, NOW + 1 : NOW + 3], nan=-1),
        objects.sum(axis=1),
        speed,
        pace[:, 1],
        rivals,
        labels,
        placement(boxes, sizes),
        box_offsets(boxes, threads.last_boxes),
        fitted,
    ]
    return terms, np.ascontiguousarray(np.column_stack(traits))


def _strays(boxes: Floats, references: Floats) -> Floats:
    return np.asarray(5 * np.sqrt((box_offsets(boxes, references) ** 2).mean(axis=1))).clip(max=2)


def _share_outside(whole: Floats, clipped: Floats) -> Floats:
    if whole.shape[1] != RECTANGLE:
        return np.zeros(len(whole))
    return 1 - np.minimum(relative_sizes(clipped) / np.maximum(relative_sizes(whole), 1e-12), 1)
