from enum import StrEnum

from sqlalchemy import Double, ForeignKey, Index, false
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.database.base import NEVER_REUSE_IDS, Base, BigId
from fuselabel.server.database.dialects import partial_index


class Queue(StrEnum):
    FUSION = "fusion"
    """Its workers need the database."""
    MODELS = "models"
    """Its workers need only the server's address and the worker token."""


class JobKind(StrEnum):
    LOAD = "load"
    DETECT = "detect"
    VALIDATE = "validate"
    CLASSIFY = "classify"
    LOAD_EMBEDDER = "load embedder"
    EMBED = "embed"
    EMBED_TEXT = "embed text"
    REFIT = "refit"
    RECOUNT = "recount"
    COMPACT = "compact"
    PREVIEW = "preview"
    ROUND = "round"
    MAP = "map"
    SCORE = "score"
    WATCH = "watch"
    ESTIMATE = "estimate"
    DELIVER = "deliver"
    ASSESS = "assess"
    ANALYSE = "analyse"


class JobState(StrEnum):
    """A job that succeeded is deleted."""

    QUEUED = "queued"
    PAUSED = "paused"
    STARTED = "started"
    FAILED = "failed"


# Lowest first. Embedding is cheap and says which frames are worth detecting, so it goes ahead of
# all detection but that of the frames about to be labelled.
FIRST, URGENT, SOON, SELECTED, NORMAL = range(5)
PLACES = {
    JobKind.LOAD: (Queue.MODELS, FIRST),
    JobKind.DETECT: (Queue.MODELS, NORMAL),
    JobKind.VALIDATE: (Queue.MODELS, NORMAL),
    JobKind.CLASSIFY: (Queue.MODELS, FIRST),
    JobKind.LOAD_EMBEDDER: (Queue.MODELS, SOON),
    JobKind.EMBED: (Queue.MODELS, SOON),
    JobKind.EMBED_TEXT: (Queue.MODELS, FIRST),
    JobKind.REFIT: (Queue.FUSION, FIRST),
    JobKind.RECOUNT: (Queue.FUSION, URGENT),
    JobKind.COMPACT: (Queue.FUSION, URGENT),
    JobKind.PREVIEW: (Queue.FUSION, NORMAL),
    JobKind.ROUND: (Queue.FUSION, FIRST),
    JobKind.MAP: (Queue.FUSION, FIRST),
    JobKind.SCORE: (Queue.FUSION, URGENT),
    JobKind.WATCH: (Queue.FUSION, URGENT),
    JobKind.ESTIMATE: (Queue.FUSION, URGENT),
    JobKind.DELIVER: (Queue.FUSION, URGENT),
    JobKind.ANALYSE: (Queue.FUSION, FIRST),
    JobKind.ASSESS: (Queue.FUSION, NORMAL),
}
DETECTION_KINDS = (JobKind.DETECT, JobKind.VALIDATE)
EMBEDDING_KINDS = (JobKind.LOAD_EMBEDDER, JobKind.EMBED, JobKind.EMBED_TEXT)
# These take minutes or wait for others, so a worker runs them beside its other jobs.
LONG_KINDS = (JobKind.ROUND, JobKind.MAP, JobKind.WATCH, JobKind.ESTIMATE, JobKind.DELIVER)
IS_OPEN = "state IN ('queued', 'started')"
QUEUED_FOR_PROJECT = "state = 'queued' AND frame_id IS NULL"


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (
        partial_index("ix_jobs_open", "queue", "priority", "id", where=IS_OPEN),
        partial_index(
            "uq_jobs_queued", "project_id", "kind", where=QUEUED_FOR_PROJECT, unique=True
        ),
        Index(None, "frame_id"),
        Index(None, "state", "project_id", "kind"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id", ondelete="CASCADE"))
    frame_id: Mapped[int | None] = mapped_column(BigId, ForeignKey("frames.id", ondelete="CASCADE"))
    kind: Mapped[str]
    queue: Mapped[str]
    priority: Mapped[int]
    state: Mapped[str] = mapped_column(default=JobState.QUEUED)
    attempts: Mapped[int] = mapped_column(default=0)
    # A started job's worker keeps pushing this back; if it dies, the job falls due again.
    due_at: Mapped[float] = mapped_column(Double, default=0)
    error: Mapped[str | None]


class Worker(Base):
    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    queue: Mapped[str]
    device: Mapped[str]
    busy: Mapped[bool]
    frames_per_second: Mapped[float | None] = mapped_column(Double)
    runs_mmdet3d: Mapped[bool] = mapped_column(server_default=false())
    seen_at: Mapped[float] = mapped_column(Double)
