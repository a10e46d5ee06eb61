from enum import StrEnum

from sqlalchemy import Double, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column
from typing_extensions import TypedDict

from fuselabel.server.database.base import Base, BigId, Packed
from fuselabel.server.database.dialects import now


class Verdict(StrEnum):
    ACCEPTED = "accepted"
    FIXED = "fixed"
    REJECTED = "rejected"


class Comment(TypedDict):
    """On an object, on a spot, or with neither on the whole frame."""

    text: str
    object_id: str | None
    spot: list[float] | None


class Review(Base):
    """A verdict on one revision. Append-only; a later one may overrule it."""

    __tablename__ = "reviews"
    __table_args__ = (UniqueConstraint("frame_id", "key"), Index(None, "project_id", "id"))

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    project_id: Mapped[int]
    frame_id: Mapped[int] = mapped_column(BigId, ForeignKey("frames.id", ondelete="CASCADE"))
    key: Mapped[str]
    """Chosen by the client, which makes a retry recognisable."""
    request_digest: Mapped[bytes]
    revision: Mapped[int]
    """The one judged. A fix is the one after it."""
    verdict: Mapped[str]
    reviewer_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    annotator_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    """Whose work it was. None for imported labels."""
    comments: Mapped[list[Comment]] = mapped_column(Packed)
    active_seconds: Mapped[float | None] = mapped_column(Double)
    created_at: Mapped[float] = mapped_column(Double, default=now())


class SceneAssignment(Base):
    """Who gets the frames that are pushed to a scene later. Written under the project's lock."""

    __tablename__ = "scene_assignments"

    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True
    )
    scene: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
