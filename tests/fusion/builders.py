"""Small frames written out by hand, and a simulated street with unequal detectors."""

import numpy as np

from fuselabel.formats.replay_set import CUBOID_COLUMNS, RECTANGLE_COLUMNS, ReplaySet, Truth
from fuselabel.fusion import Bank, Correction, Counts, Detections, Detector, Frame, tally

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
