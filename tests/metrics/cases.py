"""Frames to score: real ones, and random ones on a coarse grid, where everything ties."""

from typing import NamedTuple

import numpy as np

from fuselabel.formats.replay_set import read_replay_set
from fuselabel.fusion import Bank, Correction, Detections
from fuselabel.fusion.learned.answers import pool_answers
from fuselabel.metrics.matches import pool_found
from tests.support.datasets import DATA

NAMES = ["car", "barrier", "traffic_cone", "bus"]


class Case(NamedTuple):
    outputs: list[Detections]
    truths: list[Correction]
    names: list[str]

    def pooled(self):
        bank = Bank((), tuple(range(len(self.names))))
        return pool_found(dict(enumerate(self.outputs))), pool_answers(self.truths, bank)

    @property
    def objects(self):
        return dict(enumerate(np.bincount(self.pooled()[1].labels).tolist()))


def truth(boxes, labels, ignored):
    return Correction(boxes, labels, np.ones(len(labels), bool), ignored)


def real_cases(name, frames):
    """One for each detector."""
    data = read_replay_set(DATA / "replay" / name)
    rows = np.random.default_rng(0).permutation(len(data.frames))[:frames]
    truths = [truth(*data.truths[row][:3]) for row in rows]
    return [
        Case([data.frames[row].detections[i] for row in rows], truths, data.class_names)
        for i in data.bank.ids
    ]


def rectangles(rng, count):
    corners = rng.integers(0, 4, (count, 2)) * 10.0
    return np.hstack([corners, corners + rng.integers(2, 6, (count, 2)) * 10])


def cuboids(rng, count):
    centres, sizes = rng.integers(0, 12, (count, 3)) / 2, rng.integers(1, 5, (count, 3))
    return np.column_stack([centres, sizes, rng.uniform(-np.pi, np.pi, count)])


def random_case(seed, make, regions=2):
    """The last class is never true, some frames are empty, and one is very crowded."""
    rng = np.random.default_rng(seed)
    outputs, truths = [], []
    for frame in range(12):
        objects = rng.integers(0, 9)
        boxes, labels = make(rng, objects), rng.integers(0, len(NAMES) - 1, objects)
        truths.append(truth(boxes, labels, make(rng, rng.integers(0, regions + 1))))
        copied, strays = rng.random(objects) < 0.6, 450 if frame == 5 else rng.integers(0, 9)
        outputs.append(
            Detections(
                np.vstack([boxes[copied], make(rng, strays)]),
                np.append(labels[copied], rng.integers(0, len(NAMES), strays)),
                np.append(rng.integers(3, 9, copied.sum()), rng.integers(1, 7, strays)) / 8,
            )
        )
    return Case(outputs, truths, NAMES)
