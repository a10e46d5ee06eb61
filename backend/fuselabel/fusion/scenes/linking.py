"""Link a window's sightings into threads, one for each thing, from the earliest frame on.

Known tracks link their objects. The rest are matched by how much likelier a sighting is to
continue a thread than to be new. Distances are in units of the box's size, and the tolerance
follows how fast and how steadily things move in the window, so no frame rate is assumed.
"""

import math
from typing import NamedTuple

import numpy as np

from fuselabel.fusion.learned.scores import logit
from fuselabel.fusion.scenes.motion import (
    COS,
    LOG_BREADTH,
    LOG_LENGTH,
    MARK_COLUMNS,
    SIN,
    UNIT,
    X,
    Y,
    advance,
    agreed,
    common_shift,
    distance,
    mark_boxes,
    median,
    position,
)
from fuselabel.fusion.scenes.sightings import ACCEPTED, NOW, REJECTED, SLOTS, Sightings
from fuselabel.geometry import RECTANGLE, Floats, Ints, Mask
from fuselabel.geometry.arrays import kernel
from fuselabel.geometry.matching import best_assignment

# How far a thread may be from its guess: at any rate, and then as shares of its own move, of how
# far others stray, and, while its velocity is unknown, outright and as a share of others' speed.
JITTER = 0.08
SWERVE = 0.22
SURPRISE = 2.0
FRESH_SPEED = 0.25
FRESH_PACE = 0.8
FRESH_STRETCH = 3.0
"""How much further than that a cuboid may have gone along its heading."""
RESHAPING = 0.1
"""The usual change in the log of a side."""
AGILITY = 0.7
"""How much of a change of velocity is believed."""

# Parts of a link's log odds.
LINK_GAIN = 7.7
OBJECT_GAIN = 2.5
LAPSE_COST = 2.0
CLASS_COST = 1.5
UNLIKE_COST = 0.2
WEAKNESS_COST = 0.4
TURN_COST = 2.5
SECOND_GUESS_COST = 0.6
DISTANCE_TAIL = 2.5

UNDETECTED_CHANCE = 0.2
CHOICES = 5
LONGEST_LAPSE = 2
"""How many frames a thread without a track may go unseen."""
SHORTEST_STEP = 1e-6


class Links(NamedTuple):
    """One row for each thread."""

    rows: Ints
    """By slot: the sighting, or -1."""
    tracks: Ints
    gains: Floats
    """The log odds of the link that reaches the present frame; 0 if there is none."""
    speeds: Floats
    """In the box's units for each step, before the present frame."""
    nudges: Floats
    """If it is unseen now: how far along x and y the motion that others share takes it."""
    paces: Floats
    """The same for all: the usual speed of sure threads, and how far they stray from a guess."""


class _Seen(NamedTuple):
    """One row for each sighting."""

    marks: Floats
    labels: Ints
    levels: Floats
    """The logit of its chance."""
    sure: Mask
    verdicts: Ints
    tracks: Ints
    """Numbered from 1, with 0 for none."""


class _State(NamedTuple):
    """One row for each thread so far."""

    last: Ints
    slots: Ints
    lengths: Ints
    is_object: Mask
    velocities: Floats
    guesses: Floats
    """Two marks for the slot in hand: by its own motion, and with the motion that all share."""
    variances: Floats
    stretches: Floats


def link(sightings: Sightings, starts: Ints, times: Floats) -> Links:
    marks = mark_boxes(sightings.boxes)
    most = len(marks)
    marks[:, :2] -= marks[:-1, :2].sum(axis=0) / max(most - 1, 1)
    # The blank sighting has no track, so that 0 is always the number for none.
    known, numbers = np.unique(sightings.tracks, return_inverse=True)
    levels = logit(np.where(sightings.rows < 0, UNDETECTED_CHANCE, sightings.chances), 0.01)
    verdicts = sightings.verdicts
    sure = (levels > 0) | (verdicts >= ACCEPTED)
    seen = _Seen(marks, sightings.labels, levels, sure, verdicts, numbers)
    state = _State(
        last=np.zeros(most, np.int64),
        slots=np.zeros(most, np.int64),
        lengths=np.zeros(most, np.int64),
        is_object=np.zeros(most, np.bool_),
        velocities=np.zeros((most, 3)),
        guesses=np.zeros((most, 2, MARK_COLUMNS)),
        variances=np.zeros(most),
        stretches=np.zeros(most),
    )
    links = Links(
        rows=np.full((most, SLOTS), -1),
        tracks=np.zeros(most, np.int64),
        gains=np.zeros(most),
        speeds=np.zeros(most),
        nudges=np.zeros((most, 2)),
        paces=np.zeros((most, 2)),
    )
    count = _link(seen, starts, times, sightings.boxes.shape[1] == RECTANGLE, state, links)
    return Links._make(column[:count] for column in links._replace(tracks=known[links.tracks]))


