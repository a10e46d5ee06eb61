from typing import Literal

from sqlalchemy import BigInteger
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
