from sqlalchemy import func, select
from sqlalchemy.orm import Session

from fuselabel.embedder_specs import SUGGESTED
from fuselabel.server.embeddings.models import Embedder, EmbedderStatus, PhotoVector
from fuselabel.server.embeddings.schemas import (
    EmbedderOut,
    EmbeddingFailure,
    EmbeddingState,
    SuggestedEmbedder,
)
from fuselabel.server.frames.models import Frame
from fuselabel.server.jobs.models import Job, JobKind, JobState, Queue
from fuselabel.server.jobs.workers import living_workers
from fuselabel.server.projects.setup import load_setup

FAILURES_SHOWN = 5


def embedder_status(session: Session, *, project_id: int) -> EmbedderOut:
    load_setup(session, project_id=project_id)
    embedder = session.get(Embedder, project_id)
    photo_jobs = (Job.project_id == project_id, Job.kind == JobKind.EMBED)
    by_state = select(Job.state, func.count()).where(Job.state.in_(JobState), *photo_jobs)
    jobs = dict(session.execute(by_state.group_by(Job.state)).all())
    failed = jobs.pop(JobState.FAILED, 0)
    failures = select(Frame.name, Job.error).join(Job).where(Job.state == JobState.FAILED)
    state = _state(embedder, waiting=bool(jobs))
    has_worker = any(worker.queue == Queue.MODELS for worker in living_workers(session))
    spec = embedder.spec if embedder and state != "off" else None
    return EmbedderOut(
        state=state,
        spec=spec,
        error=embedder.error if embedder else None,
        suggestions=[
            SuggestedEmbedder(spec=s, description=d) for s, d in SUGGESTED.items() if s != spec
        ],
        dimensions=embedder.dimensions if embedder else None,
        no_text_reason=why_no_text(embedder),
        photos=session.scalar(select(func.count()).where(PhotoVector.project_id == project_id))
        or 0,
        frames=session.scalar(select(func.count()).where(Frame.project_id == project_id)) or 0,
        frames_waiting=sum(jobs.values()),
        frames_failed=failed,
        failures=[
            EmbeddingFailure(frame=name, error=error or "")
            for name, error in session.execute(failures.where(*photo_jobs).limit(FAILURES_SHOWN))
        ],
        stalled=state in ("loading", "running") and not has_worker,
        stamp=embedder.stamp if embedder else "",
    )


def why_no_text(embedder: Embedder | None) -> str | None:
    if embedder is None or embedder.status == EmbedderStatus.DORMANT:
        return "This project has no embedder yet."
    if embedder.status == EmbedderStatus.LOADING:
        return f"{embedder.spec} is still loading."
    if embedder.status == EmbedderStatus.UNAVAILABLE:
        return f"{embedder.spec} is unavailable: {embedder.error}"
    return embedder.no_text_reason


def _state(embedder: Embedder | None, *, waiting: bool) -> EmbeddingState:
    if embedder is None or embedder.status == EmbedderStatus.DORMANT:
        return "off"
    if embedder.status != EmbedderStatus.ACTIVE:
        return "loading" if embedder.status == EmbedderStatus.LOADING else "unavailable"
    if embedder.paused:
        return "paused"
    return "running" if waiting else "ready"
