"""Which prompts a simulated annotator's work leads to, and what following them really costs.

OMP_NUM_THREADS=1 python -m benchmarks.pruning_quality SET_DIR... [--frames N]

Prompts come from the first half of the frames. The real change is measured on the second half,
by replaying with and without the pruned detectors, against the data set's own labels.
"""

import argparse
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fuselabel import fusion, pruning
from fuselabel.formats.replay_set import ReplaySet, read_replay_set
from fuselabel.geometry import RECTANGLE
from fuselabel.replay.annotator import correct, judge
from fuselabel.replay.runner import Step, frame_order, simulate
from fuselabel.server.pruning.sample import MOST_BOXES

LEARNED = fusion.FusionSettings()
COPY, NOISE, WEAK = "copy", "noise", "weak"
Example = tuple[fusion.Frame, fusion.Correction]


def shuffled_slice(data: ReplaySet, frames: int) -> ReplaySet:
    order = frame_order(data, "shuffled")[:frames]
    columns = {
        name: [getattr(data, name)[i] for i in order] for name in ("keys", "frames", "truths")
    }
    return replace(data, **columns)


def with_detector(
    data: ReplaySet, name: str, classes: Sequence[int], outputs: Sequence[fusion.Detections]
) -> ReplaySet:
    new = fusion.Detector(len(data.detector_names), tuple(classes))
    return replace(
        data,
        frames=[
            replace(frame, detections={**frame.detections, new.id: found})
            for frame, found in zip(data.frames, outputs, strict=True)
        ],
        bank=replace(data.bank, detectors=(*data.bank.detectors, new)),
        detector_names=[*data.detector_names, name],
    )


def with_copy(data: ReplaySet, of: int) -> ReplaySet:
    outputs = [frame.detections[of] for frame in data.frames]
    return with_detector(data, COPY, data.bank.detectors[of].classes, outputs)


def with_noise(data: ReplaySet) -> ReplaySet:
    """Five boxes a frame, of real sizes, at random places, with any label and any score."""
    random, outputs = np.random.default_rng(0), []
    real = np.concatenate([truth.boxes for truth in data.truths])
    for frame in data.frames:
        boxes = random.choice(real, 5)
        if boxes.shape[1] == RECTANGLE:
            sides = boxes[:, 2:] - boxes[:, :2]
            corners = random.random((5, 2)) * np.maximum(np.array(frame.size) - sides, 0)
            boxes = np.hstack([corners, corners + sides])
        else:
            boxes[:, :2] = random.uniform(real[:, :2].min(axis=0), real[:, :2].max(axis=0), (5, 2))
        outputs.append(
            fusion.Detections(boxes, random.choice(data.bank.classes, 5), random.random(5))
        )
    return with_detector(data, NOISE, data.bank.classes, outputs)


def with_weak_specialist(data: ReplaySet, label: int) -> ReplaySet:
    """Only it sees this class, on every third frame. The others still claim to know the class."""

    def rows(found: fusion.Detections, keep: np.ndarray) -> fusion.Detections:
        return fusion.Detections(found.boxes[keep], found.labels[keep], found.scores[keep])

    source = next(d.id for d in data.bank.detectors if label in d.classes)
    outputs = [frame.detections[source] for frame in data.frames]
    own = [rows(found, (found.labels == label) & (i % 3 == 0)) for i, found in enumerate(outputs)]
    blind = [
        replace(
            frame, detections={i: rows(d, d.labels != label) for i, d in frame.detections.items()}
        )
        for frame in data.frames
    ]
    return with_detector(replace(data, frames=blind), WEAK, [label], own)


def altered(data: ReplaySet) -> ReplaySet:
    """The specialist's class is cyclists or bicycles. A set with neither gets no specialist."""
    for label, name in enumerate(data.class_names):
        if name.lower() in ("cyclist", "bicycle"):
            data = with_weak_specialist(data, label)
    return with_noise(with_copy(data, 0))


def replay(data: ReplaySet, pruned: Collection[int] = ()) -> list[Step]:
    smaller = replace(data, bank=pruning.without(data.bank, pruned))
    return list(simulate(smaller, range(len(data.frames)), LEARNED))


def checked(data: ReplaySet, steps: Sequence[Step]) -> list[Example]:
    return [
        (frame, correct(step.boxes, judge(step.boxes, step.labels, truth), truth))
        for frame, truth, step in zip(data.frames, data.truths, steps, strict=False)
    ]


def advise(
    examples: Sequence[Example], bank: fusion.Bank, suggested: Collection[int] = ()
) -> list[pruning.Suggestion]:
    """What the server's two jobs make of these frames."""
    counts = fusion.Counts()
    for example in examples:
        counts.add(fusion.tally(*example, bank))
    sources = pruning.Sources(counts, bank)
    pairs = pruning.identical_pairs([f for f, _ in examples[-pruning.TWIN_FRAMES :]], bank)
    twins = pruning.suggest_twins(bank, pairs, sources, seconds={})
    distinct = pruning.without(bank, [twin.detector_id for twin in twins])
    sizes = [sum(len(d.labels) for d in frame.detections.values()) for frame, _ in examples]
    sample = examples[-int(np.cumsum(sizes[::-1]).searchsorted(MOST_BOXES)) - 1 :]
    return twins + pruning.suggest_by_effort(
        distinct,
        pruning.Trial(sample, distinct, LEARNED),
        pruning.Finds(sample, bank),
        sources,
        candidates=[i for i in distinct.ids if all(twin.twin_id != i for twin in twins)],
        seconds={},
        suggested=suggested,
    )


def report(title: str, data: ReplaySet) -> None:
    steps, half = replay(data), len(data.frames) // 2
    examples, frames, suggestions = checked(data, steps), pruning.FIRST_ESTIMATE, []
    while frames <= half:
        start = time.process_time()
        suggestions = advise(examples[:frames], data.bank, [s.detector_id for s in suggestions])
        names = ", ".join(data.detector_names[s.detector_id] for s in suggestions) or "nothing"
        print(f"{title}, {frames} frames, {time.process_time() - start:.1f} s: {names}", flush=True)
        frames = pruning.next_estimate_at(frames)
    whole, pruned = sum(step.outcome.seconds for step in steps[half:]), []
    for detector_id, _, change in suggestions:
        pruned.append(detector_id)
        real = sum(step.outcome.seconds for step in replay(data, pruned)[half:]) / whole - 1
        said = "{:+.1%} ({:+.1%} to {:+.1%})".format(*change) if change else "an exact twin"
        print(f"  then without {data.detector_names[detector_id]}: {said}, really {real:+.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--frames", type=int, default=2000)
    arguments = parser.parse_args()
    for folder in arguments.sets:
        data = shuffled_slice(read_replay_set(folder), arguments.frames)
        report(folder.name, data)
        report(f"{folder.name}, altered", altered(data))
