"""Runs the jobs that need the database, whether Celery or a local process asks."""

import logging
from collections.abc import Callable, Collection

from fuselabel.server.database.connection import Database
from fuselabel.server.explore.tasks import draw_map
from fuselabel.server.frames.statistics import renew_statistics
from fuselabel.server.insights.tasks import score_frames
from fuselabel.server.jobs import queue
from fuselabel.server.jobs.models import Job, JobKind, Queue
from fuselabel.server.labelling.proposals import preview_frames
from fuselabel.server.learning.tasks import compact, recount, refit
from fuselabel.server.operations.outages import describe_outage
from fuselabel.server.pruning.tasks import estimate_pruning, watch_bank
from fuselabel.server.review.tasks import assess_frames
from fuselabel.server.rounds.tasks import compute_rounds
from fuselabel.server.webhooks.tasks import deliver_events

logger = logging.getLogger(__name__)

TASKS: dict[str, Callable[[Database, int], None]] = {
    JobKind.PREVIEW: preview_frames,
    JobKind.REFIT: refit,
    JobKind.RECOUNT: recount,
    JobKind.COMPACT: compact,
    JobKind.ROUND: compute_rounds,
    JobKind.MAP: draw_map,
    JobKind.SCORE: score_frames,
    JobKind.WATCH: watch_bank,
    JobKind.ESTIMATE: estimate_pruning,
    JobKind.ANALYSE: renew_statistics,
    JobKind.ASSESS: assess_frames,
    JobKind.DELIVER: deliver_events,
}


def claim_job(database: Database, busy_with: Collection[str] = ()) -> Job | None:
    """Claim a job of any kind but those that this worker is `busy_with`."""
    with database.write() as session:
        jobs = queue.claim(session, queue=Queue.FUSION, where=Job.kind.not_in(busy_with))
        return next(iter(jobs), None)


def run_job(database: Database, job: Job) -> None:
    try:
        TASKS[job.kind](database, job.project_id)
    except Exception as error:
        logger.exception("The %s job of project %d failed", job.kind, job.project_id)
        with database.write() as session:
            if describe_outage(error) or getattr(error, "connection_invalidated", False):
                queue.postpone(session, job=job)
            else:
                queue.fail(session, job=job, error=f"{type(error).__name__}: {error}")
    else:
        with database.write() as session:
            queue.finish(session, jobs=[job])
