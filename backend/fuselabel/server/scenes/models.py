from typing import Any

from sqlalchemy import BigInteger, Double, ForeignKey, Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.database.base import Base, BigId, Packed
from fuselabel.server.database.dialects import now, partial_index
from fuselabel.server.frames.models import Frame
from fuselabel.server.scenes.order import ASSIGNED_ORDER, SCENE_ORDER, WAITS_IN_SCENE


class Scene(Base):
    """Made on first use. Whoever writes a scene's labels, drafts or leases locks this row first."""

    __tablename__ = "scenes"
    __table_args__ = (
        UniqueConstraint("project_id", "name"),
        partial_index("ix_scenes_leased", "project_id", "leased_by", where="leased_by IS NOT NULL"),
    )

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id", ondelete="CASCADE"))
    name: Mapped[str]
    last_track: Mapped[int] = mapped_column(BigInteger, default=0)
    merges: Mapped[dict[int, int] | None] = mapped_column(Packed)
    """By the number of each track that was merged away, the one that it became."""
    leased_by: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    leased_until: Mapped[float | None] = mapped_column(Double)
    leased_rank: Mapped[int | None] = mapped_column(BigInteger)
    """The queue rank of the frame that its holder was given last."""


class Sighting(Base):
    """A track on a frame: in its latest revision or, while it is unchecked, by interpolation."""

    __tablename__ = "sightings"
    __table_args__ = (Index(None, "scene_id", "track"),)

    frame_id: Mapped[int] = mapped_column(
        BigId, ForeignKey("frames.id", ondelete="CASCADE"), primary_key=True
    )
    track: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    scene_id: Mapped[int] = mapped_column(BigId)
    class_id: Mapped[int]
    keyframe: Mapped[bool]
    interpolated_box: Mapped[list[float] | None] = mapped_column(Packed)


class AppliedEdit(Base):
    """An edit of a whole track, kept so that a retry gets the first answer."""

    __tablename__ = "track_edits"

    scene_id: Mapped[int] = mapped_column(
        BigId, ForeignKey("scenes.id", ondelete="CASCADE"), primary_key=True
    )
    id: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    created_at: Mapped[float] = mapped_column(Double, default=now())
    request: Mapped[dict[str, Any]] = mapped_column(Packed)
    answer: Mapped[dict[str, Any]] = mapped_column(Packed)


for _name, _columns, _where in (
    ("ix_frames_in_scene_order", (Frame.scene, *SCENE_ORDER), text("scene IS NOT NULL")),
    ("ix_frames_waiting_in_scene", (Frame.scene, Frame.queue_rank, *SCENE_ORDER), WAITS_IN_SCENE),
    (
        "ix_frames_assigned",
        (Frame.assigned_to, Frame.status, *ASSIGNED_ORDER),
        text("assigned_to IS NOT NULL"),
    ),
):
    Index(_name, Frame.project_id, *_columns, postgresql_where=_where, sqlite_where=_where)
