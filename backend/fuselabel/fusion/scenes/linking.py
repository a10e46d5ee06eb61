"""Link a window's sightings into threads, one for each thing, from the earliest frame on.

Known tracks link their objects. The rest are matched by how much likelier a sighting is to
continue a thread than to be new. Distances are in units of the box's size, and the tolerance
follows how fast and how steadily things move in the window, so no frame rate is assumed.
"""

import math
from typing import NamedTuple

import numpy as np
from fuselabel.fusion.scenes.motion import (
    COS,
    LOG_BREADTH,
    LOG_LENGTH,
    SIN,
    UNIT,
    X,
    Y,
    advance,
    agreed,
    mark_boxes,
    median,
    position,
)
from fuselabel.fusion.scenes.sightings import ACCEPTED, NOW, REJECTED, SLOTS, Sightings

from fuselabel.fusion.data import NO_TRACK
from fuselabel.geometry import RECTANGLE, Floats, Ints
from fuselabel.geometry.arrays import kernel
from fuselabel.geometry.matching import best_assignment


class Gates(NamedTuple):
    jitter: float = 0.1
    swerve: float = 0.25
    fresh: float = 0.3
    fresh_pace: float = 0.5
    gain: float = 8.0
    object_gain: float = 2.0
    tail: float = 2.5
    shape: float = 0.15
    shape_tail: float = 2.0
    other_class: float = 2.0
    unlike: float = 0.4
    weak: float = 0.4
    lapse: float = 1.0
    stretch: float = 2.0
    turn: float = 1.5
    agility: float = 0.7
    shift_cost: float = 5.0
    guess_cost: float = 0.5
    surprise: float = 1.5


GATES = Gates()
CHOICES = 5
LONGEST_LAPSE = 2
"""How many frames a thread without an object may go unseen."""
VOTERS = 12
SURE = 0.5


class Links(NamedTuple):
    rows: Ints
    """By thread and slot: the sighting, or -1."""
    tracks: Ints
    gains: Floats
    """The log odds of the link that reaches the present frame; 0 if there is none."""
    nudges: Floats
    """For a thread unseen now: how far along x and y the motion that others share takes it."""
    speeds: Floats
    """In the box's units for each step, before the present frame."""
    pace: Floats
    """The usual speed of sure threads, and how far they usually are from where expected."""


class _Threads(NamedTuple):
    last: Ints
    slots: Ints
    seen: Ints
    is_object: Ints
    velocities: Floats
    guesses: Floats
    """Two marks for each: by its own motion, and with the motion that all share."""
    variances: Floats


def link(sightings: Sightings, starts: Ints, times: Floats) -> Links:
    marks = mark_boxes(sightings.boxes)
    marks[:, :2] -= marks[:-1, :2].sum(axis=0) / max(len(marks) - 1, 1)
    known, numbers = np.unique(np.append(sightings.tracks, NO_TRACK), return_inverse=True)
    chances = np.where(sightings.rows < 0, 0.2, sightings.chances).clip(0.01, 0.99)
    perspective = sightings.boxes.shape[1] == RECTANGLE
    rows, tracks, *rest = _link(
        marks, sightings.labels, np.log(chances / (1 - chances)), sightings.verdicts,
        numbers[:-1], starts, times, perspective, GATES,
    )  # fmt: skip
    return Links(rows, known[tracks], *rest)