@kernel
def _link(
    seen: _Seen, starts: Ints, times: Floats, perspective: bool, state: _State, links: Links
) -> int:
    count, thread_of = np.int64(0), np.full(len(seen.marks), -1, np.int64)
    # The velocity that sure threads share, their speed, and how far they stray from a guess.
    usual = np.array([0.0, 0.0, 0.0, 1.0, JITTER])
    for slot in range(SLOTS):
        first, end = starts[slot], starts[slot + 1]
        if first == end and slot != NOW:
            continue
        partners, taken = np.full(count, -1, np.int64), np.zeros(len(seen.marks), np.bool_)
        for row in range(first, end):
            thread = thread_of[seen.tracks[row]]
            if thread >= 0 and partners[thread] < 0:
                partners[thread], taken[row] = row, True
        _guess(seen, state, len(partners), first, end, slot, times, usual, perspective)
        _match(seen, state, links, partners, taken, first, end, slot)
        _learn_motion(seen, state, links, partners, slot, times, usual, perspective)
        for place in range(len(partners) + end - first):
            if place < len(partners):
                thread, row = place, partners[place]
            else:
                thread, row = count, first + place - len(partners)
                row, count = -1 if taken[row] else row, count + (not taken[row])
            if row >= 0:
                links.rows[thread, slot], state.last[thread], state.slots[thread] = row, row, slot
                state.lengths[thread] += 1
                if seen.verdicts[row] >= REJECTED:
                    state.is_object[thread] = seen.verdicts[row] >= ACCEPTED
                if seen.tracks[row] and thread_of[seen.tracks[row]] < 0:
                    links.tracks[thread], thread_of[seen.tracks[row]] = seen.tracks[row], thread
    return int(count)


@kernel
def _guess(
    seen: _Seen,
    state: _State,
    count: int,
    first: int,
    end: int,
    slot: int,
    times: Floats,
    usual: Floats,
    perspective: bool,
) -> None:
    """Where each thread should be in this slot, and how far off that may be."""
    voters, voting = np.empty(count, np.int64), 0
    for thread in range(count):
        mark, steps = seen.marks[state.last[thread]], times[slot] - times[state.slots[thread]]
        own, guesses = state.velocities[thread], state.guesses[thread]
        known = state.lengths[thread] > 1
        advance(mark, own, steps, perspective, guesses[0])
        advance(mark, own if known else usual, steps, perspective, guesses[1])
        if known:
            spread = (SWERVE * distance(mark, guesses[0])) ** 2 + (SURPRISE * usual[4] * steps) ** 2
        else:
            spread = (FRESH_SPEED**2 + (FRESH_PACE * usual[3]) ** 2) * steps**2
        state.variances[thread] = JITTER**2 + spread
        state.stretches[thread] = 1.0 if known or perspective else FRESH_STRETCH
        if seen.sure[state.last[thread]] and state.slots[thread] == slot - 1:
            voters[voting], voting = thread, voting + 1
    dx, dy = common_shift(
        state.guesses, voters[:voting], seen.marks[first:end], seen.sure[first:end]
    )
    for thread in range(count):
        state.guesses[thread, 1, X] += dx
        state.guesses[thread, 1, Y] += dy


@kernel
def _match(
    seen: _Seen,
    state: _State,
    links: Links,
    partners: Ints,
    taken: Mask,
    first: int,
    end: int,
    slot: int,
) -> None:
    """Give the free threads the free sightings, from each one's best few."""
    count, marks = len(partners), seen.marks
    starts = np.zeros(count + 1, np.int64)
    columns, gains = np.zeros(count * CHOICES, np.int64), np.zeros(count * CHOICES)
    for thread in range(count):
        lapse, last, weakest = slot - state.slots[thread] - 1, state.last[thread], starts[thread]
        starts[thread + 1] = weakest + CHOICES
        if partners[thread] >= 0 or (lapse > LONGEST_LAPSE and not links.tracks[thread]):
            continue
        guesses, variance = state.guesses[thread], state.variances[thread]
        stretch, favoured = state.stretches[thread], int(state.lengths[thread] < 2)
        base = LINK_GAIN + OBJECT_GAIN * state.is_object[thread] - LAPSE_COST * lapse
        base -= math.log(stretch * variance / JITTER**2)
        # From this squared distance on, over the sighting's unit, no link gains anything.
        reach = 3 * variance * stretch**2 * max(guesses[0, UNIT], guesses[1, UNIT])
        reach *= math.exp(base / DISTANCE_TAIL) - 1
        x0, y0, x1, y1 = guesses[0, X], guesses[0, Y], guesses[1, X], guesses[1, Y]
        for row in range(first, end):
            x, y = marks[row, X], marks[row, Y]
            gap = min((x - x0) ** 2 + (y - y0) ** 2, (x - x1) ** 2 + (y - y1) ** 2)
            if gap > reach * marks[row, UNIT]:
                continue
            if taken[row] or (links.tracks[thread] and seen.tracks[row]):
                continue
            gain = base - min(
                _misfit(guesses, favoured, marks, row, variance, stretch),
                _misfit(guesses, 1 - favoured, marks, row, variance, stretch) + SECOND_GUESS_COST,
            )
            gain -= CLASS_COST * (seen.labels[row] != seen.labels[last])
            gain -= UNLIKE_COST * abs(seen.levels[row] - seen.levels[last])
            gain += WEAKNESS_COST * min(seen.levels[row], 0.0)
            if gain > gains[weakest]:
                columns[weakest], gains[weakest] = row - first, gain
                for choice in range(starts[thread], starts[thread + 1]):
                    weakest = choice if gains[choice] < gains[weakest] else weakest
    matched = best_assignment(starts, columns, gains, end - first)
    for choice in range(len(gains)):
        thread, row = choice // CHOICES, first + columns[choice]
        if gains[choice] > 0 and matched[thread] == columns[choice]:
            partners[thread], taken[row] = row, True
            if slot == NOW:
                links.gains[thread] = gains[choice]


