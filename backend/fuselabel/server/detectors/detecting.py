"""Frames on their way through the models."""

from collections.abc import Mapping, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel import worker_protocol as protocol
from fuselabel.errors import InputError
from fuselabel.server.database.dialects import upsert
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.detectors.packing import pack
from fuselabel.server.detectors.schemas import DetectorOut
from fuselabel.server.frames.arrivals import detections_arrived
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.jobs import queue
from fuselabel.server.jobs.models import Job, JobKind, Queue
from fuselabel.server.jobs.workers import living_workers
from fuselabel.server.projects.setup import Setup, load_setup


def model_of(detector: DetectorOut, prompts: list[str] | None = None) -> protocol.Model:
    return protocol.Model(
        detector_id=detector.id,
        spec=detector.spec or "",
        version=detector.version,
        prompts=prompts or (detector.classes if detector.uses_prompts else []),
        is_classifier=detector.kind == "classifier",
    )


def describe_frames(session: Session, *, setup: Setup, jobs: Sequence[Job]) -> protocol.DetectWork:
    models = [model_of(detector) for detector in setup.active_detectors if detector.spec]
    frame_ids = [job.frame_id for job in jobs]
    media = select(Frame.id, Frame.media_id).where(Frame.id.in_(frame_ids))
    media_ids = dict(session.execute(media).all())
    runs = select(RawDetections.frame_id, RawDetections.detector_id)
    done = set(session.execute(runs.where(RawDetections.frame_id.in_(frame_ids))).all())
    frames = [
        protocol.FrameWork(
            job_id=job.id,
            media_id=media_ids[frame_id],
            detector_ids=[m.detector_id for m in models if (frame_id, m.detector_id) not in done],
        )
        for job in jobs
        if (frame_id := job.frame_id) is not None
    ]
    return protocol.DetectWork(
        project_id=setup.id,
        models=models,
        frames=frames,
        is_retry=jobs[0].attempts > 1,
        has_colleagues=sum(w.queue == Queue.MODELS for w in living_workers(session)) > 1,
    )


def record_detections(
    session: Session, *, jobs: Sequence[Job], results: Mapping[int, Sequence[protocol.Result]]
) -> None:
    """Store one project's `results`, by job id. A job is tried again for whatever part failed."""
    setup = load_setup(session, project_id=jobs[0].project_id)
    frames = lock_frames(session, jobs=jobs)
    rows, errors = [], {}
    for job in jobs:
        packed, errors[job] = pack_results(setup, results[job.id])
        rows += [
            {"frame_id": job.frame_id, "detector_id": i, "packed": packed[i], "seconds": r.seconds}
            for r in results[job.id]
            if (i := r.detector_id) in packed
        ]
    if rows:
        session.execute(upsert(session, RawDetections).on_conflict_do_nothing(), rows)
    settle_frames(
        session, setup=setup, frames=frames, errors=errors, look_again=setup.project.post_validation
    )


def lock_frames(session: Session, *, jobs: Sequence[Job]) -> dict[int | None, Frame]:
    query = select(Frame).where(Frame.id.in_([job.frame_id for job in jobs])).order_by(Frame.id)
    return {frame.id: frame for frame in session.scalars(query.with_for_update(key_share=True))}


def settle_frames(
    session: Session,
    *,
    setup: Setup,
    frames: Mapping[int | None, Frame],
    errors: Mapping[Job, str | None],
    look_again: bool = False,
) -> None:
    """End jobs on locked frames, which can be labelled once nothing more is to come."""
    for job, error in errors.items():
        frame = frames[job.frame_id]
        frame.error = error
        more_to_come = queue.may_retry(job) if error else look_again
        if frame.status == FrameStatus.DETECTING and not more_to_come:
            frame.status = FrameStatus.TODO
    detections_arrived(session, setup=setup, frames=list(frames.values()))
    for job, error in errors.items():
        if error:
            queue.fail(session, job=job, error=error)
    if succeeded := [job for job, error in errors.items() if not error]:
        if look_again:
            queue.continue_as(session, jobs=succeeded, kind=JobKind.VALIDATE)
        else:
            queue.finish(session, jobs=succeeded)


def give_up_frame(session: Session, *, job: Job, error: str) -> None:
    setup = load_setup(session, project_id=job.project_id)
    settle_frames(
        session, setup=setup, frames=lock_frames(session, jobs=[job]), errors={job: error}
    )


def pack_results(
    setup: Setup, results: Sequence[protocol.Result]
) -> tuple[dict[int, bytes], str | None]:
    """Return the sound results by detector id, and what was wrong with the others."""
    packed, failures = {}, []
    for result in results:
        if result.detector_id >= len(setup.project.detectors):
            raise InputError(f"There is no detector {result.detector_id} in this project.")
        detector = setup.project.detectors[result.detector_id]
        try:
            if result.found is None:
                raise InputError(result.error)
            packed[detector.id] = pack(*result.found.checked(len(detector.classes)))
        except InputError as error:
            failures.append(f"{detector.name}: {error}")
    return packed, "; ".join(failures).replace("\0", "") or None
