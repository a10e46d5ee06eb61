"""Measure fusion beyond what `fuselabel replay` prints.

OMP_NUM_THREADS=1 python benchmarks/fusion_quality.py MEASURE SET_DIR...
    [--every N] [--detectors NAME...]
"""

import argparse
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
from ensemble_boxes import weighted_boxes_fusion

from fuselabel import fusion
from fuselabel.formats.replay_set import ReplaySet, read_replay_set
from fuselabel.fusion.settings import Combiner
from fuselabel.geometry import Floats
from fuselabel.replay import baselines
from fuselabel.replay.annotator import Outcome, Verdict, correct, judge, total
from fuselabel.replay.report import identity_switches
from fuselabel.replay.runner import frame_order, simulate

FIRST_FRAMES = 100
VARIATION_FRAMES = 500
LEARNED = fusion.FusionSettings()


def best_alone(data: ReplaySet, order: Sequence[int]) -> list[Outcome]:
    tuned = baselines.with_tuned_detectors(data, order)
    runs = [[s.outcome for s in baselines.one_detector(tuned, order, d)] for d in data.bank.ids]
    return min(runs, key=lambda outcomes: total(outcomes).effort)


def weighted_boxes_effort(data: ReplaySet, order: Sequence[int]) -> None:
    """With thresholds tuned on the frames scored, and tuned on the other half of the frames."""
    fused = []
    for index in order:
        frame = data.frames[index]
        found, size = frame.detections.values(), np.tile(frame.size, 2)
        boxes, scores, labels = weighted_boxes_fusion(
            [(one.boxes / size).clip(0, 1) for one in found],
            [one.scores for one in found],
            [one.labels for one in found],
        )
        fused.append(fusion.Detections(boxes * size, labels, scores))
    halves = [baselines.best_thresholds(data, order[k::2], fused[k::2]) for k in (1, 0)]
    whole = [baselines.best_thresholds(data, order, fused)] * 2
    for name, thresholds in (("in hindsight", whole), ("on the other half", halves)):
        kept = [baselines.above(one, thresholds[place % 2]) for place, one in enumerate(fused)]
        outcome = total(
            baselines.show(index, one.boxes, one.labels, one.scores, data.truths[index]).outcome
            for index, one in zip(order, kept, strict=True)
        )
        print(f"  weighted boxes fusion, thresholds tuned {name}: {outcome.effort:.4f}")


def effort(data: ReplaySet) -> None:
    order = frame_order(data, "shuffled")
    steps = list(simulate(data, order, LEARNED))
    outcomes, alone = [step.outcome for step in steps], best_alone(data, order)
    for name, part in (("all frames", slice(None)), ("first frames", slice(FIRST_FRAMES))):
        ours, theirs = total(outcomes[part]).effort, total(alone[part]).effort
        print(f"  {name}: learned {ours:.4f}, best detector {theirs:.4f}")
    whole = total(outcomes)
    risk = 1 - np.concatenate([s.confidence[s.verdicts != Verdict.IGNORED] for s in steps]).mean()
    print(f"  flagged {whole.flagged_share:.1%}, catching {whole.errors_flagged:.1%}")
    print(f"  wrong boxes: {risk:.1%} expected, {whole.wrong / (whole.wrong + whole.correct):.1%}")
    scores = [one.scores for frame in data.frames for one in frame.detections.values()]
    if data.frames[0].size and np.concatenate(scores).min() >= 0:
        weighted_boxes_effort(data, order)


