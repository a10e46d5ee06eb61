"""Add what imports and pushes must remember."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "category_ids",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("class_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        _belongs_to("projects", "category_ids", "project_id"),
        sa.PrimaryKeyConstraint("project_id", "class_id", name=op.f("pk_category_ids")),
    )
    op.create_table(
        "imported_frames",
        sa.Column("frame_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("image_id", sa.BigInteger(), nullable=True),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("teaches", sa.Boolean(), nullable=False),
        sa.Column("view", sa.LargeBinary(), nullable=True),
        _belongs_to("frames", "imported_frames", "frame_id"),
        sa.PrimaryKeyConstraint("frame_id", name=op.f("pk_imported_frames")),
    )
    op.create_index(
        op.f("ix_imported_frames_project_id_image_id"),
        "imported_frames",
        ["project_id", "image_id"],
        unique=True,
    )
    op.create_table(
        "pushed_videos",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("rate", sa.Double(), nullable=False),
        _belongs_to("projects", "pushed_videos", "project_id"),
        sa.PrimaryKeyConstraint(
            "project_id", "digest", "name", "rate", name=op.f("pk_pushed_videos")
        ),
    )


def _belongs_to(parent: str, table: str, column: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_{column}")
    return sa.ForeignKeyConstraint([column], [f"{parent}.id"], name=name, ondelete="CASCADE")
