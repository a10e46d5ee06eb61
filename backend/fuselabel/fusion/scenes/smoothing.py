"""A thread's box now, from its detected and corrected boxes across the window.

Each coordinate is a Gaussian process: steady motion, plus wandering at one of several levels of
liveliness. Detections see it through noise and an offset that changes slowly; a box that a person
placed is nearly exact; an accepted box is fusion's own output, and stands for all that came
before the window. Units are the box's own sides, and steps between frames.
"""

import math

import numpy as np
from scipy.special import softmax

from fuselabel.fusion.scenes.sightings import ACCEPTED, MEASURED, NOW, SLOTS, Sightings
from fuselabel.geometry import RECTANGLE, Floats, Ints
from fuselabel.geometry.arrays import kernel
from fuselabel.geometry.offsets import SHORTEST_SIDE, box_offsets, shift_boxes

DETECTED = 0

# Standard deviations, and the steps over which an error fades.
DETECTION_NOISE = 0.06
LASTING_OFFSET = 0.01
PASSING_OFFSET = 0.02
ACCEPTED_ERROR = 0.014
FADING_STEPS = 3.0
PLACING_NOISE = 0.0045
OVERRULED_ERROR = 0.03
"""Shared by the accepted boxes before a placed one: they still tell the speed, but the place
less. Otherwise one correction would be read as fast motion, and the box would swing to and fro."""
UNBACKED_FACTOR = 2.0
"""On the error of accepted boxes that no detection ever backed."""

LIVELINESS = 0.0003 * 4.6 ** np.arange(6)
SPEED_SHARE = 11.0
SHAKE_SHARE = 1.75
# How the levels are weighed: see `_fit_level` and `smooth`.
NOISE_FREEDOM = 6.0
NOISE_SCALE = 1 / 3
TEMPERING = 0.35
POOLING = 4.0

HELD_FROM = 4.0
"""In standard deviations of a thread's detections: a larger offset from them is kept whole."""


def smooth(sightings: Sightings, rows: Ints, times: Floats, references: Floats) -> Floats:
    """`references` are boxes near the result. Each level of liveliness counts by how well it
    explains the thread, and by how well it explains the other threads."""
    count, columns = references.shape
    repeated = references.repeat(SLOTS, axis=0)
    detected, corrected = (
        _coordinates(boxes[rows.ravel()], repeated).reshape(count, SLOTS, columns)
        for boxes in (sightings.detected, sightings.boxes)
    )
    noises = DETECTION_NOISE * ((1.03 - sightings.fits) / 0.2) ** 0.8 * (sightings.rows >= 0)
    means, merits = _fit_threads(detected, noises[rows], corrected, sightings.verdicts[rows], times)
    weights = softmax(TEMPERING * merits, axis=1)
    weights *= (weights.sum(axis=0) + 0.5) ** POOLING
    return _boxes((weights * means).sum(axis=1) / weights.sum(axis=1), references)


_CENTRE_AND_SIZE = np.array([[0.5, 0, -1, 0], [0, 0.5, 0, -1], [0.5, 0, 1, 0], [0, 0.5, 0, 1]])
_EDGES = np.linalg.inv(_CENTRE_AND_SIZE)


def _coordinates(boxes: Floats, references: Floats) -> Floats:
    """A rectangle's are divided by its height, which undoes perspective."""
    offsets = box_offsets(boxes, references)
    if boxes.shape[1] != RECTANGLE:
        return offsets
    offsets = offsets @ _CENTRE_AND_SIZE
    return np.asarray(offsets / np.maximum(1 + offsets[:, 3:], SHORTEST_SIDE))


def _boxes(coordinates: Floats, references: Floats) -> Floats:
    if references.shape[1] == RECTANGLE:
        coordinates = coordinates / np.maximum(1 - coordinates[:, 3:], 0.5)
        coordinates[:, 2:] = np.maximum(coordinates[:, 2:], -0.9)
        return shift_boxes(references, coordinates @ _EDGES)
    coordinates[:, 3:6] = np.maximum(coordinates[:, 3:6], -0.9)
    return shift_boxes(references, coordinates)


@kernel
def _fit_threads(
    detected: Floats, noises: Floats, corrected: Floats, verdicts: Ints, times: Floats
) -> tuple[Floats, Floats]:
    """By thread, level and coordinate: the estimate, and the level's log likelihood."""
    count, _, columns = detected.shape
    means = np.zeros((count, len(LIVELINESS), columns))
    merits = np.zeros((count, len(LIVELINESS), columns))
    slots, kinds = np.empty(2 * SLOTS, np.int64), np.empty(2 * SLOTS, np.int64)
    # The last column is ones, for the unknown position itself.
    values, errors = np.ones((2 * SLOTS, columns + 1)), np.empty((2 * SLOTS, 2 * SLOTS))
    wandering, fading = _covariances(times)
    for thread in range(count):
        noise, verdict = noises[thread], verdicts[thread]
        seen, fresh, placed_at = _list_observations(noise, verdict, slots, kinds)
        for i in range(seen):
            source = detected if kinds[i] == DETECTED else corrected
            for column in range(columns):
                values[i, column] = source[thread, slots[i], column]
        _hold_offset(values, slots[:seen], kinds[:seen], placed_at)
        accepted = ACCEPTED_ERROR * (1.0 if kinds[0] == DETECTED else UNBACKED_FACTOR)
        for i in range(seen):
            for j in range(i + 1):
                errors[i, j], fade = 0.0, fading[slots[i], slots[j]]
                if kinds[i] == kinds[j] == DETECTED:
                    errors[i, j] = LASTING_OFFSET**2 + PASSING_OFFSET**2 * fade
                elif kinds[i] == kinds[j] == ACCEPTED:
                    errors[i, j] = accepted**2 * fade
                    if slots[i] < placed_at:
                        errors[i, j] += OVERRULED_ERROR**2
            errors[i, i] += (noise[slots[i]] if kinds[i] == DETECTED else PLACING_NOISE) ** 2
        for level in range(len(LIVELINESS)):
            mean, merit = means[thread, level], merits[thread, level]
            _fit_level(values, slots[:seen], fresh, errors, wandering, level, mean, merit)
    return means, merits


