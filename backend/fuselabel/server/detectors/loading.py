"""What becomes of models once a worker has tried to load them."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from fuselabel import worker_protocol as protocol
from fuselabel.detector_specs import DEFAULT_BANK, FILLER_VIEWS
from fuselabel.errors import InputError
from fuselabel.server.detectors.bank import activate_model, join_bank
from fuselabel.server.detectors.detecting import model_of
from fuselabel.server.detectors.models import Detector, DetectorStatus
from fuselabel.server.detectors.scheduling import schedule_missing
from fuselabel.server.detectors.schemas import NewDetector
from fuselabel.server.jobs import queue
from fuselabel.server.jobs.models import Job
from fuselabel.server.projects.changes import changing
from fuselabel.server.projects.models import Project
from fuselabel.server.projects.setup import Setup, detectors_of


def describe_loading(*, setup: Setup, job: Job) -> protocol.LoadWork:
    loading = [d for d in setup.project.detectors if d.status == DetectorStatus.LOADING]
    return protocol.LoadWork(job_id=job.id, models=[model_of(d, setup.prompts) for d in loading])


def record_loading(session: Session, *, job: Job, reports: Sequence[protocol.Loaded]) -> None:
    with changing(session, project_id=job.project_id) as project:
        bank = detectors_of(session, project_id=project.id)
        for report in reports:
            if report.detector_id < len(bank):
                _settle(session, project, bank[report.detector_id], report)
        if project.fills_bank:
            _fill_with_views(session, project, bank)
        schedule_missing(session, project_id=project.id)
    queue.finish(session, jobs=[job])


def give_up_loading(session: Session, *, job: Job, error: str) -> None:
    bank = detectors_of(session, project_id=job.project_id)
    reports = [protocol.Loaded(detector_id=detector.id, error=error) for detector in bank]
    record_loading(session, job=job, reports=reports)


def _settle(
    session: Session, project: Project, detector: Detector, report: protocol.Loaded
) -> None:
    if detector.status != DetectorStatus.LOADING:
        return
    try:
        if report.error:
            raise InputError(report.error)
        activate_model(session, project=project, detector=detector, loaded=report)
    except InputError as error:
        detector.status, detector.error = DetectorStatus.UNAVAILABLE, str(error)


def _fill_with_views(session: Session, project: Project, bank: Sequence[Detector]) -> None:
    """A vote needs three voices; other views of the models that loaded stand in for the rest."""
    loaded = [d.spec for d in bank if d.kind == "model" and d.status == DetectorStatus.ACTIVE]
    if not loaded or any(d.status == DetectorStatus.LOADING for d in bank):
        return
    project.fills_bank = False
    views = [f"{spec}{view}" for view in FILLER_VIEWS for spec in loaded if spec in DEFAULT_BANK]
    for spec in views[: max(len(DEFAULT_BANK) - len(loaded), 0)]:
        join_bank(session, project=project, new=NewDetector(kind="model", spec=spec))