@kernel
def _link(
    marks: Floats,
    labels: Ints,
    levels: Floats,
    verdicts: Ints,
    tracks: Ints,
    starts: Ints,
    times: Floats,
    perspective: bool,
    gates: Gates,
) -> tuple[Ints, Ints, Floats, Floats, Floats, Floats]:
    """`tracks` are numbered from 1, with 0 for none. `levels` are the logits of the chances."""
    most, count = len(marks), 0
    rows = np.full((most, SLOTS), -1, np.int64)
    track_of, thread_of = np.zeros(most, np.int64), np.full(most + 1, -1, np.int64)
    last, slots = np.zeros(most, np.int64), np.zeros(most, np.int64)
    seen, is_object = np.zeros(most, np.int64), np.zeros(most, np.int64)
    velocities, guesses, variances = np.zeros((most, 3)), np.zeros((most, 2, 7)), np.zeros(most)
    threads = _Threads(last, slots, seen, is_object, velocities, guesses, variances)
    link_gains, nudges, speeds, pace = (
        np.zeros(most),
        np.zeros((most, 2)),
        np.zeros(most),
        np.zeros(2),
    )
    shared, speed, surprise = np.zeros(3), 1.0, gates.jitter
    for slot in range(SLOTS):
        first, end = starts[slot], starts[slot + 1]
        partner = np.full(count, -1, np.int64)
        taken = np.zeros(end - first, np.bool_)
        for row in range(first, end):
            thread = thread_of[tracks[row]]
            if tracks[row] and thread >= 0 and partner[thread] < 0:
                partner[thread], taken[row - first] = row, True
        for thread in range(count):
            mark, steps = marks[last[thread]], times[slot] - times[slots[thread]]
            own = velocities[thread]
            advance(mark, own, steps, perspective, guesses[thread, 0])
            advance(
                mark, own if seen[thread] > 1 else shared, steps, perspective, guesses[thread, 1]
            )
            moved = _distance(mark, guesses[thread, 0]) / max(steps, 1e-6)
            if seen[thread] > 1:
                spread = (gates.swerve * moved) ** 2 + (gates.surprise * surprise) ** 2
            else:
                spread = gates.fresh**2 + (gates.fresh_pace * speed) ** 2
            variances[thread] = gates.jitter**2 + spread * steps**2
            if slot == NOW:
                speeds[thread] = moved
        _apply_shift(threads, count, slot, marks, levels, verdicts, first, end, gates)

        columns, gains = np.zeros((count, CHOICES), np.int64), np.zeros((count, CHOICES))
        for thread in range(count):
            lapse = slot - slots[thread] - 1
            if partner[thread] >= 0 or (lapse > LONGEST_LAPSE and not track_of[thread]):
                continue
            before = last[thread]
            base = gates.gain + gates.object_gain * is_object[thread] - gates.lapse * lapse
            base -= math.log(variances[thread] / gates.jitter**2)
            weakest = 0
            for row in range(first, end):
                if taken[row - first] or (track_of[thread] and tracks[row]):
                    continue
                gain = base - gates.other_class * (labels[row] != labels[before])
                gain -= gates.unlike * abs(levels[row] - levels[before])
                gain += gates.weak * min(levels[row], 0.0)
                floor = gains[thread, weakest]
                gain -= _misfit(threads, thread, marks[row], gain - floor, perspective, gates)
                if gain > floor:
                    columns[thread, weakest], gains[thread, weakest] = row - first, gain
                    for choice in range(CHOICES):
                        if gains[thread, choice] < gains[thread, weakest]:
                            weakest = choice
        matched = best_assignment(
            np.arange(count + 1) * CHOICES, columns.ravel(), gains.ravel(), end - first
        )

        # By column: the velocity, the miss along x and y, its length, and the speed.
        moves, sure, steady = np.empty((7, count)), 0, 0
        for thread in range(count):
            if matched[thread] >= 0:
                partner[thread], taken[matched[thread]] = first + matched[thread], True
                for choice in range(CHOICES):
                    if slot == NOW and columns[thread, choice] == matched[thread]:
                        link_gains[thread] = max(link_gains[thread], gains[thread, choice])
            row = partner[thread]
            if row < 0:
                continue
            before, steps = marks[last[thread]], max(times[slot] - times[slots[thread]], 1e-6)
            old, new = position(before, perspective), position(marks[row], perspective)
            agility = gates.agility if seen[thread] > 1 else 1.0
            for axis in range(3):
                change = (new[axis] - old[axis]) / steps - velocities[thread, axis]
                velocities[thread, axis] += agility * change
            if is_object[thread] or min(levels[row], levels[last[thread]]) > 0:
                for axis in range(3):
                    moves[axis, sure] = velocities[thread, axis]
                moves[6, sure] = _distance(before, marks[row]) / steps
                sure += 1
                if seen[thread] > 1:
                    guess = guesses[thread, 0]
                    moves[3, steady] = marks[row, X] - guess[X]
                    moves[4, steady] = marks[row, Y] - guess[Y]
                    moves[5, steady] = _distance(guess, marks[row]) / steps
                    steady += 1
        if slot == NOW:
            pace[0], pace[1] = median(moves[6, :sure]), median(moves[5, :steady])
            miss_x, miss_y = agreed(moves[3, :steady]), agreed(moves[4, :steady])
            for axis in range(3):
                shared[axis] = agreed(moves[axis, :sure])
            for thread in range(count):
                mark, guess = marks[last[thread]], guesses[thread, 1]
                advance(mark, shared, -times[slots[thread]], perspective, guess)
                nudges[thread, 0] = miss_x if seen[thread] > 1 else guess[X] - mark[X]
                nudges[thread, 1] = miss_y if seen[thread] > 1 else guess[Y] - mark[Y]
        if sure:
            speed = median(moves[6, :sure])
            for axis in range(3):
                shared[axis] = median(moves[axis, :sure])
        if steady:
            surprise = median(moves[5, :steady])

        followed, newcomer = count, first
        for thread in range(followed + end - first):
            if thread < followed:
                row = partner[thread]
            else:
                row = -1 if taken[newcomer - first] else newcomer
                thread, newcomer, count = count, newcomer + 1, count + (row >= 0)
            if row < 0:
                continue
            rows[thread, slot], last[thread], slots[thread] = row, row, slot
            seen[thread] += 1
            if verdicts[row] >= REJECTED:
                is_object[thread] = verdicts[row] >= ACCEPTED
            if tracks[row] and thread_of[tracks[row]] < 0:
                track_of[thread], thread_of[tracks[row]] = tracks[row], thread
    return rows[:count], track_of[:count], link_gains[:count], nudges[:count], speeds[:count], pace


