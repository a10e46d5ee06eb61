"""F-SAL's post-validation: show a doubtful box, alone and enlarged, to those that missed it."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from fuselabel.geometry import iou
from fuselabel.worker_protocol import Ask, Doubt, Vote
from fuselabel_workers.crops.cutting import Canvas, on_canvas, region
from fuselabel_workers.detectors import Detector, Found, Pixels

PADDING = 0.15
SAME_OBJECT_IOU = 0.5
# Either half of an object overlaps the whole by about a half; this asks for clearly more.
WHOLE_IOU = 0.7


def look_again(
    image: Pixels, doubts: Sequence[Doubt], detectors: Mapping[int, Detector]
) -> list[Vote]:
    passed = _ask_in_turn(image, doubts, detectors, SAME_OBJECT_IOU)
    # Two halves of one object both pass. If their union shows one object, it takes their place.
    pairs = [(a, b) for a, b in combinations(passed, 2) if _adjoin(image, doubts[a], doubts[b])]
    unions = [_union(doubts[a], doubts[b]) for a, b in pairs]
    votes = []
    for index, vote in _ask_in_turn(image, unions, detectors, WHOLE_IOU).items():
        if all(half in passed for half in pairs[index]):
            for half in pairs[index]:
                del passed[half]
            backers = unions[index].backers | {vote.detector_id: vote.score}
            votes += [replace(vote, detector_id=i, score=score) for i, score in backers.items()]
    return [*votes, *passed.values()]


def _ask_in_turn(
    image: Pixels, doubts: Sequence[Doubt], detectors: Mapping[int, Detector], min_iou: float
) -> dict[int, Vote]:
    """One agreement makes the majority, so later detectors see only what is still in doubt."""
    votes: dict[int, Vote] = {}
    for detector_id, detector in detectors.items():
        waiting = [
            (index, ask)
            for index, doubt in enumerate(doubts)
            for ask in doubt.asks
            if ask.detector_id == detector_id and index not in votes
        ]
        size = getattr(detector, "batch_size", 1)
        for start in range(0, len(waiting), size):
            batch = waiting[start : start + size]
            canvases = [on_canvas(image, doubts[index].box, PADDING) for index, _ in batch]
            results = detector.detect([canvas.pixels for canvas in canvases])
            for (index, ask), canvas, found in zip(batch, canvases, results, strict=True):
                if vote := _agreement(doubts[index], ask, canvas, found, min_iou):
                    votes[index] = vote
    return votes


def _agreement(doubt: Doubt, ask: Ask, canvas: Canvas, found: Found, min_iou: float) -> Vote | None:
    found = found[np.isin(found.labels, ask.labels) & (found.scores >= ask.min_score)]
    if not len(found):
        return None
    boxes, best = canvas.frame_from_canvas(found.boxes), int(found.scores.argmax())
    # Several objects in one crop mean that the candidate is a box round a group.
    if (iou(boxes, boxes[[best]]) < SAME_OBJECT_IOU).any():
        return None
    if iou(boxes[[best]], [doubt.box]).item() < min_iou:
        return None
    return Vote(ask.detector_id, doubt.class_id, boxes[best].tolist(), float(found.scores[best]))


def _adjoin(image: Pixels, first: Doubt, second: Doubt) -> bool:
    crops = [[region(image, doubt.box, PADDING)] for doubt in (first, second)]
    return first.class_id == second.class_id and iou(*crops).item() > 0


def _union(first: Doubt, second: Doubt) -> Doubt:
    corners = np.array([first.box, second.box])
    box = [*corners[:, :2].min(axis=0).tolist(), *corners[:, 2:].max(axis=0).tolist()]
    return replace(first, box=box)