@kernel
def _covariances(times: Floats) -> tuple[Floats, Floats]:
    """Between slots: of the motion away from the present position, and of a fading error."""
    wandering, fading = np.empty((SLOTS, SLOTS)), np.empty((SLOTS, SLOTS))
    for i in range(SLOTS):
        for j in range(SLOTS):
            near, far = min(abs(times[i]), abs(times[j])), max(abs(times[i]), abs(times[j]))
            wandering[i, j] = SPEED_SHARE**2 * times[i] * times[j]
            if times[i] * times[j] > 0:
                wandering[i, j] += near**2 * (3 * far - near) / 6 + SHAKE_SHARE**2 * near
            fading[i, j] = math.exp(-abs(times[i] - times[j]) / FADING_STEPS)
    return wandering, fading


@kernel
def _list_observations(
    noise: Floats, verdict: Ints, slots: Ints, kinds: Ints
) -> tuple[int, int, int]:
    """Detections, then placed boxes, then accepted ones. Returns their number, how many of them
    tell how lively the thread is, and the slot of the last earlier box that a person placed.

    Accepted boxes are smooth because fusion made them so: they tell only if nothing is detected.
    """
    seen, placed_at = 0, -1
    for slot in range(SLOTS):
        if noise[slot] > 0:
            slots[seen], kinds[seen], seen = slot, DETECTED, seen + 1
    for slot in range(SLOTS):
        if verdict[slot] == MEASURED:
            slots[seen], kinds[seen], seen = slot, MEASURED, seen + 1
            placed_at = slot if slot < NOW else placed_at
    fresh = seen
    for slot in range(SLOTS):
        # Placing a box overrules the accepted ones before it, unless only they show the motion.
        if verdict[slot] == ACCEPTED and (slot > placed_at or noise[slot] == 0):
            slots[seen], kinds[seen], seen = slot, ACCEPTED, seen + 1
    return seen, fresh if kinds[0] == DETECTED else seen, placed_at


@kernel
def _hold_offset(values: Floats, slots: Ints, kinds: Ints, placed_at: int) -> None:
    """Where detections stand still, and the corrected box stands clear of them, move them onto
    it. Otherwise they would draw it back, a little on each frame."""
    detections, columns = 0, values.shape[1] - 1
    while detections < len(kinds) and kinds[detections] == DETECTED:
        detections += 1
    if detections < 2:
        return
    scatter = 0.0
    for i in range(detections):
        for j in range(i):
            for column in range(columns):
                scatter += (values[i, column] - values[j, column]) ** 2
    scatter /= detections * (detections - 1) * columns
    offsets, pairs, largest = np.zeros(columns), 0, 0.0
    for i in range(detections, len(kinds)):
        for j in range(detections):
            if slots[j] == slots[i] and slots[i] >= placed_at:
                pairs += 1
                for column in range(columns):
                    offsets[column] += values[i, column] - values[j, column]
    for column in range(columns):
        largest = max(largest, abs(offsets[column]) / max(pairs, 1))
    if largest > 0:
        share = 1 / (1 + (HELD_FROM**2 * scatter / largest**2) ** 4)
        for j in range(detections):
            for column in range(columns):
                values[j, column] += share * offsets[column] / pairs


@kernel
def _fit_level(
    values: Floats,
    slots: Ints,
    fresh: int,
    errors: Floats,
    wandering: Floats,
    level: int,
    means: Floats,
    merits: Floats,
) -> None:
    """Generalised least squares by Cholesky's method, for all coordinates at once.

    The likelihood takes the first `fresh` observations. It is Student's, so that the scale of the
    noise is free.
    """
    seen, ones = len(slots), values.shape[1] - 1
    work = np.empty((seen, seen + ones + 1))
    factor, white = work[:, :seen], work[:, seen:]
    for i in range(seen):
        for j in range(i + 1):
            rest = errors[i, j] + LIVELINESS[level] ** 2 * wandering[slots[i], slots[j]]
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            factor[i, j] = math.sqrt(rest) if i == j else rest / factor[j, j]
        for column in range(ones + 1):
            rest = values[i, column]
            for k in range(i):
                rest -= factor[i, k] * white[k, column]
            white[i, column] = rest / factor[i, i]
    for column in range(ones):
        weight, total, square, volume = 0.0, 0.0, 0.0, 1.0
        for i in range(seen):
            weight, total = weight + white[i, ones] ** 2, total + white[i, ones] * white[i, column]
            square, volume = square + white[i, column] ** 2, volume * factor[i, i]
            if i == fresh - 1 and i > 0:
                misfit = NOISE_FREEDOM * NOISE_SCALE + max(square - total**2 / weight, 0.0)
                merits[column] = -(i + NOISE_FREEDOM) / 2 * math.log(misfit)
                merits[column] -= math.log(volume * math.sqrt(weight))
        means[column] = total / weight
