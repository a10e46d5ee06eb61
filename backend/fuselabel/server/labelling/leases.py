"""The queue. A lease keeps a frame from being handed to anyone else; it never blocks a save."""

from collections.abc import Iterator

from sqlalchemy import Select, exists, or_, select, update
from sqlalchemy.orm import Session

from fuselabel.errors import NotFoundError
from fuselabel.server.database.dialects import now
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.labelling.models import Draft

IS_FREE = or_(Frame.leased_until.is_(None), Frame.leased_until < now())


def lock_frame(session: Session, *, frame_id: int) -> Frame:
    frame = session.get(Frame, frame_id, with_for_update={"key_share": True})
    if frame is None:
        raise NotFoundError(f"There is no frame {frame_id}.")
    return frame


def lock_next_frame(
    session: Session, *, project_id: int, user_id: int, resume: bool, skipped: bool
) -> Frame | None:
    for query in _in_order_of_preference(project_id, user_id, resume, skipped):
        # Not SKIP LOCKED: background jobs lock waiting frames too, and those must keep their turn.
        # PostgreSQL moves on to the next row if the one that it waited for is leased by then.
        if frame := session.scalar(query.limit(1).with_for_update(key_share=True, of=Frame)):
            return frame
    return None


def take_lease(session: Session, *, frame_id: int, user_id: int, seconds: float) -> bool:
    """Take or renew the lease, unless someone else holds it."""
    taken = session.scalar(
        update(Frame)
        .where(Frame.id == frame_id, or_(IS_FREE, Frame.leased_by == user_id))
        .values(leased_by=user_id, leased_until=now() + seconds)
        .returning(Frame.id)
        .execution_options(synchronize_session=False)
    )
    return taken is not None


def release(session: Session, *, frame_id: int, user_id: int) -> None:
    frame = lock_frame(session, frame_id=frame_id)
    if frame.leased_by == user_id:
        frame.leased_by = frame.leased_until = None


def skip(session: Session, *, frame_id: int, user_id: int) -> None:
    release(session, frame_id=frame_id, user_id=user_id)
    session.execute(
        update(Frame)
        .where(Frame.id == frame_id, Frame.status != FrameStatus.DONE)
        .values(status=FrameStatus.SKIPPED, skipped_at=now())
    )


def _in_order_of_preference(
    project_id: int, user_id: int, resume: bool, skipped: bool
) -> Iterator[Select[Frame]]:
    frames = select(Frame).where(Frame.project_id == project_id)
    free = frames.where(IS_FREE)
    started = free.where(Frame.status == FrameStatus.STARTED).order_by(Frame.id)
    if resume:
        unfinished = Frame.status.in_([FrameStatus.TODO, FrameStatus.STARTED])
        yield frames.where(Frame.leased_by == user_id, unfinished).order_by(
            Frame.leased_until.desc()
        )
        yield started.where(exists().where(Draft.frame_id == Frame.id, Draft.user_id == user_id))
    yield free.where(Frame.status == FrameStatus.TODO).order_by(Frame.id)
    # Someone else's abandoned draft comes last, to give its author time to return.
    yield started
    if skipped:
        yield free.where(Frame.status == FrameStatus.SKIPPED).order_by(Frame.skipped_at)
