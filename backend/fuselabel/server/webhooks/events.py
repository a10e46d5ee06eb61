"""Telling a project's webhooks. The message is stored with the event, or not at all."""

import json
import uuid
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue
from fuselabel.server.webhooks.models import Delivery, Event, Webhook

__all__ = ["Event", "announce", "listeners", "queue_message"]


def listeners(session: Session, *, project_id: int, event: Event) -> list[int]:
    """The ids of the webhooks that want this event."""
    query = select(Webhook.id, Webhook.events).where(Webhook.project_id == project_id)
    return [webhook_id for webhook_id, events in session.execute(query) if event in events]


def announce(session: Session, *, project_id: int, event: Event, data: Mapping[str, Any]) -> None:
    """Call it in the transaction that makes the event true. It may lock a job, so call it late."""
    if webhook_ids := listeners(session, project_id=project_id, event=event):
        queue_message(
            session, project_id=project_id, webhook_ids=webhook_ids, event=event, data=data
        )


def queue_message(
    session: Session,
    *,
    project_id: int,
    webhook_ids: Sequence[int],
    event: str,
    data: Mapping[str, Any],
) -> None:
    content = {
        "type": event,
        "timestamp": datetime.now(UTC).isoformat(),
        "data": {"project_id": project_id, **data},
    }
    message = {"message_id": f"msg_{uuid.uuid4().hex}", "event": event, "body": json.dumps(content)}
    # A webhook may be deleted meanwhile, which must not fail the event's own transaction.
    living = select(Webhook.id).where(Webhook.id.in_(webhook_ids)).order_by(Webhook.id)
    locked = session.scalars(living.with_for_update(read=True, key_share=True))
    if rows := [message | {"webhook_id": webhook_id} for webhook_id in locked]:
        session.execute(insert(Delivery), rows)
        enqueue(session, project_id=project_id, kind=JobKind.DELIVER)
