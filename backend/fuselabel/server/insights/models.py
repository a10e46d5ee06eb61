"""All of this is derived, and only the scoring job writes it."""

from sqlalchemy import BigInteger, Double, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.database.base import Base, BigId
from fuselabel.server.database.dialects import partial_index

WHOLE_PROJECT = -1


class _OfProject:
    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True, sort_order=-1
    )


class Scoreboard(_OfProject, Base):
    """How far the lessons have been scored."""

    __tablename__ = "scoreboards"

    turn: Mapped[int] = mapped_column(BigInteger, server_default="0")
    """Rises with each batch. Of two workers that scored the same one, only the first stores it."""
    last_version: Mapped[int] = mapped_column(BigInteger, server_default="-1")
    last_frame_id: Mapped[int] = mapped_column(BigInteger, server_default="0")
    placed: Mapped[int] = mapped_column(BigInteger, server_default="0")


class ScoreSums(_OfProject, Base):
    """The sum of the frames' entries: of one period's, or of the `WHOLE_PROJECT`'s."""

    __tablename__ = "score_sums"

    period: Mapped[int] = mapped_column(primary_key=True)
    entries: Mapped[bytes]


class ScoreReport(_OfProject, Base):
    """An answer, made ahead of the request."""

    __tablename__ = "score_reports"

    name: Mapped[str] = mapped_column(primary_key=True)
    turn: Mapped[int] = mapped_column(BigInteger)
    due_at: Mapped[float] = mapped_column(Double)
    """It is not made again before this."""
    content: Mapped[bytes]


class FrameScore(Base):
    """One frame's share of the sums, kept so that it can be taken back exactly."""

    __tablename__ = "frame_scores"
    __table_args__ = (
        partial_index(
            "ix_frame_scores_matched",
            "project_id",
            "first_revision_id",
            where="matches IS NOT NULL",
        ),
    )

    frame_id: Mapped[int] = mapped_column(
        BigId, ForeignKey("frames.id", ondelete="CASCADE"), primary_key=True
    )
    project_id: Mapped[int]
    first_revision_id: Mapped[int] = mapped_column(BigInteger)
    place: Mapped[int | None] = mapped_column(BigInteger)
    """Among the frames that were submitted with a proposal stored. It never changes."""
    entries: Mapped[bytes | None]
    matches: Mapped[bytes | None]
    """What mAP needs, if the frame is checked and a detector ran on it."""
