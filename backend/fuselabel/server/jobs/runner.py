"""Runs the jobs that need the database, whether Celery or a local process asks."""

import logging
from collections.abc import Callable

from fuselabel.server.database.connection import Database
from fuselabel.server.jobs import queue
from fuselabel.server.jobs.models import Job, JobKind, Queue
from fuselabel.server.labelling.proposals import preview_frames
from fuselabel.server.learning.tasks import compact, recount, refit

logger = logging.getLogger(__name__)

TASKS: dict[str, Callable[[Database, int], None]] = {
    JobKind.PREVIEW: preview_frames,
    JobKind.REFIT: refit,
    JobKind.RECOUNT: recount,
    JobKind.COMPACT: compact,
}


def claim_job(database: Database) -> Job | None:
    with database.write() as session:
        return next(iter(queue.claim(session, queue=Queue.FUSION)), None)


def run_job(database: Database, job: Job) -> None:
    try:
        TASKS[job.kind](database, job.project_id)
    except Exception as error:
        logger.exception("The %s job of project %d failed", job.kind, job.project_id)
        with database.write() as session:
            queue.fail(session, job=job, error=f"{type(error).__name__}: {error}")
    else:
        with database.write() as session:
            queue.finish(session, jobs=[job])
