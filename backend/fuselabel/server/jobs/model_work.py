"""Which feature spells out each kind of job for model workers, and settles it if none can."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from fuselabel.server.detectors.detecting import describe_frames, give_up_frame
from fuselabel.server.detectors.loading import describe_loading, give_up_loading
from fuselabel.server.embeddings import working as embedding
from fuselabel.server.jobs import queue
from fuselabel.server.jobs.models import Job, JobKind
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.second_looks.service import describe_second_look
from fuselabel.server.suggestions.classifying import describe_crops, give_up_crops
from fuselabel.worker_protocol import EmbedderLoaded, Work


def describe_work(session: Session, *, jobs: Sequence[Job]) -> Work:
    """Jobs that were claimed together share one project and one kind."""
    job = jobs[0]
    setup = load_setup(session, project_id=job.project_id)
    match job.kind:
        case JobKind.LOAD:
            return describe_loading(setup=setup, job=job)
        case JobKind.VALIDATE:
            return describe_second_look(session, setup=setup, job=job)
        case JobKind.CLASSIFY:
            return describe_crops(session, setup=setup, job=job)
        case JobKind.LOAD_EMBEDDER:
            return embedding.describe_embedder(session, job=job)
        case JobKind.EMBED:
            return embedding.describe_photos(session, jobs=jobs)
        case JobKind.EMBED_TEXT:
            return embedding.describe_texts(session, job=job)
        case _:
            return describe_frames(session, setup=setup, jobs=jobs)


def give_up(session: Session, *, job: Job, error: str) -> None:
    """Settle a job that no try lived to report on."""
    match job.kind:
        case JobKind.LOAD:
            give_up_loading(session, job=job, error=error)
        case JobKind.CLASSIFY:
            give_up_crops(session, job=job, error=error)
        case JobKind.LOAD_EMBEDDER:
            embedding.record_embedder(session, job=job, report=EmbedderLoaded(error=error))
        case JobKind.EMBED:
            queue.fail(session, job=job, error=error)
        case JobKind.EMBED_TEXT:
            embedding.give_up_texts(session, job=job, error=error)
        case _:
            give_up_frame(session, job=job, error=error)
