from enum import StrEnum

from sqlalchemy import JSON, Double, ForeignKey, false
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.database.base import Base, BigId


class DetectorStatus(StrEnum):
    LOADING = "loading"
    ACTIVE = "active"
    UNAVAILABLE = "unavailable"
    ARCHIVED = "archived"


class Detector(Base):
    """One version of one detector. Ids count from 0 in each project and never change."""

    __tablename__ = "detectors"

    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True
    )
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    kind: Mapped[str]
    spec: Mapped[str | None]
    version: Mapped[str | None]
    status: Mapped[str]
    error: Mapped[str | None]
    classes: Mapped[list[str]] = mapped_column(JSON, default=list)
    class_map: Mapped[list[int | None]] = mapped_column(JSON, default=list)
    knows_every_class: Mapped[bool] = mapped_column(default=False)
    uses_prompts: Mapped[bool] = mapped_column(default=False)
    min_score: Mapped[float | None] = mapped_column(Double)
    on_cameras: Mapped[bool] = mapped_column(default=False, server_default=false())


class RawDetections(Base):
    """Never changed. No row means "did not run"; a row without boxes means "found nothing"."""

    __tablename__ = "detections"

    frame_id: Mapped[int] = mapped_column(
        BigId, ForeignKey("frames.id", ondelete="CASCADE"), primary_key=True
    )
    detector_id: Mapped[int] = mapped_column(primary_key=True)
    packed: Mapped[bytes]
    seconds: Mapped[float | None] = mapped_column(Double)
