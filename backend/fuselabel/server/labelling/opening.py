"""Opening a frame: the lease, the proposal or last revision, and the caller's draft."""

from sqlalchemy import bindparam, exists, select
from sqlalchemy.orm import Session, aliased

from fuselabel.server.accounts.models import User
from fuselabel.server.database.dialects import now
from fuselabel.server.database.preparing import prepared
from fuselabel.server.database.statements import run
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.labelling.leases import IS_ITS_SCENE, Lease
from fuselabel.server.labelling.models import Draft, EditedObject, Origin, Proposal, StoredObject
from fuselabel.server.labelling.proposals import propose_afresh, unlike
from fuselabel.server.labelling.queue import Queue
from fuselabel.server.labelling.revisions import latest_objects
from fuselabel.server.labelling.schemas import DraftObject, ProposedObject, Task, TaskObject
from fuselabel.server.projects.setup import Setup
from fuselabel.server.review.records import open_rejections
from fuselabel.server.scenes.models import Scene
from fuselabel.server.scenes.neighbours import frames_beside

_other = aliased(Frame)
_sibling = select(_other.id).where(_other.project_id == Frame.project_id).limit(1)
_holder = select(User.name).where(User.id == Frame.leased_by, Frame.leased_until >= now())
_scene_holder = (
    select(User.name)
    .join(Scene, User.id == Scene.leased_by)
    .where(IS_ITS_SCENE, Scene.leased_until >= now())
)
SURROUNDINGS = prepared(
    select(
        _sibling.where(_other.id < Frame.id).order_by(_other.id.desc()).label("previous_id"),
        _sibling.where(_other.id > Frame.id).order_by(_other.id).label("next_id"),
        _holder.label("holder"),
        _scene_holder.label("scene_holder"),
        select(User.name).where(User.id == Frame.assigned_to).label("assignee"),
        exists().where(Draft.frame_id == Frame.id).label("has_drafts"),
    ).where(Frame.id == bindparam("frame_id"))
)


def open_frame(
    session: Session,
    *,
    setup: Setup,
    frame: Frame,
    user_id: int,
    lease: Lease | None,
    queue: Queue | None = None,
) -> Task:
    """The frame must be locked. With no `lease`, someone else holds it."""
    around = run(session, SURROUNDINGS, frame_id=frame.id).one()
    # Boxes must never move under someone's cursor, nor under their draft.
    frozen = frame.revision or around.has_drafts or (not lease and around.holder)
    proposal = session.get(Proposal, frame.id) if frozen or lease == Lease.RENEWED else None
    if not frame.revision and (proposal is None or proposal.lacks_detections):
        kept = proposal if frozen else None
        proposal = propose_afresh(session, setup=setup, frame=frame, kept=kept)
    blind = not frame.revision and proposal is not None and proposal.blind
    shown, offered = (proposal.shown, proposal.candidates) if proposal and not blind else ([], [])
    if frame.revision:
        unused = {entry["id"]: entry for entry in (*shown, *offered)}
        stored = latest_objects(session, frame_ids=[frame.id])[frame.id]
        objects = [as_checked(setup, entry, unused.pop(entry["id"], None)) for entry in stored]
        offered = list(unused.values())
        if proposal and proposal.blind:
            offered = unlike(offered, stored, setup.box_length)
    else:
        objects = [as_offered(setup, entry) for entry in shown]
    candidates = [as_offered(setup, entry) for entry in offered]
    draft = session.get(Draft, (frame.id, user_id)) if around.has_drafts else None
    previous_id, next_id = around.previous_id, around.next_id
    if frame.scene is not None:
        previous_id, next_id = (_step(session, frame, direction) for direction in (-1, 1))
    upcoming = (queue or Queue(session, project_id=setup.id, user_id=user_id)).fresh()
    return {
        "frame": {
            "id": frame.id,
            "project_id": frame.project_id,
            "name": frame.name,
            "scene": frame.scene,
            "revision": frame.revision,
            "status": FrameStatus(frame.status),
            "media": frame.media_id,
            "width": frame.width,
            "height": frame.height,
            "cameras": frame.cameras or [],
            "error": frame.error,
            "held_by": None if lease else around.holder or around.assignee or around.scene_holder,
            "previous_id": previous_id,
            "next_id": next_id,
            "approved": frame.approved,
            "assigned_to": frame.assigned_to,
            "blind": blind,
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
        "rejections": open_rejections(session, frame=frame),
        "upcoming_media": upcoming.media_id if upcoming else None,
        "upcoming_photos": [camera["media"] for camera in (upcoming and upcoming.cameras) or []],
    }


def _step(session: Session, frame: Frame, direction: int) -> int | None:
    return next((one.id for one in frames_beside(session, frame=frame, count=direction)), None)


def _labelled(setup: Setup, entry: EditedObject) -> DraftObject:
    class_id = entry["class_id"]
    label = None if class_id is None else setup.class_names[class_id]
    return {"track": None, "keyframe": False, **entry, "label": label}


def as_offered(setup: Setup, entry: ProposedObject) -> TaskObject:
    return {
        "track": None,
        **entry,
        "label": setup.class_names[entry["class_id"]],
        "ignore": False,
        "attributes": entry.get("attributes", {}),
        "confirmed": False,
        "keyframe": False,
        "origin": Origin(entry.get("origin", Origin.PROPOSED)),
    }


def as_checked(setup: Setup, entry: StoredObject, proposed: ProposedObject | None) -> TaskObject:
    """A checked object keeps its evidence, but is no longer in doubt."""
    return {
        **_labelled(setup, entry),
        "origin": Origin(entry["origin"]),
        "flags": [],
        "confidence": proposed["confidence"] if proposed else None,
        "alternatives": proposed["alternatives"] if proposed else [],
        "sources": proposed["sources"] if proposed else [],
    }
