"""Which workers are alive."""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from fuselabel.server.database.dialects import now, upsert
from fuselabel.server.jobs import queue
from fuselabel.server.jobs.models import Queue, Worker
from fuselabel.worker_protocol import HEARTBEAT_SECONDS, Heartbeat

SILENCE_SECONDS = 4 * HEARTBEAT_SECONDS


def record_heartbeat(session: Session, *, heartbeat: Heartbeat) -> None:
    state = {
        "queue": heartbeat.queue,
        "device": heartbeat.device,
        "busy": bool(heartbeat.job_ids),
        "frames_per_second": heartbeat.frames_per_second,
        "runs_mmdet3d": heartbeat.runs_mmdet3d,
        "seen_at": now(),
    }
    session.execute(
        upsert(session, Worker)
        .values(name=heartbeat.worker, **state)
        .on_conflict_do_update(index_elements=["name"], set_=state)
    )
    queue.renew(session, job_ids=heartbeat.job_ids)


def living_workers(session: Session) -> Sequence[Worker]:
    alive = select(Worker).where(Worker.seen_at > now() - SILENCE_SECONDS)
    return session.scalars(alive.order_by(Worker.name)).all()


def has_colleagues(session: Session) -> bool:
    return sum(worker.queue == Queue.MODELS for worker in living_workers(session)) > 1


def forget_workers(session: Session) -> None:
    """Those that are alive return with their next heartbeat."""
    session.execute(delete(Worker))