def combiners(data: ReplaySet) -> None:
    """Wrong labels among the objects that the vote finds, learning as it goes."""
    order = frame_order(data, "shuffled")
    data, counts = baselines.with_tuned_detectors(data, order), fusion.Counts()
    settings = {c: fusion.FusionSettings(method="vote", combiner=c) for c in get_args(Combiner)}
    errors, found = dict.fromkeys(settings, 0), 0
    for index in order:
        frame, truth = data.frames[index], data.truths[index]
        fused = {c: fusion.propose(frame, data.bank, counts, None, s) for c, s in settings.items()}
        shown = fused["majority"].shown
        boxes = fused["majority"].boxes[shown]
        judgement = judge(boxes, fused["majority"].labels[shown], truth)
        real = judgement.objects >= 0
        found += real.sum()
        for name, proposal in fused.items():
            labels = proposal.labels[shown][real]
            errors[name] += int((labels != truth.labels[judgement.objects[real]]).sum())
        counts.add(fusion.tally(frame, correct(boxes, judgement, truth), data.bank))
    print(f"  {found} objects: {errors}")


def rescored(data: ReplaySet, change: Callable[[Floats], Floats]) -> ReplaySet:
    frames = [
        fusion.Frame({d: replace(one, scores=change(one.scores)) for d, one in found.items()}, size)
        for found, size in ((frame.detections, frame.size) for frame in data.frames)
    ]
    return replace(data, frames=frames)


def variations(data: ReplaySet) -> None:
    """Another shuffle, cut short, with parts of the bank, other scores, and late fits."""
    order = frame_order(data, "shuffled", seed=7)[:VARIATION_FRAMES]
    detectors = data.bank.detectors

    def part(chosen: slice) -> ReplaySet:
        return replace(data, bank=replace(data.bank, detectors=detectors[chosen]))

    for name, varied, delay in (
        ("whole bank", data, 0),
        ("fits 100 frames late", data, 100),
        ("no fit", data, len(order)),
        ("scores x 100", rescored(data, lambda scores: 100 * scores), 0),
        ("scores x 8 - 5", rescored(data, lambda scores: 8 * scores - 5), 0),
        ("identical scores", rescored(data, np.ones_like), 0),
        ("last detector", part(slice(-1, None)), 0),
        ("first two detectors", part(slice(2)), 0),
    ):
        outcome = total(step.outcome for step in simulate(varied, order, LEARNED, delay))
        print(
            f"  {name:22} learned {outcome.effort:.4f}, flagged {outcome.flagged_share:.1%}; "
            f"best detector {total(best_alone(varied, order)).effort:.4f}",
            flush=True,
        )


def scenes(data: ReplaySet) -> None:
    """Sequence against shuffled frames, and against copying the last frame."""
    order = frame_order(data, "sequence")
    for name, run in (
        ("sequence", simulate(data, order, LEARNED, in_scenes=True)),
        ("shuffled", simulate(data, frame_order(data, "shuffled"), LEARNED)),
        ("copy last", baselines.copy_last(data, order)),
    ):
        steps = list(run)
        outcome, (switches, links) = total(s.outcome for s in steps), identity_switches(data, steps)
        print(
            f"  {name:10} {outcome.effort:.4f}, flagged {outcome.flagged_share:.1%}, "
            f"catching {outcome.errors_flagged:.1%}"
            + f"; {switches} identity switches in {links} links"
            * (links > 0),
            flush=True,
        )


def thinned(data: ReplaySet, every: int, detectors: Sequence[str] | None) -> ReplaySet:
    """One frame in `every`, with only the named detectors."""
    names = data.detector_names if detectors is None else detectors
    chosen = tuple(data.bank.detectors[data.detector_names.index(name)] for name in names)
    return replace(
        data,
        keys=data.keys[::every],
        frames=data.frames[::every],
        truths=data.truths[::every],
        bank=replace(data.bank, detectors=chosen),
    )


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="ensemble_boxes")
    measures = {measure.__name__: measure for measure in (effort, combiners, variations, scenes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--detectors", nargs="*")
    arguments = parser.parse_args()
    for folder in arguments.sets:
        print(folder.name, flush=True)
        data = thinned(read_replay_set(folder), arguments.every, arguments.detectors)
        measures[arguments.measure](data)
