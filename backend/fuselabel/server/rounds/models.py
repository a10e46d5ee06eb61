from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, Double, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.database.base import NEVER_REUSE_IDS, Base, BigId
from fuselabel.server.database.dialects import now


class RoundState(StrEnum):
    COMPUTING = "computing"
    FAILED = "failed"
    PREVIEW = "preview"
    APPLIED = "applied"
    WITHDRAWN = "withdrawn"


class Round(Base):
    __tablename__ = "rounds"
    __table_args__ = (UniqueConstraint("project_id", "number"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id", ondelete="CASCADE"))
    number: Mapped[int]
    name: Mapped[str | None]
    state: Mapped[str]
    message: Mapped[str | None]
    """The step that is being computed, or why it failed."""
    settings: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    """None where a person chose the frames."""
    outcome: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    created_at: Mapped[float] = mapped_column(Double, default=now())


class Pick(Base):
    """A frame is in at most one applied round, and has a rank in the queue exactly if it is."""

    __tablename__ = "picks"
    __table_args__ = (Index(None, "frame_id"),)

    round_id: Mapped[int] = mapped_column(
        ForeignKey(Round.id, ondelete="CASCADE"), primary_key=True
    )
    position: Mapped[int] = mapped_column(primary_key=True)
    frame_id: Mapped[int] = mapped_column(BigId, ForeignKey("frames.id", ondelete="CASCADE"))
    camera: Mapped[int | None]
    """The image that stands for the pick. Of a picked scene's frames, only one has it."""


class DetectionLimit(Base):
    """A project that has a row here runs its models only on the frames that need them."""

    __tablename__ = "detection_limits"

    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True
    )