@kernel
def _misfit(
    guesses: Floats, kind: int, marks: Floats, row: int, variance: float, stretch: float
) -> float:
    """Minus the log likelihood of a sighting, with heavy tails."""
    dx, dy = marks[row, X] - guesses[kind, X], marks[row, Y] - guesses[kind, Y]
    cos, sin = guesses[kind, COS], guesses[kind, SIN]
    far = ((dx * cos + dy * sin) / stretch) ** 2 + (dy * cos - dx * sin) ** 2
    far /= 3 * variance * marks[row, UNIT] * guesses[kind, UNIT]
    reshaped = (marks[row, LOG_LENGTH] - guesses[kind, LOG_LENGTH]) ** 2
    reshaped += (marks[row, LOG_BREADTH] - guesses[kind, LOG_BREADTH]) ** 2 / 2
    turn = marks[row, SIN] * cos - marks[row, COS] * sin
    return float(
        DISTANCE_TAIL * math.log(1 + far)
        + math.log(1 + reshaped / (3 * RESHAPING**2))
        + TURN_COST * turn**2
    )


@kernel
def _learn_motion(
    seen: _Seen,
    state: _State,
    links: Links,
    partners: Ints,
    slot: int,
    times: Floats,
    usual: Floats,
    perspective: bool,
) -> None:
    """Update the velocities of the matched threads, and from the sure ones what is usual."""
    count, sure, steady = len(partners), 0, 0
    # Of sure threads: the velocity and the speed. Of those that had a velocity: how far the guess
    # was off, and its miss along x and y.
    moves, misses = np.empty((4, count)), np.empty((3, count))
    for thread in range(count):
        before, guess = seen.marks[state.last[thread]], state.guesses[thread, 0]
        steps = max(times[slot] - times[state.slots[thread]], SHORTEST_STEP)
        if slot == NOW:
            links.speeds[thread] = distance(before, guess) / steps
        if partners[thread] < 0:
            continue
        mark, known = seen.marks[partners[thread]], state.lengths[thread] > 1
        old, new = position(before, perspective), position(mark, perspective)
        for axis in range(3):
            change = (new[axis] - old[axis]) / steps - state.velocities[thread, axis]
            state.velocities[thread, axis] += change * (AGILITY if known else 1.0)
            moves[axis, sure] = state.velocities[thread, axis]
        if seen.sure[state.last[thread]] and seen.sure[partners[thread]]:
            moves[3, sure], misses[0, steady] = (
                distance(before, mark) / steps,
                distance(guess, mark) / steps,
            )
            misses[1, steady], misses[2, steady] = mark[X] - guess[X], mark[Y] - guess[Y]
            sure, steady = sure + 1, steady + known
    for column in range(4 if sure else 0):
        usual[column] = median(moves[column, :sure])
    if steady:
        usual[4] = median(misses[0, :steady])
    if slot == NOW:
        shared = np.array(
            [agreed(moves[0, :sure]), agreed(moves[1, :sure]), agreed(moves[2, :sure])]
        )
        miss_x, miss_y = agreed(misses[1, :steady]), agreed(misses[2, :steady])
        for thread in range(count):
            mark, guess = seen.marks[state.last[thread]], state.guesses[thread, 1]
            advance(mark, shared, -times[state.slots[thread]], perspective, guess)
            known = state.lengths[thread] > 1
            links.nudges[thread, 0] = miss_x if known else guess[X] - mark[X]
            links.nudges[thread, 1] = miss_y if known else guess[Y] - mark[Y]
        links.paces[:, 0], links.paces[:, 1] = (
            usual[3] if sure else 0.0,
            usual[4] if steady else 0.0,
        )
