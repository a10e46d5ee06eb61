"""The things that may be in a frame, each with its story across the window and its box now."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fuselabel.fusion.data import Bank, Correction, Frame
from fuselabel.fusion.headings import AGREEING_COSINE, dissent_from, follow_majority
from fuselabel.fusion.scenes.linking import Links, link
from fuselabel.fusion.scenes.sameness import are_unrelated, continuity, dismissed
from fuselabel.fusion.scenes.sightings import (
    ACCEPTED,
    NOW,
    SLOTS,
    UNSEEN,
    Fused,
    Sightings,
    Window,
    brought_here,
    gather,
    nothing_fused,
    sight,
)
from fuselabel.fusion.scenes.smoothing import smooth
from fuselabel.geometry import RECTANGLE, Floats, Ints, Mask, half_inside

AWAITED_CHANCE = 0.3
"""What no detector sees now is a candidate if the next two frames show it this surely."""
MOST_FROM_A_NEIGHBOUR = 1000
BORDER_PIXELS = 1.0
_MIRRORED = np.where(2 * NOW - np.arange(SLOTS) < SLOTS, 2 * NOW - np.arange(SLOTS), -1)
"""Each slot's opposite about the present, or -1."""


class Threads(NamedTuple):
    """A second axis is the window's slots, ordered so that the nearest checked one is earlier."""

    frames: Ints
    candidates: Ints
    """The frame's own candidate, as in `Fused.rows`, or -1."""
    boxes: Floats
    last_boxes: Floats
    """The nearest corrected box if there is one, or else the nearest detected one."""
    labels: Ints
    """Of that box."""
    tracks: Ints
    carried: Mask
    """Whether it is an object in any checked frame."""
    limits: Floats
    """The rectangle that its box must stay within."""
    in_ignored: Mask
    verdicts: Ints
    chances: Floats
    """Of its candidates: 0 where there is none, and NaN where no detector looked."""
    anchors: Ints
    """The nearest checked slot."""
    steps: Floats
    """How far that is."""
    gains: Floats
    speeds: Floats
    paces: Floats
    """See `Links`."""
    continuity: Floats
    dismissed: Mask
    unrelated: Mask
    """See `sameness`."""
    dissent: Floats
    """How much of the window speaks against a cuboid's heading."""


def distinct_frames(frames: Sequence[Frame], windows: Mapping[int, Window]) -> list[Frame]:
    """The frames, and then each other frame of their windows, once."""
    listed, others = {id(frame.detections) for frame in frames}, []
    for position, window in windows.items():
        for neighbour in filter(None, window.slots):
            if id(neighbour.detections) not in listed:
                listed.add(id(neighbour.detections))
                others.append(Frame(neighbour.detections, frames[position].size))
    return [*frames, *others]


def follow_frames(
    frames: Sequence[Frame],
    windows: Mapping[int, Window],
    fuse: Callable[[int], Fused],
    bank: Bank,
) -> Threads:
    """Follow what is in the windows, which are keyed by their frames' positions in `frames`.

    `fuse` gives the candidates of the frame at a position, surest first.
    """
    positions = {id(frame.detections): position for position, frame in enumerate(frames)}
    sighted: dict[tuple[int, Correction | None], Sightings] = {}

    def sightings_of(position: int, correction: Correction | None, columns: int) -> Sightings:
        if (position, correction) not in sighted:
            fused = fuse(position)
            if position not in windows:
                fused = Fused._make(column[:MOST_FROM_A_NEIGHBOUR] for column in fused)
            fused = fused if len(fused.rows) else nothing_fused(columns)
            sighted[position, correction] = sight(fused, _active_part(correction, bank))
        return sighted[position, correction]

    followed = []
    for own, window in windows.items():
        columns = window.corrections[0].boxes.shape[1]
        parts: list[Sightings | None] = [None] * SLOTS
        for slot, one in enumerate(window.slots):
            if one:
                position = own if slot == NOW else positions[id(one.detections)]
                parts[slot] = sightings_of(position, one.correction, columns)
        looked = [bool(one and one.detections.keys() & bank.ids) for one in window.slots]
        followed.append(_follow(own, window, *gather(window, parts), looked, frames[own].size))
    return Threads(*map(np.concatenate, zip(*followed, strict=True)))


def _active_part(found: Correction | None, bank: Bank) -> Correction | None:
    """An object of an archived class is not carried, nor is its place held against a detector."""
    if found is None or (kept := bank.is_active(found.labels)).all():
        return found
    ignored = np.concatenate([found.ignored, found.boxes[~kept]])
    return Correction(
        found.boxes[kept], found.labels[kept], found.measured[kept], ignored, found.tracks[kept]
    )


