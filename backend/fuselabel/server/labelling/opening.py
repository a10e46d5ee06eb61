"""Opening a frame: the lease, the proposal or last revision, and the caller's draft."""

from sqlalchemy import bindparam, exists, select
from sqlalchemy.orm import Session, aliased

from fuselabel.server.accounts.models import User
from fuselabel.server.database.dialects import now
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.labelling.leases import take_lease
from fuselabel.server.labelling.models import Draft, EditedObject, Origin, Proposal, StoredObject
from fuselabel.server.labelling.proposals import propose_afresh
from fuselabel.server.labelling.revisions import latest_objects
from fuselabel.server.labelling.schemas import DraftObject, ProposedObject, Task, TaskObject
from fuselabel.server.projects.setup import Setup

_other = aliased(Frame)
_sibling = select(_other.id).where(_other.project_id == Frame.project_id).limit(1)
_waiting = _sibling.with_only_columns(_other.media_id).where(
    _other.status == FrameStatus.TODO, _other.leased_by.is_(None), _other.id != Frame.id
)
_holder = select(User.name).where(User.id == Frame.leased_by, Frame.leased_until >= now())
SURROUNDINGS = select(
    _sibling.where(_other.id < Frame.id).order_by(_other.id.desc()).label("previous_id"),
    _sibling.where(_other.id > Frame.id).order_by(_other.id).label("next_id"),
    _waiting.order_by(_other.id).label("upcoming_media"),
    _waiting.with_only_columns(_other.cameras).order_by(_other.id).label("upcoming_cameras"),
    _holder.label("holder"),
    exists().where(Draft.frame_id == Frame.id).label("has_drafts"),
).where(Frame.id == bindparam("frame_id"))


def open_frame(
    session: Session, *, setup: Setup, frame: Frame, user_id: int, lease_seconds: float
) -> Task:
    """The frame must be locked."""
    around = session.execute(SURROUNDINGS, {"frame_id": frame.id}).one()
    leased = take_lease(session, frame_id=frame.id, user_id=user_id, seconds=lease_seconds)
    # Boxes must never move under someone's cursor, nor under their draft.
    frozen = frame.revision or around.has_drafts or not leased
    proposal = session.get(Proposal, frame.id) if frozen or around.holder else None
    if not frame.revision and (proposal is None or proposal.lacks_detections):
        kept = proposal if frozen else None
        proposal = propose_afresh(session, setup=setup, frame=frame, kept=kept)
    objects = [_proposed(setup, entry) for entry in (proposal.shown if proposal else [])]
    candidates = [_proposed(setup, entry) for entry in (proposal.candidates if proposal else [])]
    if frame.revision:
        unused = {entry["id"]: entry for entry in (*objects, *candidates)}
        stored = latest_objects(session, frame_ids=[frame.id])[frame.id]
        objects = [_checked(setup, entry, unused.pop(entry["id"], None)) for entry in stored]
        candidates = list(unused.values())
    draft = session.get(Draft, (frame.id, user_id)) if around.has_drafts else None
    return {
        "frame": {
            "id": frame.id,
            "project_id": frame.project_id,
            "name": frame.name,
            "revision": frame.revision,
            "status": FrameStatus(frame.status),
            "media": frame.media_id,
            "width": frame.width,
            "height": frame.height,
            "cameras": frame.cameras or [],
            "error": frame.error,
            "held_by": None if leased else around.holder,
            "previous_id": around.previous_id,
            "next_id": around.next_id,
        },
        "objects": objects,
        "candidates": candidates,
        "draft": None
        if draft is None
        else {
            "base_revision": draft.base_revision,
            "version": draft.version,
            "objects": [_labelled(setup, entry) for entry in draft.objects],
        },
        "upcoming_media": around.upcoming_media,
        "upcoming_photos": [camera["media"] for camera in around.upcoming_cameras or []],
    }


def _labelled(setup: Setup, entry: EditedObject) -> DraftObject:
    class_id = entry["class_id"]
    label = None if class_id is None else setup.class_names[class_id]
    return {"track": None, **entry, "label": label}


def _proposed(setup: Setup, entry: ProposedObject) -> TaskObject:
    return {
        "track": None,
        **entry,
        "label": setup.class_names[entry["class_id"]],
        "ignore": False,
        "attributes": {},
        "confirmed": False,
        "origin": Origin.PROPOSED,
    }


def _checked(setup: Setup, entry: StoredObject, proposed: TaskObject | None) -> TaskObject:
    """A checked object keeps its evidence, but is no longer in doubt."""
    return {
        **_labelled(setup, entry),
        "origin": Origin(entry["origin"]),
        "flags": [],
        "confidence": proposed["confidence"] if proposed else None,
        "alternatives": proposed["alternatives"] if proposed else [],
        "sources": proposed["sources"] if proposed else [],
    }
