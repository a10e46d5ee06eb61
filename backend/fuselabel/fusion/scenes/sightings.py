"""What each frame near this one shows: corrected objects, and the candidates that are none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fuselabel.fusion.data import (
    FRAMES_AFTER,
    FRAMES_BEFORE,
    NO_TRACK,
    Correction,
    Frame,
    Neighbour,
)
from fuselabel.geometry import CUBOID, Floats, Ints, half_inside
from fuselabel.geometry.arrays import kernel
from fuselabel.geometry.boxes import same_object_iou
from fuselabel.geometry.cameras import move_cuboids
from fuselabel.geometry.matching import best_assignment
from fuselabel.geometry.overlap import overlapping_pairs

NOW = FRAMES_BEFORE
SLOTS = FRAMES_BEFORE + 1 + FRAMES_AFTER
FARTHEST_STEPS = 30
LOOSEST_SHARE = 0.6
"""Of the IoU that makes a match: a worse box still tells how its object moves."""
CHANCE_MERIT = 0.5

# What a person made of a sighting. From ACCEPTED on, it is an object.
UNSEEN, UNCHECKED, REJECTED, IGNORED, ACCEPTED, MEASURED = range(6)


class Fused(NamedTuple):
    """One frame's candidates, judged on that frame alone."""

    boxes: Floats
    labels: Ints
    chances: Floats
    fits: Floats
    rows: Ints
    """Where the caller keeps them."""


class Sightings(NamedTuple):
    boxes: Floats
    """The corrected box of an object, or else the candidate's."""
    detected: Floats
    """The candidate's box, where `rows` names one."""
    rows: Ints
    chances: Floats
    fits: Floats
    labels: Ints
    tracks: Ints
    verdicts: Ints


class Window(NamedTuple):
    """A frame and its neighbours in `SLOTS` places, with the frame itself at `NOW`."""

    slots: list[Neighbour | None]
    times: Floats
    """From now, in usual steps between frames, so that no rate or numbering matters."""
    checked: list[int]
    """The slots of the checked neighbours, nearest first."""
    corrections: list[Correction]
    """Theirs."""


def lay_out(frame: Frame, correction: Correction | None = None) -> Window:
    own = Neighbour(frame.detections, correction, 0, 0.0)
    ordered = sorted(frame.neighbours, key=lambda one: one.gap)
    before = [one for one in ordered if one.gap < 0][-FRAMES_BEFORE:]
    row = [*before, own, *[one for one in ordered if one.gap > 0][:FRAMES_AFTER]]
    clock = np.array([one.seconds for one in row], np.float64)
    if not (np.diff(clock) > 0).all():
        clock = np.array([one.gap for one in row], np.float64)
    steps = sorted(step for step in np.diff(clock).tolist() if step > 0) or [1.0]
    clock /= steps[(len(steps) - 1) // 2]
    slots: list[Neighbour | None] = [None] * SLOTS
    times, checked = np.zeros(SLOTS), {}
    for slot, (one, time) in enumerate(zip(row, clock, strict=True), NOW - len(before)):
        if abs(time) <= FARTHEST_STEPS:
            slots[slot], times[slot] = one, time
            if one.correction and slot != NOW:
                checked[slot] = one.correction
    nearest = sorted(checked, key=lambda slot: abs(times[slot]))
    return Window(slots, times, nearest, [checked[slot] for slot in nearest])


def nothing_fused(box_columns: int) -> Fused:
    no_ints = np.empty(0, np.int64)
    return Fused(np.empty((0, box_columns)), no_ints, np.empty(0), np.empty(0), no_ints)


def sight(fused: Fused, correction: Correction | None) -> Sightings:
    boxes, labels, chances, fits, rows = fused
    untracked = np.full(len(rows), NO_TRACK)
    if correction is None:
        verdicts = np.full(len(rows), UNCHECKED)
        return Sightings(boxes, boxes, rows, chances, fits, labels, untracked, verdicts)
    partners = _pair(correction.boxes, boxes, chances)
    spare = np.ones(len(rows) + 1, np.bool_)
    spare[partners] = False
    others = spare[:-1].nonzero()[0]
    picked = np.append(partners, others)
    ignored = half_inside(boxes[others], correction.ignored)
    return Sightings(
        boxes=np.concatenate([correction.boxes, boxes[others]]),
        detected=np.concatenate([boxes, np.ones((1, boxes.shape[1]))])[picked],
        rows=np.append(rows, -1)[picked],
        chances=np.append(chances, 0.0)[picked],
        fits=np.append(fits, 0.0)[picked],
        labels=np.append(correction.labels, labels[others]),
        tracks=np.append(correction.tracks, untracked[others]),
        verdicts=np.append(ACCEPTED + correction.measured, REJECTED + ignored),
    )


def brought_here(boxes: Floats, neighbour: Neighbour | None) -> Floats:
    if neighbour is None or neighbour.here_from_there is None or boxes.shape[1] != CUBOID:
        return boxes
    return move_cuboids(neighbour.here_from_there, boxes)


def gather(window: Window, parts: Sequence[Sightings | None]) -> tuple[Sightings, Ints]:
    """All slots' sightings in this frame's coordinates, and where each slot's start.

    A blank one comes last, for the row -1 to find.
    """
    moved = [
        part._replace(
            boxes=brought_here(part.boxes, one), detected=brought_here(part.detected, one)
        )
        for part, one in zip(parts, window.slots, strict=True)
        if part and one
    ]
    box, none, zero = np.ones((1, moved[0].boxes.shape[1])), np.full(1, -1), np.zeros(1)
    blank = Sightings(box, box, none, zero, zero, none, none, np.full(1, UNSEEN))
    starts = np.cumsum([0, *(len(part.rows) if part else 0 for part in parts)])
    return Sightings(*map(np.concatenate, zip(*moved, blank, strict=True))), starts


@kernel
def _pair(objects: Floats, boxes: Floats, chances: Floats) -> Ints:
    starts, columns, gains = overlapping_pairs(objects, boxes)
    for row in range(len(objects)):
        needed = LOOSEST_SHARE * same_object_iou(objects, row)
        for place in range(starts[row], starts[row + 1]):
            merit = gains[place] + CHANCE_MERIT * chances[columns[place]]
            gains[place] = merit if gains[place] >= needed else 0.0
    return best_assignment(starts, columns, gains, len(boxes))
