"""What model workers are asked to do, and what becomes of their answers."""

from collections.abc import Sequence

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel import worker_protocol as protocol
from fuselabel.detector_specs import DEFAULT_BANK, FILLER_VIEWS
from fuselabel.errors import InputError, describe
from fuselabel.server.database.dialects import upsert
from fuselabel.server.detectors.bank import activate, join_bank
from fuselabel.server.detectors.models import Detector, DetectorStatus, RawDetections
from fuselabel.server.detectors.packing import pack
from fuselabel.server.detectors.scheduling import schedule_missing
from fuselabel.server.detectors.schemas import DetectorOut, NewDetector
from fuselabel.server.fields import ClassNames
from fuselabel.server.frames.arrivals import detections_arrived
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.jobs import queue
from fuselabel.server.jobs.models import Job, JobKind
from fuselabel.server.projects.changes import changing
from fuselabel.server.projects.models import Project
from fuselabel.server.projects.setup import Setup, detectors_of, load_setup


def describe_work(session: Session, *, jobs: Sequence[Job]) -> protocol.Work:
    """Spell out claimed jobs, which all share one project and one kind."""
    setup = load_setup(session, project_id=jobs[0].project_id)
    if jobs[0].kind == JobKind.LOAD:
        loading = [d for d in setup.project.detectors if d.status == DetectorStatus.LOADING]
        prompts = [entry.name for entry in setup.project.classes if not entry.archived]
        return protocol.LoadWork(job_id=jobs[0].id, models=[_model(d, prompts) for d in loading])
    models = [_model(d, d.classes) for d in setup.active_detectors if d.spec]
    frame_ids = [job.frame_id for job in jobs]
    media = dict(
        session.execute(select(Frame.id, Frame.media_id).where(Frame.id.in_(frame_ids))).all()
    )
    done = set(
        session.execute(
            select(RawDetections.frame_id, RawDetections.detector_id).where(
                RawDetections.frame_id.in_(frame_ids)
            )
        ).all()
    )
    frames = [
        protocol.FrameWork(
            job_id=job.id,
            media_id=media[job.frame_id],
            detector_ids=[
                m.detector_id for m in models if (job.frame_id, m.detector_id) not in done
            ],
        )
        for job in jobs
        if job.frame_id is not None
    ]
    return protocol.DetectWork(models=models, frames=frames)


def record_loading(session: Session, *, job: Job, reports: Sequence[protocol.Loaded]) -> None:
    with changing(session, project_id=job.project_id) as project:
        bank = detectors_of(session, project_id=project.id)
        for report in reports:
            if report.detector_id < len(bank):
                _settle(session, project, bank[report.detector_id], report)
        if project.fills_bank:
            _fill_with_views(session, project, bank)
        schedule_missing(session, project_id=project.id)
    queue.finish(session, job=job)


def record_detections(session: Session, *, job: Job, results: Sequence[protocol.Result]) -> None:
    """Keep what succeeded. If anything failed, the job is tried again for that part alone."""
    setup = load_setup(session, project_id=job.project_id)
    frame = session.get_one(Frame, job.frame_id, with_for_update={"key_share": True})
    rows, failures = [], []
    for result in results:
        detector = _detector(setup, result.detector_id)
        try:
            packed = _packed(detector, result)
        except InputError as error:
            failures.append(f"{detector.name}: {error}")
        else:
            key = {"frame_id": frame.id, "detector_id": detector.id}
            rows.append({**key, "packed": packed, "seconds": result.seconds})
    if rows:
        session.execute(upsert(session, RawDetections).on_conflict_do_nothing(), rows)
    frame.error = "; ".join(failures) or None
    if frame.status == FrameStatus.DETECTING and not (failures and queue.may_retry(job)):
        frame.status = FrameStatus.TODO
    detections_arrived(session, setup=setup, frames=[frame])
    if frame.error:
        queue.fail(session, job=job, error=frame.error)
    else:
        queue.finish(session, job=job)


def give_up(session: Session, *, job: Job, error: str) -> None:
    """Settle a model worker's job that no try lived to report on."""
    if job.kind == JobKind.LOAD:
        bank = detectors_of(session, project_id=job.project_id)
        reports = [protocol.Loaded(detector_id=detector.id, error=error) for detector in bank]
        record_loading(session, job=job, reports=reports)
        return
    frame = session.get_one(Frame, job.frame_id, with_for_update={"key_share": True})
    frame.error = error
    if frame.status == FrameStatus.DETECTING:
        frame.status = FrameStatus.TODO
    queue.fail(session, job=job, error=error)
    queue.enqueue(session, project_id=job.project_id, kind=JobKind.PREVIEW)


def _model(detector: DetectorOut, prompts: list[str]) -> protocol.Model:
    return protocol.Model(
        detector_id=detector.id, spec=detector.spec or "", version=detector.version, prompts=prompts
    )


def _detector(setup: Setup, detector_id: int) -> DetectorOut:
    if detector_id >= len(setup.project.detectors):
        raise InputError(f"There is no detector {detector_id} in this project.")
    return setup.project.detectors[detector_id]


def _packed(detector: DetectorOut, result: protocol.Result) -> bytes:
    if result.found is None:
        raise InputError(result.error)
    boxes, labels, scores, distributions = result.found.checked(len(detector.classes))
    return pack(boxes, labels, scores, distributions)


def _settle(
    session: Session, project: Project, detector: Detector, report: protocol.Loaded
) -> None:
    if detector.status != DetectorStatus.LOADING:
        return
    try:
        if report.error:
            raise InputError(report.error)
        activate(session, project=project, detector=detector, classes=_usable(report.classes))
        detector.version, detector.uses_prompts = report.version, report.uses_prompts
    except InputError as error:
        detector.status, detector.error = DetectorStatus.UNAVAILABLE, str(error)


def _usable(classes: list[str]) -> list[str]:
    try:
        return TypeAdapter(ClassNames).validate_python(classes)
    except ValidationError as error:
        raise InputError(f"its class names cannot be used: {describe(error.errors())}") from error


def _fill_with_views(session: Session, project: Project, bank: Sequence[Detector]) -> None:
    """A vote needs three voices; other views of the models that loaded stand in for the rest."""
    loaded = [d.spec for d in bank if d.spec and d.status == DetectorStatus.ACTIVE]
    if not loaded or any(d.status == DetectorStatus.LOADING for d in bank):
        return
    project.fills_bank = False
    views = [f"{spec}{view}" for view in FILLER_VIEWS for spec in loaded if spec in DEFAULT_BANK]
    for spec in views[: max(len(DEFAULT_BANK) - len(loaded), 0)]:
        join_bank(session, project=project, new=NewDetector(kind="model", spec=spec))
