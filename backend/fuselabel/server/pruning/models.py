from typing import Any

from sqlalchemy import JSON, Double, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.database.base import Base


class BankWatch(Base):
    """What was last found out about a project's bank. Its lock orders changes of the prompts."""

    __tablename__ = "bank_watches"

    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True
    )
    twins: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    estimate: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))


class Prompt(Base):
    """The row outlives its case, so that the lead's answer holds if the case returns."""

    __tablename__ = "prune_prompts"

    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True
    )
    detector_id: Mapped[int] = mapped_column(primary_key=True)
    case: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    """None once withdrawn."""
    dismissed: Mapped[bool] = mapped_column(default=False)
    snoozed_until: Mapped[float] = mapped_column(Double, default=0)
