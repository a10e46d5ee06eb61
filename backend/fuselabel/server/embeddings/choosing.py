"""Choosing, pausing and removing a project's embedder, and queueing its frames."""

from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, delete, exists, select, true
from sqlalchemy.orm import Session

from fuselabel.embedder_specs import DEFAULT_EMBEDDER, EXTERNAL, parse_embedder
from fuselabel.errors import ConflictError, ForbiddenError, InputError
from fuselabel.server.accounts.caller import Caller
from fuselabel.server.embeddings.models import Embedder, EmbedderStatus, PhotoVector
from fuselabel.server.embeddings.pool import photos_of
from fuselabel.server.embeddings.schemas import PushedVector
from fuselabel.server.embeddings.vectors import pack_vector, store_vectors
from fuselabel.server.frames.models import Frame
from fuselabel.server.jobs import queue
from fuselabel.server.jobs.models import EMBEDDING_KINDS, Job, JobKind, JobState
from fuselabel.server.media.models import Media
from fuselabel.server.projects.models import new_stamp
from fuselabel.server.projects.setup import lock_project
from fuselabel.server.team.media import readable_by

NO_MODEL_FOR_TEXT = "This project's vectors are pushed, so it has no model to embed a text with."


def refuse_unsafe_embedder(spec: str) -> None:
    if spec != EXTERNAL and not parse_embedder(spec).safe_over_http:
        raise ForbiddenError(
            f"{spec} names the server's files, so only the operator can choose it, with "
            "`fuselabel embedder`."
        )


def lock_embedder(session: Session, *, project_id: int) -> Embedder | None:
    """Taken after the project's lock and before any job's."""
    return session.get(
        Embedder, project_id, with_for_update={"key_share": True}, populate_existing=True
    )


def choose_embedder(session: Session, *, project_id: int, spec: str) -> None:
    """Another embedder's vectors are discarded. Choosing the same one tries again what failed."""
    lock_project(session, project_id=project_id)
    spec = spec if spec == EXTERNAL else str(parse_embedder(spec))
    embedder = lock_embedder(session, project_id=project_id)
    if embedder is None or embedder.spec != spec:
        remove_embedder(session, project_id=project_id)
        embedder = Embedder(project_id=project_id, spec=spec, status=EmbedderStatus.LOADING)
        session.add(embedder)
    if spec == EXTERNAL:
        embedder.status, embedder.no_text_reason = EmbedderStatus.ACTIVE, NO_MODEL_FOR_TEXT
    else:
        embedder.status, embedder.error, embedder.paused = EmbedderStatus.LOADING, None, False
        drop_jobs(session, project_id=project_id)
        queue.enqueue(session, project_id=project_id, kind=JobKind.LOAD_EMBEDDER)
    session.flush()


def embed_by_default(session: Session, *, project_id: int) -> None:
    session.add(
        Embedder(project_id=project_id, spec=DEFAULT_EMBEDDER, status=EmbedderStatus.DORMANT)
    )


def remove_embedder(session: Session, *, project_id: int) -> None:
    lock_project(session, project_id=project_id)
    if embedder := lock_embedder(session, project_id=project_id):
        session.delete(embedder)
        session.flush()
        drop_jobs(session, project_id=project_id)


def drop_jobs(session: Session, *, project_id: int) -> None:
    """Reports on them are dropped too, so no vector of an earlier model can arrive late."""
    session.execute(delete(Job).where(Job.project_id == project_id, Job.kind.in_(EMBEDDING_KINDS)))


def pause_embedding(session: Session, *, project_id: int, paused: bool) -> None:
    lock_project(session, project_id=project_id)
    if embedder := lock_embedder(session, project_id=project_id):
        embedder.paused = paused
        queue.set_paused(session, project_id=project_id, kinds=[JobKind.EMBED], paused=paused)


def frames_arrived(session: Session, *, project_id: int, frame_ids: Collection[int]) -> None:
    """Bring new frames, or frames with new cameras, into the pool. The project must be locked."""
    embedder = lock_embedder(session, project_id=project_id) if frame_ids else None
    if embedder is None:
        return
    # Their photos may have vectors already, from frames that share them.
    embedder.stamp = new_stamp()
    if embedder.status == EmbedderStatus.DORMANT:
        if any(photos_of(session, where=Frame.id.in_(frame_ids))):
            choose_embedder(session, project_id=project_id, spec=embedder.spec)
    elif embedder.status == EmbedderStatus.ACTIVE and embedder.spec != EXTERNAL:
        schedule_embedding(session, embedder=embedder, where=Frame.id.in_(frame_ids))


def schedule_embedding(
    session: Session, *, embedder: Embedder, where: ColumnElement[bool] | None = None
) -> None:
    has_vector = exists().where(
        PhotoVector.project_id == embedder.project_id, PhotoVector.media_id == Frame.media_id
    )
    may_lack_one = Frame.cameras.is_not(None) | (Frame.width.is_not(None) & ~has_vector)
    queue.enqueue_frames(
        session,
        project_id=embedder.project_id,
        kind=JobKind.EMBED,
        where=may_lack_one & (true() if where is None else where),
        state=JobState.PAUSED if embedder.paused else JobState.QUEUED,
    )


def push_vectors(
    session: Session,
    *,
    project_id: int,
    vectors: Sequence[PushedVector],
    pusher: Caller | None = None,
) -> None:
    lock_project(session, project_id=project_id)
    embedder = lock_embedder(session, project_id=project_id)
    if embedder is None or embedder.spec != EXTERNAL:
        raise ConflictError(f"Vectors can be pushed once the project's embedder is {EXTERNAL!r}.")
    named = Media.id.in_({pushed.media for pushed in vectors}) & readable_by(pusher)
    images = set(session.scalars(select(Media.id).where(named, Media.kind == "image")))
    embedder.dimensions = embedder.dimensions or len(vectors[0].vector)
    packed = {}
    for index, pushed in enumerate(vectors):
        try:
            if pushed.media not in images:
                raise InputError("no image with this media id has been uploaded")
            packed[pushed.media] = pack_vector(pushed.vector, embedder.dimensions)
        except InputError as error:
            raise InputError(f"vectors.{index}: {error}") from error
    store_vectors(session, embedder=embedder, packed=packed)
