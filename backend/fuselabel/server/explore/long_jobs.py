"""What the jobs that compute rounds and maps share."""

import logging

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.errors import FuselabelError
from fuselabel.server.jobs.models import Job, JobKind, JobState

logger = logging.getLogger(__name__)

WAITING = "Waiting for a worker"


def why_given_up(session: Session, *, project_id: int, kind: JobKind) -> str | None:
    """A job that kills its worker cannot record that itself, so the job table is asked."""
    of_kind = (Job.state.in_(JobState), Job.project_id == project_id, Job.kind == kind)
    latest = session.scalar(select(Job).where(*of_kind).order_by(Job.id.desc()).limit(1))
    return latest.error if latest and latest.state == JobState.FAILED else None


def describe_failure(error: Exception) -> str:
    """The same input would fail again, so a failure is shown and not retried."""
    if isinstance(error, FuselabelError):
        return str(error)
    logger.error("A round or a map could not be computed", exc_info=error)
    return f"{type(error).__name__}: {error}"
