from sqlalchemy import BigInteger, Double, ForeignKey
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
    """What fusion may learn from a frame's imported labels."""

    __tablename__ = "imported_frames"

    frame_id: Mapped[int] = mapped_column(
        BigId, ForeignKey("frames.id", ondelete="CASCADE"), primary_key=True
    )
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
