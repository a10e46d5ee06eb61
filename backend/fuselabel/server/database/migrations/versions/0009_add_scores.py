"""Add the tables behind the insights, and have the frames that are already checked scored."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _project_key() -> sa.Column[int]:
    project = sa.ForeignKey("projects.id", ondelete="CASCADE")
    return sa.Column("project_id", sa.Integer(), project, primary_key=True)


def upgrade() -> None:
    op.create_table(
        "scoreboards",
        _project_key(),
        sa.Column("turn", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("last_version", sa.BigInteger(), server_default="-1", nullable=False),
        sa.Column("last_frame_id", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("placed", sa.BigInteger(), server_default="0", nullable=False),
    )
    op.create_table(
        "score_sums",
        _project_key(),
        sa.Column("period", sa.Integer(), primary_key=True),
        sa.Column("entries", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "score_reports",
        _project_key(),
        sa.Column("name", sa.String(), primary_key=True),
        sa.Column("turn", sa.BigInteger(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "frame_scores",
        sa.Column(
            "frame_id", BIG_ID, sa.ForeignKey("frames.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("first_revision_id", sa.BigInteger(), nullable=False),
        sa.Column("place", sa.BigInteger()),
        sa.Column("entries", sa.LargeBinary()),
        sa.Column("matches", sa.LargeBinary()),
    )
    matched = sa.text("matches IS NOT NULL")
    op.create_index(
        "ix_frame_scores_matched",
        "frame_scores",
        ["project_id", "first_revision_id"],
        postgresql_where=matched,
        sqlite_where=matched,
    )
    _queue_old_frames()


def _queue_old_frames() -> None:
    """Their lessons do not say in which order they were checked, so they get their places here."""
    op.execute(
        """INSERT INTO frame_scores (frame_id, project_id, first_revision_id, place)
        SELECT frame_id, project_id, id, row_number() OVER (PARTITION BY project_id ORDER BY id) - 1
        FROM revisions JOIN proposals USING (frame_id) WHERE number = 1 AND kind = 'submitted'"""
    )
    op.execute(
        """INSERT INTO scoreboards (project_id, placed)
        SELECT project_id, count(*) FROM frame_scores GROUP BY project_id"""
    )
    op.execute(
        """INSERT INTO jobs (project_id, kind, queue, priority, state, attempts, due_at)
        SELECT id, 'score', 'fusion', 1, 'queued', 0, 0 FROM projects
        WHERE EXISTS (SELECT 1 FROM lessons WHERE project_id = projects.id)"""
    )
