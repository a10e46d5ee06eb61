"""Unsubmitted work, one draft per person and frame. Nothing is learned from it."""

from sqlalchemy import bindparam, delete, exists, select
from sqlalchemy.orm import Session

from fuselabel.server.database.preparing import prepared
from fuselabel.server.database.statements import run
from fuselabel.server.fields import MAX_ID
from fuselabel.server.frames.models import FrameStatus
from fuselabel.server.labelling.conflicts import check_draft_seen, stale_base
from fuselabel.server.labelling.leases import lock_frame, lock_with_scene
from fuselabel.server.labelling.models import Draft, Proposal
from fuselabel.server.labelling.objects import check_objects
from fuselabel.server.labelling.revisions import last_objects
from fuselabel.server.labelling.schemas import DraftIn, SeenDraft
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.scenes.tracks import inherit_tracks, reserve_given

_REMOVE = prepared(
    delete(Draft).where(Draft.frame_id == bindparam("frame"), Draft.user_id == bindparam("user"))
)


def save_draft(session: Session, *, frame_id: int, user_id: int, new: DraftIn) -> int:
    frame, scene = lock_with_scene(session, frame_id=frame_id)
    objects = check_objects(load_setup(session, project_id=frame.project_id), new.objects)
    if new.base_revision != frame.revision:
        raise stale_base(frame, new.base_revision)
    if scene:
        reserve_given(scene, objects)
        # Edits of a whole track find a draft's objects by their tracks.
        inherit_tracks(objects, session.get(Proposal, frame_id), last_objects(session, frame=frame))
    draft = session.get(Draft, (frame_id, user_id))
    check_draft_seen(draft, writer=new.writer, base_version=new.base_version)
    if draft is None:
        # Counting on from the caller's version keeps a number from meaning two drafts.
        draft = Draft(frame_id=frame_id, user_id=user_id, version=new.base_version % MAX_ID)
        session.add(draft)
    elif draft.writer == str(new.writer) and new.sequence <= draft.sequence:
        return draft.version
    draft.base_revision, draft.objects = new.base_revision, objects
    draft.writer, draft.sequence = str(new.writer), new.sequence
    draft.version += 1
    frame.skipped_at = None
    if not frame.revision:
        frame.status = FrameStatus.STARTED
    return draft.version


def discard_draft(session: Session, *, frame_id: int, user_id: int, seen: SeenDraft) -> None:
    frame = lock_frame(session, frame_id=frame_id)
    remove_draft(session, frame_id=frame_id, user_id=user_id, seen=seen)
    others_remain = session.scalar(select(exists().where(Draft.frame_id == frame_id)))
    if frame.status == FrameStatus.STARTED and not others_remain:
        frame.status = FrameStatus.TODO


def remove_draft(session: Session, *, frame_id: int, user_id: int, seen: SeenDraft) -> None:
    """The frame must be locked."""
    if seen.base_version is not None:
        draft = session.get(Draft, (frame_id, user_id))
        check_draft_seen(draft, writer=seen.writer, base_version=seen.base_version)
    run(session, _REMOVE, frame=frame_id, user=user_id)
