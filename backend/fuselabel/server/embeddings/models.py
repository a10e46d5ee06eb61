from enum import StrEnum

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.database.base import Base
from fuselabel.server.projects.models import new_stamp


class EmbedderStatus(StrEnum):
    DORMANT = "dormant"
    """The default embedder, which is not downloaded until there is a photo."""
    LOADING = "loading"
    ACTIVE = "active"
    UNAVAILABLE = "unavailable"


class Embedder(Base):
    """A project has at most one. Its vectors go with it, since no other model's are comparable."""

    __tablename__ = "embedders"

    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True
    )
    spec: Mapped[str]
    status: Mapped[str]
    paused: Mapped[bool] = mapped_column(default=False)
    error: Mapped[str | None]
    version: Mapped[str | None]
    dimensions: Mapped[int | None]
    no_text_reason: Mapped[str | None]
    # Vectors of one space can be compared. The stamp is replaced whenever the pool changes.
    space: Mapped[str] = mapped_column(default=new_stamp)
    stamp: Mapped[str] = mapped_column(default=new_stamp)


class PhotoVector(Base):
    __tablename__ = "photo_vectors"

    project_id: Mapped[int] = mapped_column(
        ForeignKey(Embedder.project_id, ondelete="CASCADE"), primary_key=True
    )
    media_id: Mapped[str] = mapped_column(primary_key=True)
    vector: Mapped[bytes]


class TextVector(Base):
    """With neither a vector nor an error, the text waits for a worker."""

    __tablename__ = "text_vectors"

    project_id: Mapped[int] = mapped_column(
        ForeignKey(Embedder.project_id, ondelete="CASCADE"), primary_key=True
    )
    text: Mapped[str] = mapped_column(primary_key=True)
    vector: Mapped[bytes | None]
    error: Mapped[str | None]
