"""Frames on their way through the models."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import select, union_all
from sqlalchemy.orm import Session, load_only, undefer

from fuselabel import worker_protocol as protocol
from fuselabel.errors import InputError
from fuselabel.geometry import RECTANGLE
from fuselabel.server.cues.models import CameraDetections
from fuselabel.server.database.base import Base
from fuselabel.server.database.dialects import upsert
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.detectors.packing import pack
from fuselabel.server.detectors.rigs import rig_of
from fuselabel.server.detectors.schemas import DetectorOut
from fuselabel.server.frames.arrivals import detections_arrived
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.jobs import queue
from fuselabel.server.jobs.models import Job, JobKind
from fuselabel.server.jobs.workers import has_colleagues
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
    members = [*setup.active_detectors, *setup.camera_detectors]
    models = [model_of(detector) for detector in members if detector.spec]
    frame_ids = [job.frame_id for job in jobs]
    claimed = select(Frame).where(Frame.id.in_(frame_ids))
    is_lidar = setup.project.kind == "lidar"
    columns = undefer(Frame.sweeps) if is_lidar else load_only(Frame.media_id)
    by_id: dict[int | None, Frame] = {f.id: f for f in session.scalars(claimed.options(columns))}
    runs = [
        select(table.frame_id, table.detector_id).where(table.frame_id.in_(frame_ids))
        for table in (RawDetections, CameraDetections)
    ]
    done = set(session.execute(union_all(*runs)).all())
    frames = [
        protocol.FrameWork(
            job_id=job.id,
            media_id=frame.media_id,
            detector_ids=[m.detector_id for m in models if (frame.id, m.detector_id) not in done],
            rig=rig_of(session, frame=frame) if is_lidar else None,
        )
        for job in jobs
        if (frame := by_id.get(job.frame_id))
    ]
    return protocol.DetectWork(
        project_id=setup.id,
        models=models,
        frames=frames,
        is_retry=jobs[0].attempts > 1,
        has_colleagues=has_colleagues(session),
    )


def record_detections(
    session: Session, *, jobs: Sequence[Job], results: Mapping[int, Sequence[protocol.Result]]
) -> None:
    """Store one project's `results`, by job id. A job is tried again for whatever part failed."""
    setup = load_setup(session, project_id=jobs[0].project_id)
    frames = lock_frames(session, jobs=jobs)
    rows: dict[type[Base], list[dict[str, Any]]] = defaultdict(list)
    errors = {}
    for job in jobs:
        packed, errors[job] = pack_results(setup, results[job.id])
        for result in results[job.id]:
            if (i := result.detector_id) in packed:
                row = {"frame_id": job.frame_id, "detector_id": i, "packed": packed[i]}
                if setup.project.detectors[i].on_cameras:
                    rows[CameraDetections].append(row)
                else:
                    rows[RawDetections].append(row | {"seconds": result.seconds})
    for table, new in rows.items():
        session.execute(upsert(session, table).on_conflict_do_nothing(), new)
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
) -> tuple[dict[int, bytes | dict[str, bytes]], str | None]:
    """Return the sound results by detector id, and what was wrong with the others."""
    packed, failures = {}, []
    for result in results:
        if result.detector_id >= len(setup.project.detectors):
            raise InputError(f"There is no detector {result.detector_id} in this project.")
        detector = setup.project.detectors[result.detector_id]
        try:
            packed[detector.id] = _pack_result(setup, detector, result)
        except InputError as error:
            failures.append(f"{detector.name}: {error}")
    return packed, "; ".join(failures).replace("\0", "") or None


def _pack_result(
    setup: Setup, detector: DetectorOut, result: protocol.Result
) -> bytes | dict[str, bytes]:
    classes = len(detector.classes)
    if detector.on_cameras and result.by_camera is not None:
        return {
            n: pack(*found.checked(classes, RECTANGLE)) for n, found in result.by_camera.items()
        }
    if detector.on_cameras or result.found is None:
        raise InputError(result.error or "it gave the wrong kind of boxes")
    return pack(*result.found.checked(classes, setup.box_length))
