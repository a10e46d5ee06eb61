"""Frames on their way through the models."""

from collections.abc import Sequence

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


def record_detections(session: Session, *, job: Job, results: Sequence[protocol.Result]) -> None:
    """Keep what succeeded. If anything failed, the job is tried again for that part alone."""
    setup = load_setup(session, project_id=job.project_id)
    frame = session.get_one(Frame, job.frame_id, with_for_update={"key_share": True})
    packed, error = pack_results(setup, results)
    rows = [
        {"frame_id": frame.id, "detector_id": i, "packed": packed[i], "seconds": result.seconds}
        for result in results
        if (i := result.detector_id) in packed
    ]
    if rows:
        session.execute(upsert(session, RawDetections).on_conflict_do_nothing(), rows)
    if setup.project.post_validation and not error:
        detections_arrived(session, setup=setup, frames=[frame])
        queue.continue_as(session, job=job, kind=JobKind.VALIDATE)
    else:
        settle_frame(session, setup=setup, job=job, frame=frame, error=error)


def settle_frame(
    session: Session, *, setup: Setup, job: Job, frame: Frame, error: str | None
) -> None:
    """End a job on a locked frame, which can be labelled once no further try is to come."""
    frame.error = error
    if frame.status == FrameStatus.DETECTING and not (error and queue.may_retry(job)):
        frame.status = FrameStatus.TODO
    detections_arrived(session, setup=setup, frames=[frame])
    if error:
        queue.fail(session, job=job, error=error)
    else:
        queue.finish(session, job=job)


def give_up_frame(session: Session, *, job: Job, error: str) -> None:
    setup = load_setup(session, project_id=job.project_id)
    frame = session.get_one(Frame, job.frame_id, with_for_update={"key_share": True})
    settle_frame(session, setup=setup, job=job, frame=frame, error=error)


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
