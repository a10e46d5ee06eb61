"""The embedder's jobs, as spelled out for model workers and as they report them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from fuselabel import worker_protocol as protocol
from fuselabel.errors import InputError
from fuselabel.server.embeddings.choosing import lock_embedder, schedule_embedding
from fuselabel.server.embeddings.models import Embedder, EmbedderStatus, PhotoVector, TextVector
from fuselabel.server.embeddings.pool import photos_of
from fuselabel.server.embeddings.vectors import pack_vector, store_vectors
from fuselabel.server.frames.models import Frame
from fuselabel.server.jobs import queue
from fuselabel.server.jobs.models import Job, JobKind
from fuselabel.server.jobs.workers import has_colleagues
from fuselabel.server.projects.models import new_stamp
from fuselabel.server.projects.setup import lock_project

TEXTS_AT_ONCE = 64
UNANSWERED = TextVector.vector.is_(None) & TextVector.error.is_(None)


def describe_embedder(session: Session, *, job: Job) -> protocol.LoadEmbedderWork:
    return protocol.LoadEmbedderWork(job.id, session.get_one(Embedder, job.project_id).spec)


def record_embedder(session: Session, *, job: Job, report: protocol.EmbedderLoaded) -> None:
    # With the project's lock, each frame is either seen here or pushed to an active embedder.
    lock_project(session, project_id=job.project_id)
    embedder, jobs = _lock_open(session, [job])
    if embedder is None:
        return
    if report.error or not report.dimensions:
        embedder.status, embedder.error = EmbedderStatus.UNAVAILABLE, report.error
    else:
        if embedder.version != report.version:
            for table in (PhotoVector, TextVector):
                session.execute(delete(table).where(table.project_id == job.project_id))
            embedder.space = new_stamp()
        embedder.status, embedder.no_text_reason = EmbedderStatus.ACTIVE, report.no_text_reason
        embedder.version, embedder.dimensions = report.version, report.dimensions
        schedule_embedding(session, embedder=embedder)
    embedder.stamp = new_stamp()
    queue.finish(session, jobs=jobs)


def describe_photos(session: Session, *, jobs: Sequence[Job]) -> protocol.EmbedWork:
    project_id = jobs[0].project_id
    photos = list(photos_of(session, where=Frame.id.in_([job.frame_id for job in jobs])))
    embedded = select(PhotoVector.media_id).where(
        PhotoVector.project_id == project_id, PhotoVector.media_id.in_({p[2] for p in photos})
    )
    done = set(session.scalars(embedded))
    lacking: dict[int | None, list[str]] = defaultdict(list)
    for frame_id, _, media_id in photos:
        if media_id not in done:
            lacking[frame_id].append(media_id)
    return protocol.EmbedWork(
        project_id=project_id,
        model=_model(session, project_id),
        frames=[protocol.PhotoWork(job.id, lacking[job.frame_id]) for job in jobs],
        is_retry=jobs[0].attempts > 1,
        has_colleagues=has_colleagues(session),
    )


def record_photos(
    session: Session, *, jobs: Sequence[Job], reports: Mapping[int, protocol.PhotoReport]
) -> None:
    """Store one project's `reports`, by job id. A job is tried again for whatever part failed."""
    embedder, jobs = _lock_open(session, jobs)
    if embedder is None:
        return
    packed: dict[str, bytes] = {}
    succeeded = []
    for job in jobs:
        vectors, errors = _packed(reports[job.id].vectors, embedder)
        packed |= vectors
        if error := reports[job.id].error or next(iter(errors.values()), None):
            queue.fail(session, job=job, error=error.replace("\0", ""))
        else:
            succeeded.append(job)
    store_vectors(session, embedder=embedder, packed=packed)
    if succeeded:
        queue.finish(session, jobs=succeeded)


def describe_texts(session: Session, *, job: Job) -> protocol.TextWork:
    return protocol.TextWork(job.id, _model(session, job.project_id), _waiting(session, job))


def record_texts(session: Session, *, job: Job, report: protocol.TextReport) -> None:
    """A failure is not retried: someone is waiting to hear of it, and can ask again."""
    embedder, jobs = _lock_open(session, [job])
    if embedder is None:
        return
    vectors, errors = _packed(report.vectors, embedder)
    answers = {text: {"error": error} for text, error in (errors | report.errors).items()}
    for text, answer in (answers | {t: {"vector": v} for t, v in vectors.items()}).items():
        asked = (TextVector.project_id == job.project_id, TextVector.text == text)
        session.execute(update(TextVector).where(*asked).values(answer))
    queue.finish(session, jobs=jobs)
    if _waiting(session, job):
        queue.enqueue(session, project_id=job.project_id, kind=JobKind.EMBED_TEXT)


def give_up_texts(session: Session, *, job: Job, error: str) -> None:
    report = protocol.TextReport({}, dict.fromkeys(_waiting(session, job), error))
    record_texts(session, job=job, report=report)


def _model(session: Session, project_id: int) -> protocol.EmbeddingModel:
    embedder = session.get_one(Embedder, project_id)
    return protocol.EmbeddingModel(embedder.spec, embedder.version)


def _waiting(session: Session, job: Job) -> list[str]:
    texts = select(TextVector.text).where(TextVector.project_id == job.project_id, UNANSWERED)
    return list(session.scalars(texts.limit(TEXTS_AT_ONCE)))


def _lock_open(session: Session, jobs: Sequence[Job]) -> tuple[Embedder | None, list[Job]]:
    """A change of embedder drops its jobs, and may have done so while the lock was awaited."""
    embedder = lock_embedder(session, project_id=jobs[0].project_id)
    still_open = list(session.scalars(select(Job).where(Job.id.in_([job.id for job in jobs]))))
    return embedder if still_open else None, still_open


def _packed(
    vectors: Mapping[str, bytes], embedder: Embedder
) -> tuple[dict[str, bytes], dict[str, str]]:
    """The sound vectors as they are stored, and what is wrong with the others."""
    packed, errors = {}, {}
    for key, vector in vectors.items():
        try:
            values = np.frombuffer(vector, "<f4", len(vector) // 4)
            packed[key] = pack_vector(values, embedder.dimensions)
        except InputError as error:
            errors[key] = str(error)
    return packed, errors
