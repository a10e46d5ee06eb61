"""Taking messages from the outbox, and recording what became of them."""

from sqlalchemy import case, delete, func, select, text, update
from sqlalchemy.orm import Session

from fuselabel.server.database.dialects import now
from fuselabel.server.webhooks.models import IS_PENDING, Delivery, DeliveryState, Webhook
from fuselabel.server.webhooks.sending import TIMEOUT_SECONDS, Attempt

MINUTE, HOUR, DAY = 60, 3600, 24 * 3600
RETRY_DELAYS = (5, 30, 2 * MINUTE, 10 * MINUTE, 30 * MINUTE, *(h * HOUR for h in (1, 2, 4, 8, 8)))
LEASE_SECONDS = 3 * TIMEOUT_SECONDS
LONGEST_REST = MINUTE
KEPT_SECONDS = 30 * DAY

# Spelt out, so that the planner sees that the partial index applies.
_IS_PENDING = text(f"deliveries.{IS_PENDING}")
_EARLIEST = (
    select(func.min(Delivery.due_at))
    .where(Delivery.webhook_id == Webhook.id, _IS_PENDING)
    .scalar_subquery()
)
_NEXT_SEND = case((Webhook.rests_until > _EARLIEST, Webhook.rests_until), else_=_EARLIEST)


def due_webhooks(session: Session) -> list[int]:
    """Of every project."""
    return list(session.scalars(select(Webhook.id).where(now() >= _NEXT_SEND)))


def seconds_to_next_send(session: Session, *, project_id: int) -> float | None:
    query = select(func.min(_NEXT_SEND) - now()).where(Webhook.project_id == project_id)
    seconds: float | None = session.scalar(query)
    return seconds


def claim(session: Session, *, webhook_id: int) -> tuple[Webhook, Delivery] | None:
    webhook = session.scalar(
        select(Webhook).where(Webhook.id == webhook_id, Webhook.rests_until <= now())
    )
    due = select(Delivery).where(
        Delivery.webhook_id == webhook_id, _IS_PENDING, Delivery.due_at <= now()
    )
    first = due.order_by(Delivery.due_at, Delivery.id).limit(1).with_for_update(skip_locked=True)
    if webhook is None or (delivery := session.scalar(first)) is None:
        return None
    lease = update(Delivery).where(Delivery.id == delivery.id).values(due_at=now() + LEASE_SECONDS)
    session.execute(lease.execution_options(synchronize_session=False))
    return webhook, delivery


def record(session: Session, *, delivery: Delivery, attempt: Attempt) -> None:
    delays = RETRY_DELAYS[delivery.attempts :]
    state = DeliveryState.PENDING if delays else DeliveryState.FAILED
    delay = delays[0] if delays else LONGEST_REST
    if attempt.status is None:
        # Before any delivery's row, which is the order in which deleting a webhook locks them.
        rest = update(Webhook).where(Webhook.id == delivery.webhook_id)
        session.execute(rest.values(rests_until=now() + min(delay, LONGEST_REST)))
        # Behind a receiver that never answers, messages would otherwise queue up for ever.
        stale = update(Delivery).where(
            Delivery.webhook_id == delivery.webhook_id,
            _IS_PENDING,
            Delivery.queued_at < now() - DAY,
        )
        given_up = stale.values(state=DeliveryState.FAILED, outcome=attempt.outcome)
        session.execute(given_up.execution_options(synchronize_session=False))
    session.execute(
        update(Delivery)
        .where(Delivery.id == delivery.id, _IS_PENDING)
        .values(
            state=DeliveryState.DELIVERED if attempt.succeeded else state,
            attempts=Delivery.attempts + 1,
            due_at=now() + delay,
            outcome=attempt.outcome,
        )
        .execution_options(synchronize_session=False)
    )


def forget_old(session: Session) -> None:
    old = Delivery.queued_at < now() - KEPT_SECONDS
    session.execute(delete(Delivery).where(old, Delivery.state != DeliveryState.PENDING))
