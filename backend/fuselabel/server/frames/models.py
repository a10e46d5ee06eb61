from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.database.base import NEVER_REUSE_IDS, Base, BigId, Packed
from fuselabel.server.database.dialects import partial_index
from fuselabel.server.frames.rig import Camera, Matrix, Sweep

LACKS_PREVIEW = "preview IS NULL AND status = 'todo'"
UNRANKED = 2**62


class FrameStatus(StrEnum):
    DETECTING = "detecting"
    TODO = "todo"
    STARTED = "started"
    SKIPPED = "skipped"
    DONE = "done"
    REJECTED = "rejected"
    """It has a revision, which is neither exported nor learned from."""


class Frame(Base):
    """Ids rise in the order pushed. The queue follows it, once the ranked frames are served."""

    __tablename__ = "frames"
    __table_args__ = (
        UniqueConstraint("project_id", "name"),
        Index(None, "project_id", "id"),
        Index(None, "project_id", "status", "id"),
        partial_index(
            "ix_frames_unassigned",
            *("project_id", "status", "queue_rank", "id"),
            where="assigned_to IS NULL",
        ),
        partial_index(
            "ix_frames_to_review",
            *("project_id", "annotator_id", "review_rank"),
            where="review_rank IS NOT NULL",
        ),
        partial_index("ix_frames_leased", "leased_by", "project_id", where="leased_by IS NOT NULL"),
        partial_index("ix_frames_lacking_preview", "project_id", "id", where=LACKS_PREVIEW),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id", ondelete="CASCADE"))
    name: Mapped[str]
    media_id: Mapped[str] = mapped_column(ForeignKey("media.id"))
    width: Mapped[int | None]
    height: Mapped[int | None]
    scene: Mapped[str | None]
    scene_index: Mapped[int | None]
    timestamp: Mapped[float | None] = mapped_column(Double)
    extra: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True), deferred=True)
    cameras: Mapped[list[Camera] | None] = mapped_column(Packed)
    world_from_lidar: Mapped[Matrix | None] = mapped_column(Packed)
    sweeps: Mapped[list[Sweep] | None] = mapped_column(Packed, deferred=True)
    queue_rank: Mapped[int] = mapped_column(BigInteger, server_default=str(UNRANKED))
    status: Mapped[str]
    revision: Mapped[int] = mapped_column(default=0)
    error: Mapped[str | None]
    leased_by: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    leased_until: Mapped[float | None] = mapped_column(Double)
    skipped_at: Mapped[float | None] = mapped_column(Double)
    preview: Mapped[bytes | None]
    flagged_count: Mapped[int] = mapped_column(default=0)
    assigned_to: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    """A rejection assigns the frame to its annotator."""
    annotator_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    """Who submitted it last. None for imported labels."""
    approved: Mapped[bool] = mapped_column(server_default=false())
    """Of its latest revision."""
    review_rank: Mapped[int | None] = mapped_column(BigInteger)
    """Its place in the review queue. Set exactly while it is done and not approved."""

    @property
    def is_checked(self) -> bool:
        """Whether its labels count. Having a revision is not enough: that may be rejected."""
        return self.status == FrameStatus.DONE

    @property
    def size(self) -> tuple[int, int] | None:
        return (self.width, self.height) if self.width and self.height else None


QUEUE_ORDER = (Frame.queue_rank, Frame.id)
"""Indexed for one status of the frames that meet `IS_UNASSIGNED`."""
IS_UNASSIGNED = Frame.assigned_to.is_(None)
IS_CHECKED = Frame.status == FrameStatus.DONE
