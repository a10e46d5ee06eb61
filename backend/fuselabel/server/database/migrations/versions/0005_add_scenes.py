"""Add the tables of scenes."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
POSITION = sa.text("coalesce(scene_index, 4294967296 + coalesce(timestamp, id))")
IN_SCENE = sa.text("scene IS NOT NULL")
WAITS_IN_SCENE = sa.text("scene IS NOT NULL AND status <> 'done' AND status <> 'skipped'")


def _key(name: str, target: str, *, primary: bool = False) -> sa.Column[int]:
    key = sa.ForeignKey(target, ondelete="CASCADE")
    return sa.Column(name, BIG_ID, key, nullable=False, primary_key=primary)


def upgrade() -> None:
    op.create_table(
        "scenes",
        sa.Column("id", BIG_ID, primary_key=True),
        sa.Column(
            "project_id",
            sa.Integer(),
            sa.ForeignKey("projects.id", ondelete="CASCADE"),
            nullable=False,
        ),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("last_track", sa.BigInteger(), nullable=False),
        sa.Column("merges", sa.LargeBinary(), nullable=True),
        sa.Column("leased_by", sa.Integer(), sa.ForeignKey("users.id"), nullable=True),
        sa.Column("leased_until", sa.Double(), nullable=True),
        sa.Column("leased_rank", sa.BigInteger(), nullable=True),
        sa.UniqueConstraint("project_id", "name"),
    )
    leased = sa.text("leased_by IS NOT NULL")
    op.create_index(
        "ix_scenes_leased",
        "scenes",
        ["project_id", "leased_by"],
        postgresql_where=leased,
        sqlite_where=leased,
    )
    op.create_table(
        "sightings",
        _key("frame_id", "frames.id", primary=True),
        sa.Column("track", sa.BigInteger(), primary_key=True),
        sa.Column("scene_id", BIG_ID, nullable=False),
        sa.Column("class_id", sa.Integer(), nullable=False),
        sa.Column("keyframe", sa.Boolean(), nullable=False),
        sa.Column("interpolated_box", sa.LargeBinary(), nullable=True),
    )
    op.create_index(op.f("ix_sightings_scene_id_track"), "sightings", ["scene_id", "track"])
    op.create_table(
        "track_edits",
        _key("scene_id", "scenes.id", primary=True),
        sa.Column("id", sa.String(), primary_key=True),
        sa.Column("user_id", sa.Integer(), sa.ForeignKey("users.id"), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("request", sa.LargeBinary(), nullable=False),
        sa.Column("answer", sa.LargeBinary(), nullable=False),
    )
    op.create_index(
        "ix_frames_in_scene_order",
        "frames",
        ["project_id", "scene", POSITION, "id"],
        postgresql_where=IN_SCENE,
        sqlite_where=IN_SCENE,
    )
    op.create_index(
        "ix_frames_waiting_in_scene",
        "frames",
        ["project_id", "scene", "queue_rank", POSITION, "id"],
        postgresql_where=WAITS_IN_SCENE,
        sqlite_where=WAITS_IN_SCENE,
    )
