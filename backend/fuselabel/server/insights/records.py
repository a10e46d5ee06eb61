"""All that is known of how some frames were checked, read in a few queries."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import LargeBinary, Select, select, type_coerce
from sqlalchemy.orm import Session, load_only

from fuselabel import fusion
from fuselabel.server.detectors.evidence import load_raw_evidence
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.frames.models import Frame
from fuselabel.server.imports.teaching import as_taught
from fuselabel.server.insights.layout import Source
from fuselabel.server.labelling.models import Proposal, Revision, RevisionKind, StoredObject
from fuselabel.server.learning.examples import to_correction
from fuselabel.server.projects.setup import Setup
from fuselabel.server.review.models import Review, Verdict


class ShownBox(msgspec.Struct, gc=False):
    """The part of a proposed object that is scored. The rest is skipped, which is much quicker."""

    id: str
    class_id: int
    box: list[float]
    flags: list[str]
    confidence: float | None


_SHOWN = msgspec.msgpack.Decoder(list[ShownBox])


class Saved(NamedTuple):
    id: int
    kind: str
    user_id: int
    created_at: float
    active_seconds: float | None
    objects: list[StoredObject]


class Truth(NamedTuple):
    correction: fusion.Correction
    ids: list[str]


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
    truth: Truth

    @property
    def source(self) -> Source:
        if RevisionKind.IMPORTED in (self.revisions[0].kind, self.revisions[-1].kind):
            return Source.IMPORTED
        if self.proposed is None:
            return Source.UNOPENED
        return Source.BLIND if self.blind else Source.SHOWN


def to_truth(objects: Sequence[StoredObject], setup: Setup) -> Truth:
    """An object of an archived class is neither one to find nor background: an ignore region."""
    active = setup.bank.class_set
    objects = [o if o["class_id"] in active else {**o, "ignore": True} for o in objects]
    ids = [entry["id"] for entry in objects if not entry["ignore"]]
    return Truth(to_correction(objects, setup.box_length), ids)


def load_records(session: Session, *, setup: Setup, frame_ids: Sequence[int]) -> list[Record]:
    """In the order in which they were first checked."""
    needed = load_only(Frame.width, Frame.height, Frame.revision, Frame.status)
    frames = session.scalars(select(Frame).options(needed).where(Frame.id.in_(frame_ids))).all()
    revisions = _revisions(session, frame_ids)
    proposals = _by_frame(
        session,
        select(Proposal.frame_id, type_coerce(Proposal.shown, LargeBinary), Proposal.blind).where(
            Proposal.frame_id.in_(frame_ids)
        ),
    )
    objections = _by_frame(
        session,
        select(Review.frame_id, Review.annotator_id, Review.verdict)
        .where(Review.frame_id.in_(frame_ids), Review.annotator_id.is_not(None))
        .where(Review.verdict != Verdict.ACCEPTED),
    )
    timings = _by_frame(
        session,
        select(RawDetections.frame_id, RawDetections.detector_id, RawDetections.seconds).where(
            RawDetections.frame_id.in_(frame_ids), RawDetections.seconds.is_not(None)
        ),
    )
    evidence = load_raw_evidence(session, setup=setup, frames=frames)
    truths = {frame.id: to_truth(revisions[frame.id][-1].objects, setup) for frame in frames}
    examples = [(evidence[frame.id], truths[frame.id].correction) for frame in frames]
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
            truth=Truth(correction, truths[frame.id].ids),
        )
        records.append(record)
    return sorted(records, key=lambda record: record.revisions[0].id)


def _revisions(session: Session, frame_ids: Sequence[int]) -> dict[int, list[Saved]]:
    telling = (
        (Revision.number == 1)
        | (Revision.number == Frame.revision)
        | (Revision.kind == RevisionKind.SUBMITTED)
    )
    query = (
        select(Revision.frame_id, *(getattr(Revision, name) for name in Saved._fields))
        .join(Frame, Frame.id == Revision.frame_id)
        .where(Revision.frame_id.in_(frame_ids), telling)
        .order_by(Revision.frame_id, Revision.number)
    )
    return {i: [Saved(*row) for row in rows] for i, rows in _by_frame(session, query).items()}


def _by_frame(session: Session, query: Select[*tuple[Any, ...]]) -> dict[int, list[Any]]:
    rows: dict[int, list[Any]] = defaultdict(list)
    for row in session.connection().execute(query).all():
        rows[row[0]].append(row[1:])
    return rows
