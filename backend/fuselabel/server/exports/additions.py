"""What only some exports hold: each object's provenance, and the detectors' raw boxes."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.formats.dataset import Detection, LabelledFrame, LabelledObject
from fuselabel.server.accounts.models import User
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.labelling.models import Proposal, Revision, RevisionKind, StoredObject
from fuselabel.server.projects.setup import Setup


class _Change(NamedTuple):
    entry: StoredObject
    kind: str
    user: str
    at: str


def add_provenance(session: Session, *, setup: Setup, frames: Sequence[LabelledFrame]) -> None:
    """An object belongs to whoever last changed it, not to whoever last submitted its frame."""
    frame_ids = [frame.id for frame in frames]
    history = (
        select(Revision.frame_id, Revision.objects, Revision.kind, User.name, Revision.created_at)
        .join(User, User.id == Revision.user_id)
        .where(Revision.frame_id.in_(frame_ids))
        .order_by(Revision.frame_id, Revision.number)
    )
    changes: dict[int, dict[str, _Change]] = defaultdict(dict)
    for frame_id, objects, kind, user, seconds in session.execute(history):
        at = datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
        before, changes[frame_id] = changes[frame_id], {}
        for entry in objects:
            old = before.get(entry["id"])
            is_same = old is not None and _are_same(old.entry, entry)
            changes[frame_id][entry["id"]] = (
                old if old and is_same else _Change(entry, kind, user, at)
            )
    detectors = _detectors_by_object(session, setup, frame_ids)
    for frame in frames:
        frame.objects = [
            LabelledObject(
                entry.label,
                entry.box,
                entry.attributes,
                entry.track,
                provenance=_provenance(change, detectors.get((frame.id, object_id), [])),
            )
            for entry, (object_id, change) in zip(
                frame.objects, changes[frame.id].items(), strict=True
            )
        ]


def add_detections(
    session: Session,
    *,
    setup: Setup,
    frames: Sequence[LabelledFrame],
    classes: Collection[int] | None,
) -> None:
    names = {detector.id: detector.name for detector in setup.active_detectors}
    query = select(RawDetections.frame_id, RawDetections.detector_id, RawDetections.packed).where(
        RawDetections.frame_id.in_([frame.id for frame in frames]),
        RawDetections.detector_id.in_(names),
    )
    found: dict[int, dict[str, list[Detection]]] = defaultdict(dict)
    for frame_id, detector_id, packed in session.execute(query):
        own = setup.mappers[detector_id].unpack(packed, setup.box_length)
        rows = zip(own.labels.tolist(), own.boxes.tolist(), own.scores.tolist(), strict=True)
        found[frame_id][names[detector_id]] = [
            Detection(setup.class_names[label], box, score)
            for label, box, score in rows
            if classes is None or label in classes
        ]
    for frame in frames:
        frame.detections = found[frame.id]


def _are_same(old: StoredObject, new: StoredObject) -> bool:
    return all(old.get(key) == new.get(key) for key in ("class_id", "box", "attributes", "origin"))


def _provenance(change: _Change, detectors: list[str]) -> dict[str, Any]:
    is_imported = change.kind == RevisionKind.IMPORTED
    origin = "imported" if is_imported else change.entry["origin"]
    return {"origin": origin, "user": change.user, "at": change.at, "detectors": detectors}


def _detectors_by_object(
    session: Session, setup: Setup, frame_ids: Sequence[int]
) -> dict[tuple[int, str], list[str]]:
    names = [detector.name for detector in setup.project.detectors]
    query = select(Proposal.frame_id, Proposal.shown, Proposal.candidates)
    return {
        (frame_id, entry["id"]): [names[source["detector_id"]] for source in entry["sources"]]
        for frame_id, shown, hidden in session.execute(
            query.where(Proposal.frame_id.in_(frame_ids))
        )
        for entry in (*shown, *hidden)
    }
