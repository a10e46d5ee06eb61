"""The job table. Workers claim from it at the last moment, so order and pauses apply at once."""

from collections.abc import Mapping, Sequence
from functools import cache

from sqlalchemy import (
    ColumnElement,
    Double,
    Select,
    bindparam,
    case,
    delete,
    exists,
    insert,
    literal,
    select,
    text,
    update,
)
from sqlalchemy.orm import Session, aliased

from fuselabel.server.database.dialects import now
from fuselabel.server.database.statements import per_dialect, run
from fuselabel.server.frames.models import QUEUE_ORDER, UNRANKED, Frame
from fuselabel.server.jobs.models import (
    DETECTION_KINDS,
    IS_OPEN,
    PLACES,
    QUEUED_FOR_PROJECT,
    SELECTED,
    Job,
    JobKind,
    JobState,
    Queue,
)
from fuselabel.server.projects.models import Project
from fuselabel.worker_protocol import HEARTBEAT_SECONDS

MAX_ATTEMPTS = 3
RETRY_SECONDS = 2
OUTAGE_SECONDS = 5
LEASE_SECONDS = 6 * HEARTBEAT_SECONDS
MAX_ERROR_LENGTH = 2000

_DELAY = bindparam("delay", type_=Double)
# Updating locks the waiting job, so no worker starts it before it can see this transaction.
_ENQUEUE = per_dialect(
    Job,
    lambda new: new.values(due_at=now() + _DELAY).on_conflict_do_update(
        index_elements=["project_id", "kind"],
        index_where=text(QUEUED_FOR_PROJECT),
        set_={
            "due_at": case(
                (new.excluded.due_at < Job.due_at, new.excluded.due_at), else_=Job.due_at
            )
        },
    ),
)


def enqueue(session: Session, *, project_id: int, kind: JobKind, delay: float = 0) -> None:
    """Queue a job on a whole project. If the same one is waiting, the earlier time counts."""
    queue, priority = PLACES[kind]
    session.flush()
    job = {"project_id": project_id, "kind": kind, "queue": queue, "priority": priority}
    run(session, _ENQUEUE(session), **job, delay=delay)
    if not delay:
        session.info["jobs_added"] = True


def enqueue_detection(session: Session, *, project_id: int, where: ColumnElement[bool]) -> None:
    paused = session.get_one(Project, project_id).detection_paused
    state = JobState.PAUSED if paused else JobState.QUEUED
    enqueue_frames(session, project_id=project_id, kind=JobKind.DETECT, where=where, state=state)


def enqueue_frames(
    session: Session, *, project_id: int, kind: JobKind, where: ColumnElement[bool], state: JobState
) -> None:
    """Queue one job for each matching frame that has none waiting."""
    queue, priority = PLACES[kind]
    waiting = exists().where(
        Job.frame_id == Frame.id,
        Job.state.in_([JobState.QUEUED, JobState.PAUSED]),
        Job.kind == kind,
    )
    constants = map(literal, (kind.value, queue.value, state.value))
    place = case((Frame.queue_rank < UNRANKED, min(priority, SELECTED)), else_=priority)
    frames = select(Frame.project_id, Frame.id, place, *constants).order_by(*QUEUE_ORDER)
    session.execute(
        insert(Job).from_select(
            ["project_id", "frame_id", "priority", "kind", "queue", "state"],
            frames.where(Frame.project_id == project_id, where, ~waiting),
        )
    )
    session.info["jobs_added"] = True


def set_paused(
    session: Session, *, project_id: int, kinds: Sequence[JobKind], paused: bool
) -> None:
    old, new = (JobState.QUEUED, JobState.PAUSED) if paused else (JobState.PAUSED, JobState.QUEUED)
    waiting = (Job.state == old, Job.project_id == project_id, Job.kind.in_(kinds))
    session.execute(update(Job).where(*waiting).values(state=new))
    session.info["jobs_added"] = True


def has_work(session: Session, *, queue: Queue) -> bool:
    return session.scalar(_claimable(queue).limit(1)) is not None


