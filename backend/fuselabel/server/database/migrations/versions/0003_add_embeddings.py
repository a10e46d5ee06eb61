"""Add embeddings, detectors on cameras, and more priorities for jobs."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "embedders",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("spec", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("paused", sa.Boolean(), nullable=False),
        sa.Column("error", sa.String(), nullable=True),
        sa.Column("version", sa.String(), nullable=True),
        sa.Column("dimensions", sa.Integer(), nullable=True),
        sa.Column("no_text_reason", sa.String(), nullable=True),
        sa.Column("space", sa.String(), nullable=False),
        sa.Column("stamp", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"],
            ["projects.id"],
            name=op.f("fk_embedders_project_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("project_id", name=op.f("pk_embedders")),
    )
    op.create_table(
        "photo_vectors",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("media_id", sa.String(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"],
            ["embedders.project_id"],
            name=op.f("fk_photo_vectors_project_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("project_id", "media_id", name=op.f("pk_photo_vectors")),
    )
    op.create_table(
        "text_vectors",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=True),
        sa.Column("error", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["project_id"],
            ["embedders.project_id"],
            name=op.f("fk_text_vectors_project_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("project_id", "text", name=op.f("pk_text_vectors")),
    )
    for table, flag in (("detectors", "on_cameras"), ("workers", "runs_mmdet3d")):
        op.add_column(
            table, sa.Column(flag, sa.Boolean(), server_default=sa.false(), nullable=False)
        )
    op.execute("UPDATE jobs SET priority = 4 WHERE priority = 2")
    # It had no effect while lidar projects ran no models.
    op.execute("UPDATE projects SET post_validation = false WHERE kind = 'lidar'")
