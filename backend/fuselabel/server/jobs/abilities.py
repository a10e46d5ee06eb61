"""mmdet3d needs an environment of its own, so its projects wait for a worker that has one."""

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session

from fuselabel import worker_protocol as protocol
from fuselabel.server.detectors.models import Detector, DetectorStatus
from fuselabel.server.jobs.models import Job, JobKind
from fuselabel.server.jobs.workers import living_workers

NO_MMDET3D = "detect: frames wait for a worker that has mmdet3d (FUSELABEL_MMDET3D_PYTHON)."


def suits(session: Session, *, claim: protocol.Claim) -> ColumnElement[bool]:
    """Which jobs this worker may take."""
    wanted = Job.project_id.not_in(claim.avoid_projects)
    if claim.runs_mmdet3d:
        return wanted
    beyond = (Job.kind == JobKind.DETECT) & Job.project_id.in_(_needing(DetectorStatus.ACTIVE))
    # If no worker can load the model, any may say so; otherwise it would seem to load for ever.
    if _someone_has_it(session):
        beyond |= (Job.kind == JobKind.LOAD) & Job.project_id.in_(_needing(DetectorStatus.LOADING))
    return wanted & ~beyond


def lacks_mmdet3d(session: Session, *, project_id: int) -> bool:
    needs_it = _needing(DetectorStatus.ACTIVE).where(Detector.project_id == project_id)
    return session.scalar(needs_it.limit(1)) is not None and not _someone_has_it(session)


def _needing(status: DetectorStatus) -> Select[int]:
    mmdet3d = Detector.spec.startswith("mmdet3d:")
    return select(Detector.project_id).where(Detector.status == status, mmdet3d)


def _someone_has_it(session: Session) -> bool:
    return any(worker.runs_mmdet3d for worker in living_workers(session))
