"""Add cameras, poses and ranks."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("frames", sa.Column("cameras", sa.LargeBinary(), nullable=True))
    op.add_column("frames", sa.Column("world_from_lidar", sa.LargeBinary(), nullable=True))
    op.add_column("frames", sa.Column("sweeps", sa.LargeBinary(), nullable=True))
    op.add_column(
        "frames",
        sa.Column(
            "queue_rank", sa.BigInteger(), server_default="4611686018427387904", nullable=False
        ),
    )
    op.create_index(
        op.f("ix_frames_project_id_status_queue_rank_id"),
        "frames",
        ["project_id", "status", "queue_rank", "id"],
        unique=False,
    )
    op.add_column("media", sa.Column("point_count", sa.Integer(), nullable=True))
    op.add_column("media", sa.Column("dropped_points", sa.Integer(), nullable=True))
    op.add_column("media", sa.Column("thumbnail_bounds", sa.LargeBinary(), nullable=True))
