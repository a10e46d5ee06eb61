"""Which prompts a simulated annotator's work leads to, and what following them really costs.

OMP_NUM_THREADS=1 python -m benchmarks.pruning_quality SET_DIR... [--frames N]

Prompts come from the first half of the frames. The real change is measured on the second half,
with and without the pruned detectors, against the data set's own labels. Each set is run as it
is, and on half as many frames with a copy, a noise detector and a weak specialist added.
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
from fuselabel.metrics.corrections import count, judge
from fuselabel.replay.annotator import correct
from fuselabel.replay.runner import frame_order, simulate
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


def checked(data: ReplaySet, frames: int) -> list[Example]:
    """The first frames, as the simulated annotator submits them."""
    return [
        (frame, correct(step.boxes, judge(step.boxes, step.labels, truth), truth))
        for step in simulate(data, range(frames), LEARNED)
        for frame, truth in [(data.frames[step.frame], data.truths[step.frame])]
    ]


def counts_of(examples: Sequence[Example], bank: fusion.Bank) -> fusion.Counts:
    counts = fusion.Counts()
    for example in examples:
        counts.add(fusion.tally(*example, bank))
    return counts


def later_seconds(data: ReplaySet, examples: Sequence[Example], pruned: Collection[int]) -> float:
    """Recount and refit, as pruning does, and then correct the frames after the examples."""
    bank, seconds = pruning.without(data.bank, pruned), 0.0
    counts, model = counts_of(examples, bank), fusion.fit(examples, bank, LEARNED)
    for frame, truth in list(zip(data.frames, data.truths, strict=True))[len(examples) :]:
        proposal = fusion.propose(frame, bank, counts, model, LEARNED)
        shown = proposal.shown
        seconds += count(judge(proposal.boxes[shown], proposal.labels[shown], truth), truth).seconds
    return seconds


def advise(
    examples: Sequence[Example], bank: fusion.Bank, suggested: Collection[int] = ()
) -> list[pruning.Suggestion]:
    """What the server's two jobs make of these frames."""
    sources = pruning.Sources(counts_of(examples, bank), bank)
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
    examples, frames, suggestions = checked(data, len(data.frames) // 2), pruning.FIRST_ESTIMATE, []
    while frames <= len(examples):
        start = time.process_time()
        suggestions = advise(examples[:frames], data.bank, [s.detector_id for s in suggestions])
        names = ", ".join(data.detector_names[s.detector_id] for s in suggestions) or "nothing"
        print(f"{title}, {frames} frames, {time.process_time() - start:.1f} s: {names}", flush=True)
        frames = pruning.next_estimate_at(frames)
    whole, pruned = later_seconds(data, examples, []) if suggestions else 0, []
    for detector_id, _, change in suggestions:
        pruned.append(detector_id)
        real = later_seconds(data, examples, pruned) / whole - 1
        said = "{:+.1%} ({:+.1%} to {:+.1%})".format(*change) if change else "an exact twin"
        print(f"  then without {data.detector_names[detector_id]}: {said}, really {real:+.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--frames", type=int, default=2000)
    arguments = parser.parse_args()
    for folder in arguments.sets:
        data = read_replay_set(folder)
        report(folder.name, shuffled_slice(data, arguments.frames))
        report(f"{folder.name}, altered", altered(shuffled_slice(data, arguments.frames // 2)))