def claim(
    session: Session,
    *,
    queue: Queue,
    where: ColumnElement[bool],
    limits: Mapping[str, int] | None = None,
) -> list[Job]:
    """Start the most urgent job, and more of its project and kind, up to that kind's limit."""
    unclaimed = _claimable(queue).where(where).with_for_update(skip_locked=True, of=Job)
    first = session.scalar(unclaimed.limit(1))
    if first is None:
        return []
    jobs = [first]
    # A frame that may have crashed a worker runs alone, so that it takes no other with it.
    if not first.attempts and (limit := (limits or {}).get(first.kind, 1)) > 1:
        alike = (Job.project_id == first.project_id, Job.kind == first.kind, Job.attempts == 0)
        jobs += session.scalars(unclaimed.where(*alike, Job.id != first.id).limit(limit - 1))
    session.execute(
        update(Job)
        .where(Job.id.in_([job.id for job in jobs]))
        .values(state=JobState.STARTED, attempts=Job.attempts + 1, due_at=now() + LEASE_SECONDS)
    )
    return jobs


def renew(session: Session, *, job_ids: Sequence[int]) -> None:
    running = select(Job.id).where(Job.id.in_(job_ids), Job.state == JobState.STARTED)
    unlocked = running.with_for_update(skip_locked=True)
    session.execute(update(Job).where(Job.id.in_(unlocked)).values(due_at=now() + LEASE_SECONDS))


def finish(session: Session, *, jobs: Sequence[Job]) -> None:
    """Delete jobs of one project and kind, and the failures that their success has made good."""
    frame_ids = [job.frame_id for job in jobs if job.frame_id]
    failed = (Job.state == JobState.FAILED) & (Job.kind == jobs[0].kind)
    same = Job.frame_id.in_(frame_ids) if frame_ids else Job.project_id == jobs[0].project_id
    done = delete(Job).where(Job.id.in_([job.id for job in jobs]) | (failed & same))
    session.execute(done.execution_options(synchronize_session=False))


def continue_as(session: Session, *, jobs: Sequence[Job], kind: JobKind) -> None:
    """Turn jobs into their next stage, which keeps their place in the queue."""
    next_stage = update(Job).values(kind=kind, state=JobState.QUEUED, attempts=0, due_at=0)
    session.execute(next_stage.where(Job.id.in_([job.id for job in jobs])))
    session.info["jobs_added"] = True


def may_retry(job: Job) -> bool:
    return job.attempts < MAX_ATTEMPTS


def fail(session: Session, *, job: Job, error: str) -> None:
    session.execute(
        update(Job)
        .where(Job.id == job.id)
        .values(
            state=JobState.STARTED if may_retry(job) else JobState.FAILED,
            due_at=now() + RETRY_SECONDS * job.attempts,
            error=error[:MAX_ERROR_LENGTH],
        )
    )


def postpone(session: Session, *, job: Job) -> None:
    """After an outage, which is no fault of the job's and so costs it no try."""
    later = {"attempts": Job.attempts - 1, "due_at": now() + OUTAGE_SECONDS}
    session.execute(update(Job).where(Job.id == job.id).values(later))


def abandoned(session: Session) -> Sequence[Job]:
    """Jobs whose worker vanished on their last try."""
    overdue = (Job.state == JobState.STARTED, Job.due_at <= now(), Job.attempts >= MAX_ATTEMPTS)
    return session.scalars(select(Job).where(*overdue)).all()


def restart_interrupted(session: Session) -> None:
    """For a server that starts its own workers. Being stopped does not count as a try."""
    session.execute(
        update(Job)
        .where(Job.state == JobState.STARTED, Job.attempts > 0)
        .values(due_at=0, attempts=Job.attempts - 1)
    )


@cache
def _claimable(queue: Queue) -> Select[Job]:
    other = aliased(Job)
    blocked: ColumnElement[bool]
    if queue == Queue.MODELS:
        # A frame waits for the whole bank to load, so that it is decoded and fused only once.
        loading = select(other.project_id).where(
            other.state.in_([JobState.QUEUED, JobState.STARTED]),
            other.kind == JobKind.LOAD,
            other.frame_id.is_(None),
        )
        paused = select(Project.id).where(Project.detection_paused)
        blocked = Job.kind.in_(DETECTION_KINDS) & (
            Job.project_id.in_(loading) | Job.project_id.in_(paused)
        )
    else:
        blocked = exists().where(
            other.state == JobState.STARTED,
            other.project_id == Job.project_id,
            other.kind == Job.kind,
            other.due_at > now(),
        )
    due = (Job.due_at <= now(), Job.attempts < MAX_ATTEMPTS)
    query = select(Job).where(Job.queue == queue, text(f"jobs.{IS_OPEN}"), *due, ~blocked)
    return query.order_by(Job.priority, Job.id)
