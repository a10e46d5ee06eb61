"""Time fusion and cuboid IoU beside `ensemble-boxes` and shapely, on the same inputs.

OMP_NUM_THREADS=1 python benchmarks/fusion_speed.py SET_DIR...
"""

import sys
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import shapely
from ensemble_boxes import weighted_boxes_fusion

from fuselabel import fusion
from fuselabel.formats.replay_set import ReplaySet, read_replay_set
from fuselabel.geometry import Floats, iou
from fuselabel.replay.runner import frame_order
from fuselabel.replay.scenes import Scenes

ROUNDS = 5
TIMED_FRAMES = 200
CROWD = 3000
LEARNED = fusion.FusionSettings()

Calls = Sequence[Callable[[], object]]


def race(entries: Mapping[str, Calls]) -> dict[str, float]:
    """Processor milliseconds a call: the best of several rounds, in which the entries alternate."""
    best = dict.fromkeys(entries, float("inf"))
    for _ in range(ROUNDS):
        for name, calls in entries.items():
            start = time.process_time()
            for call in calls:
                call()
            best[name] = min(best[name], 1000 * (time.process_time() - start) / len(calls))
    return best


def report(title: str, times: Mapping[str, float], reference: str | None = None) -> None:
    print(title)
    for name, taken in times.items():
        ratio = f"{times[reference] / taken:7.1f}x" if reference in times else ""
        print(f"  {name:32}{taken:9.3f} ms {ratio}")


def weighted_boxes_call(frame: fusion.Frame) -> Callable[[], object]:
    """Its inputs are made beforehand: boxes within the unit square, and positive scores."""
    found = frame.detections.values()
    boxes = [(one.boxes / np.tile(frame.size, 2)).clip(0, 1) for one in found]
    scores = [1 / (1 + np.exp(-one.scores)) for one in found]
    return partial(weighted_boxes_fusion, boxes, scores, [one.labels for one in found])


def crowded(data: ReplaySet, frames: Sequence[fusion.Frame]) -> fusion.Frame:
    """Many frames' boxes piled into one."""
    sizes = np.cumsum([sum(len(d.labels) for d in frame.detections.values()) for frame in frames])
    piled = frames[: sizes.searchsorted(CROWD) + 1]
    columns = ("boxes", "labels", "scores")
    detections = {
        d: fusion.Detections(
            *(np.concatenate([getattr(f.detections[d], name) for f in piled]) for name in columns)
        )
        for d in data.bank.ids
    }
    return replace(frames[0], detections=detections)


def time_fusion(folder: Path) -> None:
    data = read_replay_set(folder)
    bank, order = data.bank, frame_order(data, "shuffled")
    frames = [data.frames[index] for index in order]
    examples = [
        (frame, fusion.Correction(boxes, labels, np.ones(len(boxes), np.bool_), ignored))
        for frame, (boxes, labels, ignored, _) in zip(
            frames, [data.truths[i] for i in order], strict=True
        )
    ]
    tallies = [fusion.tally(*example, bank) for example in examples]
    counts, tenfold = fusion.Counts(), fusion.Counts()
    for one in tallies:
        counts.add(one)
    for _ in range(10):
        tenfold.add(counts.as_tally())
    fusion.fit(examples[:50], bank, LEARNED)
    start = time.process_time()
    model = fusion.fit(examples[-fusion.FIT_WINDOW :], bank, LEARNED)
    fit_seconds = time.process_time() - start

    def proposing(chosen: Sequence[fusion.Frame], known: fusion.Counts, **options: str) -> Calls:
        settings = fusion.FusionSettings(**options)
        return [partial(fusion.propose, frame, bank, known, model, settings) for frame in chosen]

    timed, scratch = frames[:TIMED_FRAMES], fusion.Counts()
    entries = {
        "vote": proposing(timed, counts, method="vote", combiner="majority"),
        "vote with BKS labels": proposing(timed, counts, method="vote"),
        "learned": proposing(timed, counts),
        "learned, ten times the counts": proposing(timed, tenfold),
        "tally": [partial(fusion.tally, *example, bank) for example in examples[:TIMED_FRAMES]],
        "add a tally": [partial(scratch.add, one) for one in tallies[:TIMED_FRAMES]],
    }
    if frames[0].size:
        entries["weighted boxes fusion"] = [weighted_boxes_call(frame) for frame in timed]
    report(f"{folder.name}, a frame", race(entries), "weighted boxes fusion")
    crowd = [crowded(data, frames)]
    entries = {"vote": proposing(crowd, counts, method="vote"), "learned": proposing(crowd, counts)}
    report(f"{folder.name}, {CROWD} boxes in a frame", race(entries))
    tally_bytes = np.mean([len(one.to_bytes()) for one in tallies])
    print(f"  the longest fit takes {fit_seconds:.1f} s; a tally is {tally_bytes:.0f} bytes")


