"""All that is known of how some frames were checked, read in a few queries."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import numpy as np
from sqlalchemy import ColumnElement, LargeBinary, Select, select, type_coerce
from sqlalchemy.orm import InstrumentedAttribute, Session, load_only

from fuselabel import fusion
from fuselabel.geometry import Floats
from fuselabel.server.detectors.evidence import load_raw_evidence
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.frames.models import Frame
from fuselabel.server.imports.teaching import as_taught
from fuselabel.server.insights.layout import Source
from fuselabel.server.labelling.models import Proposal, Revision, RevisionKind
from fuselabel.server.projects.setup import Setup
from fuselabel.server.review.models import Review, Verdict


# Decoding only these fields, into objects that the garbage collector skips, is much quicker.
class _Box(msgspec.Struct, gc=False):
    id: str
    box: tuple[float, ...]


class ShownBox(_Box):
    class_id: int
    flags: tuple[str, ...]
    confidence: float | None


class _StoredBox(_Box):
    class_id: int | None
    """None for an ignore region."""


_SHOWN = msgspec.msgpack.Decoder(list[ShownBox])
_STORED = msgspec.msgpack.Decoder(list[_StoredBox])


class Saved(NamedTuple):
    id: int
    kind: str
    user_id: int
    created_at: float
    active_seconds: float | None
    truth: fusion.Correction
    object_ids: tuple[str, ...]


@dataclass
class Record:
    frame_id: int
    checked: bool
    revisions: list[Saved]
    """The first, the last, and the submissions between them."""
    objections: list[tuple[int, str]]
    """Whose work a reviewer rejected or fixed, and which of the two."""
    proposed: list[ShownBox] | None
    """None unless a person began the frame while a proposal was stored."""
    blind: bool
    detections: dict[int, fusion.Detections]
    timings: list[tuple[int, float]]
    truth: fusion.Correction
    """The last revision's, less what imported labels say nothing about."""

    @property
    def source(self) -> Source:
        if RevisionKind.IMPORTED in (self.revisions[0].kind, self.revisions[-1].kind):
            return Source.IMPORTED
        if self.proposed is None:
            return Source.UNOPENED
        return Source.BLIND if self.blind else Source.SHOWN


def stack_boxes(objects: Sequence[_Box], setup: Setup) -> Floats:
    numbers = chain.from_iterable([entry.box for entry in objects])
    return np.fromiter(numbers, float).reshape(-1, setup.box_length)


def load_records(session: Session, *, setup: Setup, frame_ids: Sequence[int]) -> list[Record]:
    """In the order in which they were first checked."""
    needed = load_only(Frame.width, Frame.height, Frame.revision, Frame.status)
    frames = session.scalars(select(Frame).options(needed).where(Frame.id.in_(frame_ids))).all()
    revisions = _revisions(session, setup, frame_ids)
    proposals = _by_frame(
        session,
        select(Proposal.frame_id, _undecoded(Proposal.shown), Proposal.blind).where(
            Proposal.frame_id.in_(frame_ids)
        ),
    )
    objections = _by_frame(
        session,
        select(Review.frame_id, Review.annotator_id, Review.verdict)
        .where(Review.frame_id.in_(frame_ids), Review.annotator_id.is_not(None))
        .where(Review.verdict != Verdict.ACCEPTED)
        .group_by(Review.frame_id, Review.revision, Review.annotator_id, Review.verdict),
    )
    timings = _by_frame(
        session,
        select(RawDetections.frame_id, RawDetections.detector_id, RawDetections.seconds).where(
            RawDetections.frame_id.in_(frame_ids), RawDetections.seconds.is_not(None)
        ),
    )
    evidence = load_raw_evidence(session, setup=setup, frames=frames)
    examples = [(evidence[frame.id], revisions[frame.id][-1].truth) for frame in frames]
    examples = as_taught(session, frames=frames, examples=examples)
    active, voters, records = setup.bank.class_set, setup.bank.ids, []
    for frame, (found, correction) in zip(frames, examples, strict=True):
        proposed, blind = None, False
        if proposals[frame.id] and revisions[frame.id][0].kind == RevisionKind.SUBMITTED:
            [(shown, blind)] = proposals[frame.id]
            proposed = [box for box in _SHOWN.decode(shown) if box.class_id in active]
        record = Record(
            frame_id=frame.id,
            checked=frame.is_checked,
            revisions=revisions[frame.id],
            objections=objections[frame.id],
            proposed=proposed,
            blind=blind,
            detections={i: one for i, one in found.detections.items() if i in voters},
            timings=timings[frame.id],
            truth=correction,
        )
        records.append(record)
    return sorted(records, key=lambda record: record.revisions[0].id)


def _revisions(session: Session, setup: Setup, frame_ids: Sequence[int]) -> dict[int, list[Saved]]:
    telling = (
        (Revision.number == 1)
        | (Revision.number == Frame.revision)
        | (Revision.kind == RevisionKind.SUBMITTED)
    )
    facts = (Revision.id, Revision.kind, Revision.user_id, Revision.created_at)
    query = (
        select(Revision.frame_id, *facts, Revision.active_seconds, _undecoded(Revision.objects))
        .join(Frame, Frame.id == Revision.frame_id)
        .where(Revision.frame_id.in_(frame_ids), telling)
        .order_by(Revision.frame_id, Revision.number)
    )
    return {
        frame_id: [Saved._make((*row[:-1], *_to_truth(row[-1], setup))) for row in rows]
        for frame_id, rows in _by_frame(session, query).items()
    }


def _to_truth(packed: bytes, setup: Setup) -> tuple[fusion.Correction, tuple[str, ...]]:
    """An object of an archived class is neither one to find nor background: an ignore region."""
    objects, active = _STORED.decode(packed), setup.bank.class_set
    real = [entry for entry in objects if entry.class_id in active]
    truth = fusion.Correction(
        boxes=stack_boxes(real, setup),
        labels=np.array([entry.class_id for entry in real], np.int64),
        measured=np.zeros(len(real), bool),
        ignored=stack_boxes([entry for entry in objects if entry.class_id not in active], setup),
    )
    return truth, tuple([entry.id for entry in real])


def _undecoded(column: InstrumentedAttribute[Any]) -> ColumnElement[bytes]:
    return type_coerce(column, LargeBinary)


def _by_frame(session: Session, query: Select[*tuple[Any, ...]]) -> dict[int, list[Any]]:
    rows: dict[int, list[Any]] = defaultdict(list)
    for row in session.connection().execute(query).all():
        rows[row[0]].append(row[1:])
    return rows
