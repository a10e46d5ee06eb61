"""A project's webhooks, as its lead manages them."""

import json

from sqlalchemy import func, insert, select
from sqlalchemy.orm import Session

from fuselabel.errors import InputError, NotFoundError
from fuselabel.server.fields import Page
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue
from fuselabel.server.projects.setup import load_setup, lock_project
from fuselabel.server.webhooks import schemas
from fuselabel.server.webhooks.addresses import allowed_addresses, check_address
from fuselabel.server.webhooks.events import queue_message
from fuselabel.server.webhooks.milestones import announce_finished_rounds
from fuselabel.server.webhooks.models import Delivery, DeliveryState, Webhook
from fuselabel.server.webhooks.sending import new_secret

MAX_WEBHOOKS = 10
TEST_EVENT = "test"


def list_webhooks(session: Session, *, project_id: int, allowed: str) -> schemas.Webhooks:
    load_setup(session, project_id=project_id)
    query = select(Webhook).where(Webhook.project_id == project_id).order_by(Webhook.id)
    return schemas.Webhooks(
        items=[_describe(webhook) for webhook in session.scalars(query)],
        allowed_addresses=[str(url) for url in allowed_addresses(allowed)],
    )


def add_webhook(
    session: Session, *, project_id: int, new: schemas.NewWebhook, allowed: str
) -> schemas.CreatedWebhook:
    lock_project(session, project_id=project_id)
    url = str(check_address(new.url, allowed))
    others = session.scalar(select(func.count()).where(Webhook.project_id == project_id)) or 0
    if others >= MAX_WEBHOOKS:
        raise InputError(f"A project can have at most {MAX_WEBHOOKS} webhooks.")
    # Rounds that ended before now are no news to it.
    announce_finished_rounds(session, project_id=project_id)
    webhook = Webhook(project_id=project_id, url=url, events=new.events, secret=new_secret())
    session.add(webhook)
    session.flush()
    return schemas.CreatedWebhook.model_validate(webhook, from_attributes=True)


def change_webhook(
    session: Session, *, webhook: Webhook, change: schemas.WebhookChange, allowed: str
) -> schemas.WebhookOut:
    if change.events is not None:
        announce_finished_rounds(session, project_id=webhook.project_id)
        webhook.events = list(change.events)
    if change.url is not None:
        webhook.url = str(check_address(change.url, allowed))
        _wake(session, webhook)
    return _describe(webhook)


def find_webhook(session: Session, *, project_id: int, webhook_id: int) -> Webhook:
    webhook = session.scalar(select(Webhook).filter_by(project_id=project_id, id=webhook_id))
    if webhook is None:
        raise NotFoundError(f"There is no webhook {webhook_id} in this project.")
    return webhook


def lock_webhook(session: Session, *, project_id: int, webhook_id: int) -> Webhook:
    """Changes take turns, so it cannot be deleted meanwhile."""
    lock_project(session, project_id=project_id)
    return find_webhook(session, project_id=project_id, webhook_id=webhook_id)


def send_test(session: Session, *, webhook: Webhook) -> None:
    _wake(session, webhook)
    queue_message(
        session, project_id=webhook.project_id, webhook_ids=[webhook.id], event=TEST_EVENT, data={}
    )


def list_deliveries(
    session: Session, *, webhook: Webhook, before: int | None, limit: int
) -> Page[schemas.DeliveryOut]:
    query = select(Delivery).where(Delivery.webhook_id == webhook.id)
    if before is not None:
        query = query.where(Delivery.id < before)
    rows = session.scalars(query.order_by(Delivery.id.desc()).limit(limit + 1)).all()
    return Page(
        items=[_describe_delivery(webhook, row) for row in rows[:limit]],
        next_cursor=str(rows[limit - 1].id) if len(rows) > limit else None,
    )


def resend(session: Session, *, webhook: Webhook, delivery_id: int) -> None:
    """One that still waits is tried at once. Any other gets a new delivery, of the same message."""
    _wake(session, webhook)
    delivery = session.scalar(select(Delivery).filter_by(webhook_id=webhook.id, id=delivery_id))
    if delivery is None:
        raise NotFoundError(f"This webhook has no delivery {delivery_id}.")
    if delivery.state == DeliveryState.PENDING:
        delivery.due_at = 0
    else:
        same = ("webhook_id", "message_id", "event", "body")
        session.execute(insert(Delivery), {name: getattr(delivery, name) for name in same})


def _wake(session: Session, webhook: Webhook) -> None:
    webhook.rests_until = 0
    enqueue(session, project_id=webhook.project_id, kind=JobKind.DELIVER)


def _describe(webhook: Webhook) -> schemas.WebhookOut:
    return schemas.WebhookOut.model_validate(webhook, from_attributes=True)


def _describe_delivery(webhook: Webhook, row: Delivery) -> schemas.DeliveryOut:
    is_pending = row.state == DeliveryState.PENDING
    next_attempt_at = max(row.due_at, row.queued_at, webhook.rests_until) if is_pending else None
    return schemas.DeliveryOut(
        id=row.id,
        message_id=row.message_id,
        event=row.event,
        payload=json.loads(row.body),
        state=DeliveryState(row.state),
        attempts=row.attempts,
        queued_at=row.queued_at,
        next_attempt_at=next_attempt_at,
        outcome=row.outcome,
    )
