"""Giving a place in the review queue to frames that got none when they were stored."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.server.cues.service import prepare_cues
from fuselabel.server.database.connection import Database
from fuselabel.server.frames.models import Frame
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue
from fuselabel.server.labelling.revisions import latest_objects
from fuselabel.server.learning.models import Lesson
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.review.doubts import suspicion
from fuselabel.server.review.opinions import load_opinions
from fuselabel.server.review.ranks import UNASSESSED, queue_for_review
from fuselabel.server.review.waiting import waiting_frames

ASSESS_BATCH = 200


def assess_frames(database: Database, project_id: int) -> None:
    """One batch. These are imported, restored or edited by track, or have new detections."""
    with database.read() as session:
        setup = load_setup(session, project_id=project_id)
        frames = waiting_frames(
            session, project_id=project_id, after=UNASSESSED - 1, limit=ASSESS_BATCH
        )
        ids = [frame.id for frame in frames]
        versions = _lesson_versions(session, ids)
    if not frames:
        return
    prepare_cues(database, setup=setup, frames=frames)
    with database.read() as session:
        opinions = load_opinions(session, setup=setup, frames=frames)
        objects = latest_objects(session, frame_ids=ids)
    found = {(f.id, f.revision): suspicion(objects[f.id], opinions[f.id]) for f in frames}
    with database.write() as session:
        query = select(Frame).where(Frame.id.in_(ids)).order_by(Frame.id)
        locked = session.scalars(query.with_for_update(key_share=True)).all()
        versions_now = _lesson_versions(session, ids)
        for frame in locked:
            key = frame.id, frame.revision
            # One that got a revision or more detections meanwhile waits for the next batch.
            if key in found and versions_now.get(frame.id) == versions.get(frame.id):
                queue_for_review(frame, found[key])
        if len(frames) == ASSESS_BATCH:
            enqueue(session, project_id=project_id, kind=JobKind.ASSESS)


def _lesson_versions(session: Session, frame_ids: list[int]) -> dict[int, int]:
    query = select(Lesson.frame_id, Lesson.version).where(Lesson.frame_id.in_(frame_ids))
    return dict(session.execute(query).all())
