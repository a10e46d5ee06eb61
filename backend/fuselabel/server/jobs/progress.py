from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from fuselabel.server.database.counting import count_groups
from fuselabel.server.detectors.models import DetectorStatus
from fuselabel.server.frames.listing import count_frames
from fuselabel.server.frames.schemas import FrameCounts
from fuselabel.server.jobs.abilities import NO_MMDET3D, lacks_mmdet3d
from fuselabel.server.jobs.models import (
    DETECTION_KINDS,
    EMBEDDING_KINDS,
    LONG_KINDS,
    Job,
    JobState,
    Queue,
)
from fuselabel.server.jobs.workers import living_workers
from fuselabel.server.projects.models import Project
from fuselabel.server.projects.setup import load_setup


class WorkerOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    name: str
    queue: Queue
    device: str
    busy: bool
    frames_per_second: float | None


class Detection(BaseModel):
    loading: list[str] = Field(description="The names of the models being loaded")
    queued: int = Field(description="Frames that wait for models, back-fills included")
    failed: int = Field(description="List them with GET /frames?failed=true")
    paused: bool
    frames_per_second: float | None
    seconds_left: float | None


class Progress(BaseModel):
    frames: FrameCounts
    detection: Detection
    learning: bool = Field(description="Whether a recount, refit or fusing is under way")
    errors: list[str] = Field(description="Why jobs on the whole project gave up, or cannot start")
    workers: list[WorkerOut]
    stalled: list[Queue] = Field(description="Queues that have work but no living worker")


def measure_progress(session: Session, *, project_id: int) -> Progress:
    setup = load_setup(session, project_id=project_id)
    query = (
        select(Job.queue, Job.kind, Job.state, func.max(Job.error), func.count().label("jobs"))
        .where(Job.state.in_(JobState), Job.project_id == project_id)
        .group_by(Job.queue, Job.kind, Job.state)
    )
    groups = count_groups(session, query, key=("jobs", project_id))
    unfinished = [group for group in groups if group.state != JobState.FAILED]
    failed = [group for group in groups if group.state == JobState.FAILED]
    queued = sum(group.jobs for group in unfinished if group.kind in DETECTION_KINDS)
    workers = living_workers(session)
    paused = session.get_one(Project, project_id).detection_paused
    rate = sum(worker.frames_per_second or 0 for worker in workers) if queued and not paused else 0
    needed = {Queue(group.queue) for group in unfinished}
    # Frames and the embedder tell of their own failures.
    told = (*DETECTION_KINDS, *EMBEDDING_KINDS)
    errors = [f"{kind}: {error}" for _, kind, _, error, _ in failed if kind not in told]
    if queued and lacks_mmdet3d(session, project_id=project_id):
        errors.append(NO_MMDET3D)
    return Progress(
        frames=count_frames(session, project_id=project_id),
        detection=Detection(
            loading=[d.name for d in setup.project.detectors if d.status == DetectorStatus.LOADING],
            queued=queued,
            failed=sum(group.jobs for group in failed if group.kind in DETECTION_KINDS),
            paused=paused,
            frames_per_second=rate or None,
            seconds_left=queued / rate if rate else None,
        ),
        learning=any(g.queue == Queue.FUSION and g.kind not in LONG_KINDS for g in unfinished),
        errors=errors,
        workers=[WorkerOut.model_validate(worker) for worker in workers],
        stalled=sorted(needed - {Queue(worker.queue) for worker in workers}),
    )