def time_scenes(folder: Path) -> None:
    """The same frames alone and with their neighbours, after the same fit."""
    data, counts, examples = read_replay_set(folder), fusion.Counts(), []
    bank, scenes = data.bank, Scenes(data, frame_order(data, "sequence"))
    for index, (boxes, labels, ignored, _) in enumerate(data.truths[: fusion.FIT_WINDOW]):
        frame = scenes.frame(index)
        drawn = fusion.Correction(boxes, labels, np.ones(len(boxes), np.bool_), ignored)
        examples.append((frame, scenes.submit(index, frame, drawn)))
        counts.add(fusion.tally(*examples[-1], bank))
    fusion.fit(examples[:50], bank, LEARNED)
    start = time.process_time()
    model = fusion.fit(examples, bank, LEARNED)
    fit_seconds = time.process_time() - start
    timed = [frame for frame, _ in examples[:: len(examples) // TIMED_FRAMES + 1]]
    entries = {
        name: [partial(fusion.propose, frame, bank, counts, model, LEARNED) for frame in frames]
        for name, frames in (
            ("alone", [replace(frame, neighbours=()) for frame in timed]),
            ("in its scene", timed),
        )
    }
    report(f"{folder.name}, a frame of a scene", race(entries), "alone")
    print(f"  the longest fit takes {fit_seconds:.1f} s")


def shapely_iou(a: Floats, b: Floats) -> Floats:
    """Vectorised, and intersecting only the pairs that its spatial index finds."""

    def footprints(boxes: Floats) -> np.ndarray:
        centres = boxes[:, :1] + 1j * boxes[:, 1:2]
        corners = boxes[:, 3:4] * [1, -1, -1, 1] + 1j * boxes[:, 4:5] * [1, 1, -1, -1]
        points = centres + corners / 2 * np.exp(1j * boxes[:, 6:])
        return shapely.polygons(np.stack([points.real, points.imag], axis=-1))

    first, second = footprints(a), footprints(b)
    i, j = shapely.STRtree(second).query(first)
    top = np.minimum(a[i, 2] + a[i, 5] / 2, b[j, 2] + b[j, 5] / 2)
    bottom = np.maximum(a[i, 2] - a[i, 5] / 2, b[j, 2] - b[j, 5] / 2)
    common = shapely.area(shapely.intersection(first[i], second[j])) * (top - bottom).clip(0)
    overlap = np.zeros((len(a), len(b)))
    overlap[i, j] = common / (a[i, 3:6].prod(axis=1) + b[j, 3:6].prod(axis=1) - common)
    return overlap


def time_iou() -> None:
    random = np.random.default_rng(0)
    for count, reach in ((20, 40), (200, 40), (100, 2)):
        low, high = [-reach, -reach, -0.3, 1, 1, 1, -3], [reach, reach, 0.3, 5, 2, 2, 3]
        a = random.uniform(low, high, (count, 7))
        b = a + random.normal(0, 0.1, a.shape)
        np.testing.assert_allclose(iou(a, b), shapely_iou(a, b), atol=1e-9)
        entries = {"shapely": [partial(shapely_iou, a, b)], "fuselabel": [partial(iou, a, b)] * 20}
        report(f"IoU of {count} x {count} cuboids within {reach} m", race(entries), "shapely")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="ensemble_boxes")
    fusion.warm_up()
    time_iou()
    for argument in sys.argv[1:]:
        time_fusion(Path(argument))
        time_scenes(Path(argument))
