"""Label a replay set frame by frame: propose, score, and only then learn."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from fuselabel import fusion
from fuselabel.formats.replay_set import ReplaySet
from fuselabel.geometry import Floats, Ints, Mask
from fuselabel.replay.annotator import Outcome, correct, count, judge
from fuselabel.replay.scenes import Scenes

Order = Literal["shuffled", "sequence"]


class Step(NamedTuple):
    """What was shown on one frame, and the corrections that it needed."""

    frame: int
    boxes: Floats
    labels: Ints
    confidence: Floats
    flagged: Mask
    verdicts: Ints
    outcome: Outcome
    tracks: Ints | None = None
    """In a scene, the track that each true object had once the frame was submitted."""


def frame_order(data: ReplaySet, order: Order, seed: int = 0) -> list[int]:
    if order == "sequence":
        return list(range(len(data.frames)))
    return list(np.random.default_rng(seed).permutation(len(data.frames)).tolist())


def simulate(
    data: ReplaySet,
    order: Sequence[int],
    settings: fusion.FusionSettings,
    fit_delay: int = 0,
    in_scenes: bool = False,
) -> Iterator[Step]:
    """`fit_delay` is how many frames are labelled while a fit runs in the background."""
    counts = fusion.Counts()
    model: fusion.Model | None = None
    examples: deque[tuple[fusion.Frame, fusion.Correction]] = deque(maxlen=fusion.FIT_WINDOW)
    running: deque[tuple[int, fusion.Model | None]] = deque()
    last_fit, scenes = 0, Scenes(data, order) if in_scenes else None
    for position, index in enumerate(order):
        while running and running[0][0] <= position:
            model = running.popleft()[1]
        frame = scenes.frame(index) if scenes else data.frames[index]
        truth = data.truths[index]
        proposal = fusion.propose(frame, data.bank, counts, model, settings)
        shown = proposal.shown
        boxes, labels = proposal.boxes[shown], proposal.labels[shown]
        flagged = proposal.flags[shown] != 0
        judgement = judge(boxes, labels, truth)
        outcome = count(judgement, truth, flagged)
        correction = correct(boxes, judgement, truth, proposal.tracks[shown])
        if scenes:
            correction = scenes.submit(index, frame, correction)
        confidence, tracks = proposal.confidence[shown], correction.tracks if scenes else None
        yield Step(index, boxes, labels, confidence, flagged, judgement.verdicts, outcome, tracks)

        counts.add(fusion.tally(frame, correction, data.bank))
        examples.append((frame, correction))
        if fusion.refit_due(counts.frames, last_fit):
            last_fit = counts.frames
            running.append((last_fit + fit_delay, fusion.fit(list(examples), data.bank, settings)))
