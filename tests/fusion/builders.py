"""Small frames written out by hand, and a simulated street with unequal detectors."""

from dataclasses import replace

import numpy as np

from fuselabel.formats.replay_set import CUBOID_COLUMNS, RECTANGLE_COLUMNS, ReplaySet, Truth
from fuselabel.fusion import Bank, Correction, Counts, Detections, Detector, Frame, tally
from fuselabel.replay.scenes import Scenes

CAR, VAN, TRUCK = 0, 1, 2
CLASSES = (CAR, VAN, TRUCK)
BOX = [100.0, 100.0, 200.0, 200.0]
SIZE = (1000, 1000)


def bank_of(count, classes=CLASSES):
    return Bank(tuple(Detector(i, classes) for i in range(count)), classes)


def detections(*rows, distributions=None):
    """Rows of (box, label) or (box, label, score)."""
    boxes = np.array([row[0] for row in rows]) if rows else np.empty((0, 4))
    scores = [row[2] if len(row) > 2 else 0.9 for row in rows]
    soft = None if distributions is None else np.array(distributions, float)
    return Detections(boxes, [row[1] for row in rows], scores, soft)


def voting(*labels):
    """A frame with one object, on which each detector gives a label, or None for no box."""
    found = [detections() if label is None else detections((BOX, label)) for label in labels]
    return Frame(dict(enumerate(found)), SIZE)


def correction(*rows, ignored=()):
    boxes = np.array([row[0] for row in rows]) if rows else np.empty((0, 4))
    return Correction(boxes, [row[1] for row in rows], [True] * len(rows), np.array(ignored))


def taught(bank, *lessons):
    """Counts from lessons of (frame, true class, times)."""
    counts = Counts()
    for frame, label, times in lessons:
        for _ in range(times):
            counts.add(tally(frame, correction((BOX, label)), bank))
    return counts


def street(frames=120, detectors=3, classes=3, cuboids=False, seed=0, rescore=lambda s: s):
    """Detector 0 is good. The others miss more, jitter more, and share confident false alarms.
    Every detector calls a van a car, but vans are larger."""
    random = np.random.default_rng(seed)

    def place(cells, scale):
        x, y = cells % 5, cells // 5
        if cuboids:
            sides = np.outer(scale, [4, 2, 1.6])
            return np.column_stack([8 * x + 5, 8 * y - 20, 0 * x, sides, random.random(len(x))])
        corner = np.column_stack([x, y]) * 200.0
        return np.hstack([corner, corner + np.outer(scale, [100, 80])])

    unit = np.array([2, 2, 0.8, 2, 1, 0.8, 0.3] if cuboids else [100, 80, 100, 80])
    listed, truths = [], []
    for _ in range(frames):
        cells = random.permutation(25)[:11]
        labels = random.integers(0, classes, 11)
        boxes = place(cells, np.where(labels == VAN, 1.4, 1) * random.uniform(0.9, 1.1, 11))
        real = np.arange(11) < 8
        found = {}
        for d in range(detectors):
            chances = np.where(real, 0.6, 0.7) if d else np.where(real, 0.95, 0.3)
            seen = random.random(11) < chances
            jitter = random.normal(0, 0.09 if d else 0.03, boxes.shape) * unit
            logits = random.normal(np.where(real, 2, 1 if d else -2), 1)
            named = np.where(labels == VAN, CAR, labels)
            scores = rescore(1 / (1 + np.exp(-logits)))
            found[d] = Detections((boxes + jitter)[seen], named[seen], scores[seen])
        listed.append(Frame(found, None if cuboids else SIZE))
        truths.append(Truth(boxes[real], labels[real], boxes[:0]))
    return ReplaySet(
        keys=[("street", str(i)) for i in range(frames)],
        frames=listed,
        truths=truths,
        bank=bank_of(detectors, tuple(range(classes))),
        class_names=[f"class {i:02}" for i in range(classes)],
        detector_names=[f"d{i}" for i in range(detectors)],
        box_columns=CUBOID_COLUMNS if cuboids else RECTANGLE_COLUMNS,
    )


def examples_of(data):
    return [
        (frame, Correction(boxes, labels, np.ones(len(boxes), bool), ignored))
        for frame, (boxes, labels, ignored, _) in zip(data.frames, data.truths, strict=True)
    ]


def traffic(frames=60, cuboids=False, speed=1):
    """One scene, in which things pass in four lanes. The detectors miss some, call every one a
    car, agree on a false alarm, and see each thing with an offset of its own."""
    random, lanes = np.random.default_rng(0), np.arange(4)
    unit = np.array([2, 1, 0.8, 0, 0, 0, 0] if cuboids else [100, 80, 100, 80])
    labels, offsets = random.integers(0, 2, 999), random.normal(0, 0.1, (999, len(unit))) * unit

    def place(along, lane):
        if cuboids:
            return np.column_stack(
                [along / 20, 5 * lane, np.tile([0, 4, 2, 1.6, 0], (len(lane), 1))]
            )
        return np.column_stack([along, 150 * lane, along + 100, 150 * lane + 80]) + 5.0

    listed, truths = [], []
    for index in range(frames):
        laps, along = np.divmod(220 * lanes + speed * index * (12 + 2 * lanes), 880)
        boxes, tracks = place(along, lanes), 4 * laps + lanes
        apparent = np.vstack([boxes + offsets[tracks], place(np.array([400]), np.array([4]))])
        found = {}
        for d in range(3):
            seen, jitter = random.random(5) < 0.7, random.normal(0, 0.03, apparent.shape) * unit
            scores = random.uniform(0.5, 1, 5)
            found[d] = Detections((apparent + jitter)[seen], np.full(seen.sum(), CAR), scores[seen])
        listed.append(Frame(found, None if cuboids else SIZE))
        truths.append(Truth(boxes, labels[tracks], boxes[:0], tracks))
    return replace(street(frames, cuboids=cuboids), frames=listed, truths=truths)


def examples_in_scenes(data):
    """Each frame with the neighbours that it had when it was opened."""
    scenes = Scenes(data, range(len(data.frames)))
    return [
        (frame := scenes.frame(index), scenes.submit(index, frame, answer))
        for index, (_, answer) in enumerate(examples_of(data))
    ]
