"""Which of a frame's labels are likely mistakes, and why. Nothing here touches the database.

When a person and the bank disagree, either the person slipped or the bank was wrong. A doubt's
weight is the chance of the first, so the sum over a frame is the number of mistakes to expect.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from fuselabel.geometry import Floats, half_inside, iou, match_boxes
from fuselabel.geometry.boxes import iou_thresholds
from fuselabel.server.batching import batches
from fuselabel.server.labelling.models import MEASURED, Origin, StoredObject
from fuselabel.server.labelling.origins import was_looked_at
from fuselabel.server.labelling.schemas import ProposedObject
from fuselabel.server.review.schemas import Doubt, Reason

SLIP_RATE = 0.02
"""How often a person is taken to spoil a box that was right."""
OVERSIGHT_RATE = 0.1
"""How often a wrong box is taken to stay, when nobody inspected it."""
SUREST = 0.995
DUPLICATE_IOU = 0.9
# Keeps a crowded frame's table of overlaps small.
BOXES_AT_ONCE = 200
LEAST_NAMED = SLIP_RATE
"""Below this, the bank is more likely wrong than right, and its dispute is not worth a mention."""

Entry = Mapping[str, Any]


class Opinion(NamedTuple):
    """What the bank makes of a frame."""

    shown: Sequence[ProposedObject]
    candidates: Sequence[ProposedObject]
    was_seen: bool
    """Whether the annotator started from it."""


def suspicion(objects: Sequence[StoredObject], opinion: Opinion) -> float:
    return sum(doubt["weight"] for doubt in _find(objects, opinion))


def list_doubts(objects: Sequence[StoredObject], opinion: Opinion) -> list[Doubt]:
    """The likeliest first. A flag that nobody inspected is named however little it weighs."""
    named = [
        doubt
        for doubt in _find(objects, opinion)
        if doubt["weight"] >= LEAST_NAMED or doubt["reason"] == Reason.UNSEEN_FLAG
    ]
    return sorted(named, key=lambda doubt: -doubt["weight"])


def _find(objects: Sequence[StoredObject], opinion: Opinion) -> Iterator[Doubt]:
    real = [entry for entry in objects if not entry["ignore"]]
    partners = _partners(real, opinion)
    pairs = [(entry, partners[entry["id"]]) for entry in real if entry["id"] in partners]
    for entry, proposed in pairs:
        if entry["class_id"] != proposed["class_id"]:
            yield _doubt(Reason.DISPUTED_CLASS, entry, proposed, _class_belief(proposed))
        elif proposed["flags"] and _left_unseen(entry):
            wrong = 1 - (proposed["confidence"] or 0)
            yield _doubt(Reason.UNSEEN_FLAG, entry, proposed, wrong, OVERSIGHT_RATE)
    for placed in batches([pair for pair in pairs if pair[0]["origin"] in MEASURED], BOXES_AT_ONCE):
        yield from _displaced(placed)
    used = {proposed["id"] for _, proposed in pairs}
    if left := [entry for entry in opinion.shown if entry["id"] not in used]:
        if regions := [entry for entry in objects if entry["ignore"]]:
            excused = half_inside(_boxes(left), _boxes(regions))
            left = [entry for entry, inside in zip(left, excused, strict=True) if not inside]
        reason = Reason.DELETED if opinion.was_seen else Reason.MISSING
        yield from (_doubt(reason, None, entry, entry["confidence"] or 0) for entry in left)
    if lone := [entry for entry in real if entry["id"] not in partners]:
        backed = [entry for entry, _ in pairs]
        yield from _unbacked(lone, backed, has_opinion=bool(opinion.shown or opinion.candidates))


def _doubt(
    reason: Reason, entry: Entry | None, basis: Entry, belief: float, rate: float = SLIP_RATE
) -> Doubt:
    """`belief` is the bank's, before it saw the labels, that they would be wrong as they are."""
    belief = min(max(belief, 0), SUREST)
    return {
        "reason": reason,
        "object_id": entry["id"] if entry else None,
        "box": basis["box"],
        "class_id": basis["class_id"],
        "weight": round(rate * belief / (rate * belief + 1 - belief), 4),
    }


def _partners(real: Sequence[StoredObject], opinion: Opinion) -> dict[str, ProposedObject]:
    """By object id: the proposed box that it came from, or else one in its place."""
    by_id = {entry["id"]: entry for entry in (*opinion.candidates, *opinion.shown)}
    partners = {entry["id"]: by_id.pop(entry["id"]) for entry in real if entry["id"] in by_id}
    for proposed in (opinion.shown, opinion.candidates):
        lone = [entry for entry in real if entry["id"] not in partners]
        if lone and (free := [entry for entry in proposed if entry["id"] in by_id]):
            rows = match_boxes(_boxes(lone), _boxes(free))[0].tolist()
            partners |= {e["id"]: free[row] for e, row in zip(lone, rows, strict=True) if row >= 0}
    return partners


def _class_belief(proposed: ProposedObject) -> float:
    """A box that may be loose, or false, can still be a car beyond doubt."""
    if others := proposed["alternatives"]:
        return 1 - sum(other["probability"] for other in others)
    return proposed["confidence"] or 0


def _left_unseen(entry: StoredObject) -> bool:
    untouched = entry["origin"] in (Origin.ACCEPTED, Origin.CONFIRMED, Origin.CARRIED)
    return untouched and not was_looked_at(entry)


def _displaced(pairs: Sequence[tuple[StoredObject, ProposedObject]]) -> Iterator[Doubt]:
    placed, fused = (_boxes(side) for side in zip(*pairs, strict=True))
    apart = iou(placed, fused).diagonal() < iou_thresholds(placed)[1]
    for entry, proposed in compress(pairs, apart):
        yield _doubt(Reason.DISPLACED, entry, proposed, proposed["confidence"] or 0)


def _unbacked(
    lone: Sequence[Entry], backed: Sequence[Entry], *, has_opinion: bool
) -> Iterator[Doubt]:
    entries = [*backed, *lone]
    boxes = _boxes(entries)
    for start in range(len(backed), len(entries), BOXES_AT_ONCE):
        end = start + BOXES_AT_ONCE
        # Of two boxes in one place, only the later is the copy.
        nearest = np.tril(iou(boxes[start:end], boxes[:end]), start - 1).max(axis=1)
        for entry, overlap in zip(entries[start:end], nearest.tolist(), strict=True):
            if overlap >= DUPLICATE_IOU:
                yield _doubt(Reason.DUPLICATE, entry, entry, SUREST)
            elif has_opinion:
                yield _doubt(Reason.UNSUPPORTED, entry, entry, 0.5)


def _boxes(entries: Sequence[Entry]) -> Floats:
    return np.array([entry["box"] for entry in entries], float)
