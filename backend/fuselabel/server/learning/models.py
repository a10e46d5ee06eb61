from sqlalchemy import BigInteger, ForeignKey, Index, false
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.database.base import Base, BigId


def _project_key() -> Mapped[int]:
    return mapped_column(ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True)


class Learning(Base):
    """One row a project. Its lock puts that project's changes of the counts in one order."""

    __tablename__ = "learning"

    project_id: Mapped[int] = _project_key()
    counts_version: Mapped[int] = mapped_column(BigInteger, default=0)
    bank_version: Mapped[int] = mapped_column(default=0)
    submissions: Mapped[int] = mapped_column(BigInteger, default=0)
    submissions_at_refit: Mapped[int] = mapped_column(BigInteger, default=0)


class Lesson(Base):
    """One checked frame's share of the counts, kept so that it can be taken back exactly."""

    __tablename__ = "lessons"
    __table_args__ = (
        Index(None, "project_id", "bank_version"),
        Index(None, "project_id", "version", "frame_id"),
    )

    frame_id: Mapped[int] = mapped_column(
        BigId, ForeignKey("frames.id", ondelete="CASCADE"), primary_key=True
    )
    project_id: Mapped[int]
    bank_version: Mapped[int]
    tally: Mapped[bytes]
    version: Mapped[int] = mapped_column(BigInteger, server_default="0")
    """The `counts_version` that last changed it, which a whole batch may share."""
    withdrawn: Mapped[bool] = mapped_column(server_default=false())
    """Its frame is rejected, and the tally empty."""


class CountChange(Base):
    """The counts are the sum of these. A `whole` row stands for all up to its version."""

    __tablename__ = "count_changes"

    project_id: Mapped[int] = _project_key()
    version: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    whole: Mapped[bool] = mapped_column(default=False)
    tally: Mapped[bytes]


class FittedModel(Base):
    __tablename__ = "fitted_models"

    project_id: Mapped[int] = _project_key()
    version: Mapped[int]
    frame_count: Mapped[int]
    content: Mapped[bytes | None]
