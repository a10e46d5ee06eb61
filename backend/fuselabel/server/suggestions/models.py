from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.database.base import NEVER_REUSE_IDS, Base, BigId, Packed


class Crop(Base):
    """A drawn box and what the classifiers made of it. Its true class is in the revision."""

    __tablename__ = "crops"
    __table_args__ = (
        UniqueConstraint("frame_id", "object_id"),
        Index(None, "project_id", "id"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    project_id: Mapped[int]
    frame_id: Mapped[int] = mapped_column(BigId, ForeignKey("frames.id", ondelete="CASCADE"))
    object_id: Mapped[str]
    box: Mapped[list[float]] = mapped_column(Packed)
    # Packed detections by classifier id; null until a worker has answered.
    answers: Mapped[dict[int, bytes] | None] = mapped_column(Packed)
    error: Mapped[str | None]
