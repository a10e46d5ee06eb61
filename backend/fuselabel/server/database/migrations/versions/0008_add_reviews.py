"""Add reviews, assignments and blind frames."""

import hashlib
import uuid

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
POSITION = sa.text("coalesce(scene_index, 4294967296 + coalesce(timestamp, id))")
WAITS_IN_SCENE = (
    "scene IS NOT NULL AND assigned_to IS NULL"
    " AND status <> 'done' AND status <> 'skipped' AND status <> 'rejected'"
)
UNASSESSED = 100_000 * 2**40


def upgrade() -> None:
    _add_columns()
    _create_tables()
    _name_the_kinds()
    _queue_for_review()
    _create_indexes()


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), server_default=sa.false(), nullable=False)


def _add_columns() -> None:
    for name in ("assigned_to", "annotator_id"):
        # Alembic would rebuild a SQLite table to give it a foreign key.
        key = f"CONSTRAINT fk_frames_{name} REFERENCES users (id)"
        op.execute(f"ALTER TABLE frames ADD COLUMN {name} INTEGER {key}")
    op.add_column("frames", _flag("approved"))
    op.add_column("frames", sa.Column("review_rank", sa.BigInteger()))
    op.add_column("proposals", _flag("blind"))
    kind = sa.Column("kind", sa.String(), server_default="submitted", nullable=False)
    op.add_column("revisions", kind)
    op.add_column("revisions", sa.Column("active_seconds", sa.Double()))
    op.add_column("revisions", sa.Column("restored_from", sa.Integer()))
    version = sa.Column("version", sa.BigInteger(), server_default="0", nullable=False)
    op.add_column("lessons", version)
    op.add_column("lessons", _flag("withdrawn"))


def _create_tables() -> None:
    frame = sa.ForeignKey("frames.id", ondelete="CASCADE")
    op.create_table(
        "reviews",
        sa.Column("id", BIG_ID, primary_key=True),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("frame_id", BIG_ID, frame, nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("request_digest", sa.LargeBinary(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("verdict", sa.String(), nullable=False),
        sa.Column("reviewer_id", sa.Integer(), sa.ForeignKey("users.id"), nullable=False),
        sa.Column("annotator_id", sa.Integer(), sa.ForeignKey("users.id")),
        sa.Column("comments", sa.LargeBinary(), nullable=False),
        sa.Column("active_seconds", sa.Double()),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.UniqueConstraint("frame_id", "key"),
    )
    project = sa.ForeignKey("projects.id", ondelete="CASCADE")
    op.create_table(
        "scene_assignments",
        sa.Column("project_id", sa.Integer(), project, primary_key=True),
        sa.Column("scene", sa.String(), primary_key=True),
        sa.Column("user_id", sa.Integer(), sa.ForeignKey("users.id"), nullable=False),
    )


def _name_the_kinds() -> None:
    """An import left no digest, and an edit of a track left that of its id."""
    run = op.get_bind().execute
    run(sa.text("UPDATE revisions SET kind = 'imported' WHERE length(request_digest) = 0"))
    edits = run(sa.text("SELECT id FROM track_edits")).scalars()
    digests = {hashlib.sha256(uuid.UUID(edit).bytes).digest() for edit in edits}
    later = run(sa.text("SELECT id, request_digest FROM revisions WHERE number > 1"))
    if edited := [{"id": i} for i, digest in later if bytes(digest) in digests]:
        run(sa.text("UPDATE revisions SET kind = 'track_edit' WHERE id = :id"), edited)


def _queue_for_review() -> None:
    op.execute(
        f"""UPDATE frames SET review_rank = {UNASSESSED} + id, annotator_id = (
            SELECT CASE WHEN kind = 'submitted' THEN user_id END FROM revisions
            WHERE frame_id = frames.id AND kind <> 'track_edit' ORDER BY number DESC LIMIT 1
        ) WHERE status = 'done'"""
    )
    op.execute(
        """INSERT INTO jobs (project_id, kind, queue, priority, state, attempts, due_at)
        SELECT DISTINCT project_id, 'assess', 'fusion', 4, 'queued', 0, 0 FROM frames
        WHERE status = 'done'"""
    )


def _partial(name: str, columns: list[str | sa.TextClause], where: str) -> None:
    only = sa.text(where)
    op.create_index(name, "frames", columns, postgresql_where=only, sqlite_where=only)


def _create_indexes() -> None:
    op.drop_index("ix_frames_project_id_status_queue_rank_id", "frames")
    op.drop_index("ix_frames_waiting_in_scene", "frames")
    _partial(
        "ix_frames_unassigned", ["project_id", "status", "queue_rank", "id"], "assigned_to IS NULL"
    )
    _partial(
        "ix_frames_assigned",
        ["project_id", "assigned_to", "status", "queue_rank", "scene", POSITION, "id"],
        "assigned_to IS NOT NULL",
    )
    _partial(
        "ix_frames_waiting_in_scene",
        ["project_id", "scene", "queue_rank", POSITION, "id"],
        WAITS_IN_SCENE,
    )
    _partial(
        "ix_frames_to_review",
        ["project_id", "annotator_id", "review_rank"],
        "review_rank IS NOT NULL",
    )
    op.create_index("ix_reviews_project_id_id", "reviews", ["project_id", "id"])
    op.create_index(
        "ix_lessons_project_id_version_frame_id", "lessons", ["project_id", "version", "frame_id"]
    )
