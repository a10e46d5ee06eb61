from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.database.base import Base, BigId, Packed


def _frame_key() -> Mapped[int]:
    return mapped_column(BigId, ForeignKey("frames.id", ondelete="CASCADE"), primary_key=True)


class CameraDetections(Base):
    """An image detector's rectangles in a lidar frame's photos. Never changed."""

    __tablename__ = "camera_detections"

    frame_id: Mapped[int] = _frame_key()
    detector_id: Mapped[int] = mapped_column(primary_key=True)
    packed: Mapped[dict[str, bytes]] = mapped_column(Packed)
    """By camera name. On a camera that is absent, the detector did not run."""


class Cues(Base):
    """By detector id, arrays with a row for each stored cuboid; empty where nothing is known."""

    __tablename__ = "cues"

    frame_id: Mapped[int] = _frame_key()
    basis: Mapped[bytes]
    """A digest of all that they were worked out from, which tells when they are out of date."""
    point_counts: Mapped[dict[int, bytes]] = mapped_column(Packed)
    """A detector is absent if the scan could not be read."""
    agreements: Mapped[dict[int, bytes]] = mapped_column(Packed)
