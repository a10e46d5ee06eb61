from typing import Any

from sqlalchemy import JSON, Double, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.database.base import Base


class BankEstimate(Base):
    """The last estimate of what each of a project's detectors adds."""

    __tablename__ = "bank_estimates"

    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True
    )
    content: Mapped[dict[str, Any]] = mapped_column(JSON)


class Prompt(Base):
    """The row outlives its finding, so that the lead's answer holds if the finding returns."""

    __tablename__ = "prune_prompts"

    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True
    )
    detector_id: Mapped[int] = mapped_column(primary_key=True)
    finding: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    """None once withdrawn."""
    dismissed: Mapped[bool] = mapped_column(default=False)
    snoozed_until: Mapped[float] = mapped_column(Double, default=0)
