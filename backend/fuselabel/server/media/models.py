from typing import Literal

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.database.base import Base, Packed

Kind = Literal["image", "lidar"]


class Media(Base):
    __tablename__ = "media"

    id: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    byte_count: Mapped[int] = mapped_column(BigInteger)
    width: Mapped[int | None]
    height: Mapped[int | None]
    display_type: Mapped[str | None]
    has_display_copy: Mapped[bool]
    point_count: Mapped[int | None]
    dropped_points: Mapped[int | None]
    thumbnail_bounds: Mapped[list[float] | None] = mapped_column(Packed)


class FolderFile(Base):
    """A file of the server's own disk that has been read, and need not be read again.

    A path whose content has changed gets a second row, so the first holds if the file returns.
    """

    __tablename__ = "folder_files"

    # A digest of the path and of how it was read: a path can be too long for an index.
    key: Mapped[bytes] = mapped_column(primary_key=True)
    media_id: Mapped[str] = mapped_column(ForeignKey(Media.id), primary_key=True, index=True)
    # Bytes, because file names need not be text.
    path: Mapped[bytes]
    stamp: Mapped[str]
    in_place: Mapped[bool]
