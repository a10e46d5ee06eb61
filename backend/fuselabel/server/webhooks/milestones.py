"""Events that no single request causes: a push being ready, and a round being finished."""

from collections.abc import Collection

from sqlalchemy import delete, exists, func, insert, select, update
from sqlalchemy.orm import Session

from fuselabel.server.database.connection import Database
from fuselabel.server.database.dialects import now, upsert
from fuselabel.server.detectors.scheduling import HAS_JOB
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue
from fuselabel.server.rounds.models import Pick, Round, RoundState
from fuselabel.server.webhooks.events import announce, listeners
from fuselabel.server.webhooks.models import AwaitedPush, Event, FinishedRound

QUIET_SECONDS = 15
"""Requests with shorter pauses between them are one push."""


def frames_pushed(session: Session, *, project_id: int, frame_ids: Collection[int]) -> None:
    """These frames are new. The project must be locked."""
    if not frame_ids or not listeners(session, project_id=project_id, event=Event.BATCH_READY):
        return
    latest = {"last_frame_id": max(frame_ids), "pushed_at": now()}
    going_on = update(AwaitedPush).where(
        AwaitedPush.project_id == project_id, AwaitedPush.pushed_at > now() - QUIET_SECONDS
    )
    if session.scalar(going_on.values(**latest).returning(AwaitedPush.project_id)) is None:
        first = {"project_id": project_id, "first_frame_id": min(frame_ids)}
        session.execute(insert(AwaitedPush).values(**first, **latest))
        enqueue(session, project_id=project_id, kind=JobKind.DELIVER)


def announce_ready_pushes(database: Database) -> None:
    """In every project. Frames that detection is limited to leave out are not waited for."""
    in_push = (Frame.project_id == AwaitedPush.project_id) & Frame.id.between(
        AwaitedPush.first_frame_id, AwaitedPush.last_frame_id
    )
    is_detecting = Frame.status == FrameStatus.DETECTING
    ready = select(AwaitedPush.project_id, AwaitedPush.first_frame_id, AwaitedPush.last_frame_id)
    ready = ready.where(
        AwaitedPush.pushed_at <= now() - QUIET_SECONDS,
        ~exists().where(in_push, is_detecting, HAS_JOB),
    )
    counts = select(func.count(), func.count(Frame.error), func.count().filter(is_detecting))
    with database.read() as session:
        pushes = [row._asdict() for row in session.execute(ready)]
    for push in pushes:
        project_id, first, last = push.values()
        with database.read() as session:
            own = counts.where(Frame.project_id == project_id, Frame.id.between(first, last))
            frames, failed, left_out = session.execute(own).one()
        data = {**push, "frames": frames, "failed": failed, "left_out": left_out}
        with database.write() as session:
            unchanged = delete(AwaitedPush).filter_by(**push).returning(AwaitedPush.project_id)
            if session.scalar(unchanged) is not None:
                announce(session, project_id=project_id, event=Event.BATCH_READY, data=data)


def newly_finished_rounds(session: Session, *, project_id: int) -> list[Round]:
    # The last picks are labelled last, so from that end the search stops at once.
    open_pick = select(Pick.position).join(Frame).order_by(Pick.position.desc()).limit(1)
    open_pick = open_pick.where(Pick.round_id == Round.id, Frame.status != FrameStatus.DONE)
    query = select(Round).where(
        Round.project_id == project_id,
        Round.state == RoundState.APPLIED,
        ~exists().where(FinishedRound.round_id == Round.id),
        open_pick.scalar_subquery().is_(None),
    )
    return list(session.scalars(query.order_by(Round.id)))


def announce_finished_rounds(session: Session, *, project_id: int) -> None:
    """Each is announced once, to the webhooks that listen now."""
    for entry in newly_finished_rounds(session, project_id=project_id):
        mark = upsert(session, FinishedRound).values(round_id=entry.id).on_conflict_do_nothing()
        if session.scalar(mark.returning(FinishedRound.round_id)):
            announce_round(session, entry=entry, event=Event.ROUND_FINISHED)


def announce_round(session: Session, *, entry: Round, event: Event) -> None:
    frames = session.scalar(select(func.count()).where(Pick.round_id == entry.id))
    data = {"round": entry.number, "name": entry.name, "frames": frames}
    announce(session, project_id=entry.project_id, event=event, data=data)


def watch_rounds(database: Database, project_id: int) -> None:
    with database.read() as session:
        wanted = listeners(session, project_id=project_id, event=Event.ROUND_FINISHED)
        due = wanted and newly_finished_rounds(session, project_id=project_id)
    if due:
        with database.write() as session:
            announce_finished_rounds(session, project_id=project_id)
