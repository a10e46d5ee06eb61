import uuid
from typing import Any

from sqlalchemy import JSON, Double, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.database.base import NEVER_REUSE_IDS, Base
from fuselabel.server.database.dialects import now


def new_stamp() -> str:
    return uuid.uuid4().hex


class Project(Base):
    __tablename__ = "projects"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    kind: Mapped[str]
    source_folder: Mapped[str | None] = mapped_column(unique=True)
    fusion: Mapped[dict[str, Any]] = mapped_column(JSON)
    takes_detector_classes: Mapped[bool]
    fills_bank: Mapped[bool]
    post_validation: Mapped[bool]
    guidelines: Mapped[str] = mapped_column(server_default="")
    blind_share: Mapped[float] = mapped_column(Double, server_default="0")
    detection_paused: Mapped[bool] = mapped_column(default=False)
    # Replaced on any change of set-up. Random, so that a rolled-back one is never seen again.
    stamp: Mapped[str] = mapped_column(default=new_stamp)
    created_at: Mapped[float] = mapped_column(Double, default=now())


class ObjectClass(Base):
    """Ids count from 0 in each project, in the order declared, and never change."""

    __tablename__ = "classes"

    project_id: Mapped[int] = mapped_column(
        ForeignKey(Project.id, ondelete="CASCADE"), primary_key=True
    )
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    former_names: Mapped[list[str]] = mapped_column(JSON, default=list)
    color: Mapped[str]
    attributes: Mapped[list[dict[str, Any]]] = mapped_column(JSON)
    archived: Mapped[bool] = mapped_column(default=False)