def _follow(
    own: int,
    window: Window,
    sightings: Sightings,
    starts: Ints,
    looked: list[bool],
    size: tuple[float, float] | None,
) -> Threads:
    anchor = window.checked[0]
    links = link(sightings, starts, window.times)
    unrelated = are_unrelated(links.rows, sightings, window, looked)
    links = _worth_judging(links, sightings, window)
    rows, count = links.rows, len(links.rows)
    verdicts, seen_now = sightings.verdicts[rows], rows[:, NOW] >= 0
    is_object = verdicts >= ACCEPTED
    carried = np.asarray(is_object.any(axis=1))
    # The nearest slot in which it is an object, or else the nearest in which it is seen.
    remoteness = np.abs(window.times) + 1e3 * ~is_object + 1e6 * (verdicts == UNSEEN)
    nearest = rows[np.arange(count), remoteness.argmin(axis=1)]
    last_boxes = sightings.boxes[nearest]
    references = np.where(seen_now[:, None], sightings.detected[rows[:, NOW]], last_boxes)
    boxes = smooth(sightings, rows, window.times, references)

    # With nothing of its own to go by from here on, a thread takes the motion that others share.
    nudges = links.nudges * (rows[:, NOW:] < 0).all(axis=1, keepdims=True)
    boxes[:, :2] += nudges
    dissent = np.zeros(count)
    if boxes.shape[1] == RECTANGLE:
        boxes[:, 2:] += nudges
    else:
        boxes[carried, 3:6] = last_boxes[carried, 3:6]
        boxes[:, 6], dissent = _headings(boxes[:, 6], last_boxes[:, 6], carried, sightings, rows)

    chances = np.where(looked, sightings.chances[rows], np.nan)
    regions = brought_here(window.corrections[0].ignored, window.slots[anchor])
    order = np.arange(SLOTS) if anchor < NOW else _MIRRORED
    return Threads(
        frames=np.full(count, own),
        candidates=sightings.rows[rows[:, NOW]],
        boxes=boxes,
        last_boxes=last_boxes,
        labels=sightings.labels[nearest],
        tracks=links.tracks,
        carried=carried,
        limits=np.tile(_limits(window, size), (count, 1)),
        in_ignored=half_inside(boxes, regions),
        verdicts=np.where(order >= 0, verdicts[:, order], UNSEEN),
        chances=np.where(order >= 0, chances[:, order], np.nan),
        anchors=np.full(count, NOW - abs(anchor - NOW)),
        steps=np.full(count, abs(window.times[anchor])),
        gains=links.gains,
        speeds=links.speeds,
        paces=links.paces,
        continuity=np.full(count, continuity(links, sightings, anchor) if looked[NOW] else 1.0),
        dismissed=dismissed(links, sightings, window),
        unrelated=np.full(count, unrelated),
        dissent=dissent,
    )


def _worth_judging(links: Links, sightings: Sightings, window: Window) -> Links:
    """Threads that are seen now, are objects in the nearest checked frame on either side, or
    are seen surely just after."""
    rows = links.rows
    sides = {slot < NOW: slot for slot in reversed(window.checked)}
    kept = (sightings.verdicts[rows[:, list(sides.values())]] >= ACCEPTED).any(axis=1)
    kept |= rows[:, NOW] >= 0
    kept |= (sightings.chances[rows[:, NOW + 1 : NOW + 3]] > AWAITED_CHANCE).all(axis=1)
    return Links._make(column[kept] for column in links)


def _headings(
    yaws: Floats, last_yaws: Floats, carried: Mask, sightings: Sightings, rows: Ints
) -> tuple[Floats, Floats]:
    """Point each cuboid the way it was corrected, or else the way most of its detections do.

    Detections that turn against a corrected heading are dissent. That they always were is no news.
    """
    opinions, weights = sightings.detected[rows, 6], sightings.chances[rows]
    yaws = follow_majority(
        yaws, np.where(carried[:, None], last_yaws[:, None], opinions), weights + carried[:, None]
    )
    against = weights * (np.cos(opinions - yaws[:, None]) < AGREEING_COSINE)
    overruled = (against * (sightings.verdicts[rows] >= ACCEPTED)).any(axis=1)
    turned = against[:, NOW] * ~overruled
    return yaws, np.where(carried, turned, dissent_from(yaws, opinions, weights))


def _limits(window: Window, size: tuple[float, float] | None) -> Floats:
    """Boxes end at the image's edge, unless corrected ones nearby pass it."""
    if size is not None:
        boxes = np.concatenate([correction.boxes for correction in window.corrections])
        if (boxes > -BORDER_PIXELS).all() and (boxes < np.tile(size, 2) + BORDER_PIXELS).all():
            return np.array([0, 0, *size], np.float64)
    return np.array([-np.inf, -np.inf, np.inf, np.inf])
