"""Made-up frames, and detectors whose worth is known."""

import numpy as np

from fuselabel import fusion
from tests.support.api import detection, drawn

CAR, PERSON, CYCLIST = range(3)
CLASS_NAMES = ["car", "person", "cyclist"]
SIZE = (640, 480)


def objects_on(number, cyclists_on=()):
    """Twelve in a grid, shaken a little."""
    random = np.random.default_rng(number)
    grid = np.array(
        [[20 + 150 * column, 20 + 150 * row] for column in range(4) for row in range(3)]
    )
    corners = grid + random.uniform(0, 30, grid.shape)
    labels = random.integers(CAR, PERSON + 1, len(grid))
    if number in cyclists_on:
        labels[0] = CYCLIST
    return np.hstack([corners, corners + 90]), labels


def seeing(share, seed, classes=(CAR, PERSON), jitter=0.0):
    """It finds this share of those classes' objects. Two with one seed find the same."""

    def detect(number, boxes, labels):
        random = np.random.default_rng([seed, number])
        found = (random.random(len(boxes)) < share) & np.isin(labels, classes)
        own = boxes + random.normal(0, 1, boxes.shape)
        own += np.random.default_rng([seed, number, 1]).normal(0, jitter, boxes.shape)
        return fusion.Detections(own[found], labels[found], random.uniform(0.6, 1, found.sum()))

    return detect


def noise(number, boxes, labels):
    random = np.random.default_rng([99, number])
    corners = random.uniform(0, 400, (3, 2))
    return fusion.Detections(
        np.hstack([corners, corners + 40]), random.integers(0, 3, 3), random.random(3)
    )


def checked_frames(detectors, count=100, cyclists_on=()):
    """Examples, and their bank, in which every detector claims to know every class."""
    examples = []
    for number in range(count):
        boxes, labels = objects_on(number, cyclists_on)
        found = {i: detect(number, boxes, labels) for i, detect in enumerate(detectors)}
        correction = fusion.Correction(boxes, labels, np.ones(len(boxes), bool), boxes[:0])
        examples.append((fusion.Frame(found, SIZE), correction))
    classes = (CAR, PERSON, CYCLIST)
    bank = fusion.Bank(tuple(fusion.Detector(i, classes) for i in range(len(detectors))), classes)
    return examples, bank


def push_frames(api, project, detectors, count, cyclists_on=()):
    """Push more frames with these detectors' boxes, and return their ids by number."""

    def pushed(found):
        rows = zip(found.labels, found.boxes.tolist(), found.scores.tolist(), strict=True)
        return [detection(CLASS_NAMES[label], box, score) for label, box, score in rows]

    first = len(api.frames(project))
    numbers = range(first, first + count)
    frames = [
        {name: pushed(detect(n, *objects_on(n, cyclists_on))) for name, detect in detectors.items()}
        for n in numbers
    ]
    return dict(zip(numbers, api.add_frames(project, frames)[first:], strict=True))


def label_frames(api, frame_ids, cyclists_on=()):
    for number, frame_id in frame_ids.items():
        boxes, labels = objects_on(number, cyclists_on)
        objects = [
            drawn(CLASS_NAMES[c], box) for c, box in zip(labels, boxes.tolist(), strict=True)
        ]
        api.submit({"frame": {"id": frame_id, "revision": 0}}, objects)
