from enum import StrEnum
from typing import Any, NotRequired

from sqlalchemy import BigInteger, Double, ForeignKey, Index, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column
from typing_extensions import TypedDict

from fuselabel.server.database.base import Base, BigId, Packed
from fuselabel.server.database.dialects import now


class Origin(StrEnum):
    """How an object came about. One that was both moved and relabelled counts as moved."""

    PROPOSED = "proposed"
    ACCEPTED = "accepted"
    CONFIRMED = "confirmed"
    MOVED = "moved"
    RELABELLED = "relabelled"
    DRAWN = "drawn"
    CARRIED = "carried"
    INTERPOLATED = "interpolated"


MEASURED = (Origin.MOVED, Origin.DRAWN)
"""Only these were placed by a person. The rest are the system's own output."""


class RevisionKind(StrEnum):
    SUBMITTED = "submitted"
    FIXED = "fixed"
    RESTORED = "restored"
    IMPORTED = "imported"
    TRACK_EDIT = "track_edit"


class EditedObject(TypedDict):
    id: str
    class_id: int | None
    box: list[float]
    ignore: bool
    attributes: dict[str, bool | int | float | str]
    confirmed: bool
    track: NotRequired[int | None]
    """Unique within a scene. Objects stored before scenes had tracks lack the key."""
    keyframe: NotRequired[bool]


class StoredObject(EditedObject):
    origin: Origin
    looked_at: NotRequired[bool]
    """Whether anyone inspected it. Kept only where that differs from `confirmed`."""


def _frame_key() -> Mapped[int]:
    return mapped_column(BigId, ForeignKey("frames.id", ondelete="CASCADE"), primary_key=True)


class Proposal(Base):
    """What was shown when the frame was opened. It stays fixed while anyone works on the frame."""

    __tablename__ = "proposals"

    frame_id: Mapped[int] = _frame_key()
    shown: Mapped[list[Any]] = mapped_column(Packed)
    candidates: Mapped[list[Any]] = mapped_column(Packed)
    lacks_detections: Mapped[bool]
    """Whether more detections, or corrections of its neighbours, have arrived since."""
    blind: Mapped[bool] = mapped_column(server_default=false())
    """Whether it was withheld, so that the frame was labelled from nothing."""


class Draft(Base):
    __tablename__ = "drafts"
    __table_args__ = (Index(None, "user_id"),)

    frame_id: Mapped[int] = _frame_key()
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), primary_key=True)
    base_revision: Mapped[int]
    version: Mapped[int]
    writer: Mapped[str]
    sequence: Mapped[int] = mapped_column(BigInteger)
    objects: Mapped[list[EditedObject]] = mapped_column(Packed)


class Revision(Base):
    """Append-only."""

    __tablename__ = "revisions"
    __table_args__ = (UniqueConstraint("frame_id", "number"), Index(None, "project_id", "id"))

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    project_id: Mapped[int]
    frame_id: Mapped[int] = mapped_column(BigId, ForeignKey("frames.id", ondelete="CASCADE"))
    number: Mapped[int]
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    created_at: Mapped[float] = mapped_column(Double, default=now())
    request_digest: Mapped[bytes]
    objects: Mapped[list[StoredObject]] = mapped_column(Packed)
    kind: Mapped[str] = mapped_column(server_default=RevisionKind.SUBMITTED.value)
    active_seconds: Mapped[float | None] = mapped_column(Double)
    """As the client measured it."""
    restored_from: Mapped[int | None]
