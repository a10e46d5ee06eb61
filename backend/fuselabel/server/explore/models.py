from typing import Any

from sqlalchemy import JSON, Double, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.database.base import Base


class Map(Base):
    """A project's images, laid out and clustered. The last one stays while the next is drawn."""

    __tablename__ = "maps"

    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True
    )
    stage: Mapped[str | None]
    error: Mapped[str | None]
    wanted_threshold: Mapped[float | None] = mapped_column(Double)
    summary: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    points: Mapped[bytes | None] = mapped_column(deferred=True)
