"""Add the tables of rounds and of the map."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _refers(column: str, kind: sa.types.TypeEngine[int], target: str) -> sa.Column[int]:
    return sa.Column(column, kind, sa.ForeignKey(target, ondelete="CASCADE"), nullable=False)


def upgrade() -> None:
    op.create_table(
        "rounds",
        _refers("project_id", sa.Integer(), "projects.id"),
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=True),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("message", sa.String(), nullable=True),
        sa.Column("settings", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("outcome", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("project_id", "number"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "picks",
        _refers("round_id", sa.Integer(), "rounds.id"),
        sa.Column("position", sa.Integer(), nullable=False),
        _refers("frame_id", BIG_ID, "frames.id"),
        sa.Column("camera", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("round_id", "position"),
    )
    op.create_index(op.f("ix_picks_frame_id"), "picks", ["frame_id"])
    op.create_table(
        "detection_limits",
        _refers("project_id", sa.Integer(), "projects.id"),
        sa.PrimaryKeyConstraint("project_id"),
    )
    op.create_table(
        "maps",
        _refers("project_id", sa.Integer(), "projects.id"),
        sa.Column("stage", sa.String(), nullable=True),
        sa.Column("error", sa.String(), nullable=True),
        sa.Column("wanted_threshold", sa.Double(), nullable=True),
        sa.Column("summary", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("points", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("project_id"),
    )
