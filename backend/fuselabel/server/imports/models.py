from sqlalchemy import BigInteger, Double, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.database.base import Base, BigId, Packed


def _project_key() -> Mapped[int]:
    return mapped_column(ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True)


class CategoryId(Base):
    """A class's number in exports, once an import has brought numbers of its own."""

    __tablename__ = "category_ids"

    project_id: Mapped[int] = _project_key()
    class_id: Mapped[int] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(BigInteger)


class ImportedFrame(Base):
    """A frame's id in the file that its labels came from, and what fusion may learn from them."""

    __tablename__ = "imported_frames"
    __table_args__ = (Index(None, "project_id", "image_id", unique=True),)

    frame_id: Mapped[int] = mapped_column(
        BigId, ForeignKey("frames.id", ondelete="CASCADE"), primary_key=True
    )
    project_id: Mapped[int]
    image_id: Mapped[int | None] = mapped_column(BigInteger)
    revision: Mapped[int]
    teaches: Mapped[bool]
    """Holds for that revision only."""
    view: Mapped[list[float] | None] = mapped_column(Packed)
    """The wedge of a scan that the labels cover: its heading and half its angle."""


class PushedVideo(Base):
    """A video that was read to its end. The file is not kept, and need not be sent again."""

    __tablename__ = "pushed_videos"

    project_id: Mapped[int] = _project_key()
    digest: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    rate: Mapped[float] = mapped_column(Double, primary_key=True)
