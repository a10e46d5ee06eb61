from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.database.base import Base, BigId, Packed


class SecondLook(Base):
    """Kept apart from the raw detections, so that turning post-validation off takes it back."""

    __tablename__ = "second_looks"

    frame_id: Mapped[int] = mapped_column(
        BigId, ForeignKey("frames.id", ondelete="CASCADE"), primary_key=True
    )
    votes: Mapped[list[dict[str, Any]]] = mapped_column(Packed)
