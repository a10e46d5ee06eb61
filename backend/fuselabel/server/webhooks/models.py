from enum import StrEnum

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.database.base import NEVER_REUSE_IDS, Base, BigId
from fuselabel.server.database.dialects import now, partial_index

IS_PENDING = "state = 'pending'"


class Event(StrEnum):
    BATCH_READY = "batch.ready"
    ROUND_PICKED = "round.picked"
    ROUND_FINISHED = "round.finished"
    FRAME_APPROVED = "frame.approved"
    PRUNE_PROMPT = "prune.prompt"


class DeliveryState(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


class Webhook(Base):
    __tablename__ = "webhooks"
    __table_args__ = (Index(None, "project_id"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id", ondelete="CASCADE"))
    url: Mapped[str]
    secret: Mapped[str]
    """Signing needs it whole, so it cannot be stored as a hash."""
    events: Mapped[list[str]] = mapped_column(JSON)
    rests_until: Mapped[float] = mapped_column(Double, default=0)
    """A receiver that gave no answer is left alone for a moment, however many messages wait."""


class Delivery(Base):
    """The outbox: one message to one webhook, written in its event's transaction."""

    __tablename__ = "deliveries"
    __table_args__ = (
        Index(None, "webhook_id", "id"),
        Index(None, "queued_at"),
        partial_index("ix_deliveries_pending", "webhook_id", "due_at", "id", where=IS_PENDING),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    webhook_id: Mapped[int] = mapped_column(ForeignKey(Webhook.id, ondelete="CASCADE"))
    message_id: Mapped[str]
    event: Mapped[str]
    body: Mapped[str]
    state: Mapped[str] = mapped_column(default=DeliveryState.PENDING)
    attempts: Mapped[int] = mapped_column(default=0)
    queued_at: Mapped[float] = mapped_column(Double, default=now())
    # Pushed back while it is being sent; if its worker dies, it falls due again.
    due_at: Mapped[float] = mapped_column(Double, default=now())
    outcome: Mapped[str | None]


class AwaitedPush(Base):
    """New frames, pushed with no long pause between them, that have not been announced yet."""

    __tablename__ = "awaited_pushes"

    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True
    )
    first_frame_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    last_frame_id: Mapped[int] = mapped_column(BigInteger)
    pushed_at: Mapped[float] = mapped_column(Double)


class FinishedRound(Base):
    """A round that is not to be announced again."""

    __tablename__ = "finished_rounds"

    round_id: Mapped[int] = mapped_column(
        ForeignKey("rounds.id", ondelete="CASCADE"), primary_key=True
    )