@kernel
def _distance(a: Floats, b: Floats) -> float:
    return math.sqrt(((a[X] - b[X]) ** 2 + (a[Y] - b[Y]) ** 2) / (a[UNIT] * b[UNIT]))


@kernel
def _misfit(
    threads: _Threads, thread: int, mark: Floats, limit: float, perspective: bool, gates: Gates
) -> float:
    """Minus the log likelihood of the mark, with heavy tails; or anything past the limit."""
    least, variance = limit + 1, threads.variances[thread]
    # A cuboid mostly moves along its heading.
    stretch = 1.0 if perspective else gates.stretch
    for kind in range(2):
        guess = threads.guesses[thread, kind]
        dx, dy = mark[X] - guess[X], mark[Y] - guess[Y]
        along, across = dx * guess[COS] + dy * guess[SIN], dy * guess[COS] - dx * guess[SIN]
        far = (along**2 / stretch + across**2 * stretch) / (3 * variance * mark[UNIT] * guess[UNIT])
        if far > 300:
            continue
        reshaped = (mark[LOG_LENGTH] - guess[LOG_LENGTH]) ** 2
        reshaped += (mark[LOG_BREADTH] - guess[LOG_BREADTH]) ** 2 / 2
        cost = gates.tail * math.log(1 + far) + gates.guess_cost * (
            kind != (threads.seen[thread] < 2)
        )
        cost += gates.shape_tail * math.log(1 + reshaped / (3 * gates.shape**2))
        cost += gates.turn * (mark[SIN] * guess[COS] - mark[COS] * guess[SIN]) ** 2
        least = min(least, cost)
    return least


@kernel
def _apply_shift(
    threads: _Threads,
    count: int,
    slot: int,
    marks: Floats,
    levels: Floats,
    verdicts: Ints,
    first: int,
    end: int,
    gates: Gates,
) -> None:
    """If the sensor jerked, one shift brings many guesses onto sightings. Try those that bring one."""
    voters, targets = np.empty(VOTERS, np.int64), np.empty(end - first, np.int64)
    voting, aimed = 0, 0
    for thread in range(count):
        sure = threads.is_object[thread] or levels[threads.last[thread]] > 0
        if sure and threads.slots[thread] == slot - 1 and voting < VOTERS:
            voters[voting], voting = thread, voting + 1
    for row in range(first, end):
        if verdicts[row] >= ACCEPTED or levels[row] > 0:
            targets[aimed], aimed = row, aimed + 1
    best, best_x, best_y, dx, dy = -1.0, 0.0, 0.0, 0.0, 0.0
    for trial in range(-1, min(voting, VOTERS // 2) * aimed):
        if trial >= 0:
            guess, mark = threads.guesses[voters[trial // aimed], 1], marks[targets[trial % aimed]]
            dx, dy = mark[X] - guess[X], mark[Y] - guess[Y]
            if _distance(guess, mark) > 6 or abs(mark[LOG_LENGTH] - guess[LOG_LENGTH]) > 0.3:
                continue
        support = 0.0 if trial < 0 else -gates.shift_cost / 4
        for voter in voters[:voting]:
            guess, nearest = threads.guesses[voter, 1], np.inf
            for row in targets[:aimed]:
                gap = (marks[row, X] - guess[X] - dx) ** 2 + (marks[row, Y] - guess[Y] - dy) ** 2
                nearest = min(nearest, gap / guess[UNIT] ** 2)
            support += 1 / (1 + nearest / (3 * gates.jitter) ** 2)
        if support > best:
            best, best_x, best_y = support, dx, dy
        if best > 0.7 * voting:
            break
    for thread in range(count):
        threads.guesses[thread, 1, X] += best_x
        threads.guesses[thread, 1, Y] += best_y
