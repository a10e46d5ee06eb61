"""Delivery. Each webhook with something due has a thread of its own, so none waits for another."""

from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from sqlalchemy import exists, select

from fuselabel.server.database.connection import Database
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue
from fuselabel.server.webhooks import outbox
from fuselabel.server.webhooks.milestones import announce_ready_pushes
from fuselabel.server.webhooks.models import AwaitedPush
from fuselabel.server.webhooks.sending import send

MOST_RECEIVERS_AT_ONCE = 200
POLL_SECONDS = 0.25
PUSH_POLL_SECONDS = 3


def deliver_events(database: Database, project_id: int) -> None:
    """Serve every project while anything is being sent, as their own jobs wait behind this one."""
    lanes: dict[int, Future[None]] = {}
    with ThreadPoolExecutor(MOST_RECEIVERS_AT_ONCE, "webhook") as threads:
        while True:
            announce_ready_pushes(database)
            with database.read() as session:
                due = outbox.due_webhooks(session)
            for webhook_id in set(due) - lanes.keys():
                lanes[webhook_id] = threads.submit(_send_due, database, webhook_id)
            if not lanes:
                break
            wait(lanes.values(), POLL_SECONDS, FIRST_COMPLETED)
            for webhook_id in [i for i, lane in lanes.items() if lane.done()]:
                lanes.pop(webhook_id).result()
    with database.write() as session:
        outbox.forget_old(session)
        delays = [outbox.seconds_to_next_send(session, project_id=project_id)]
        if session.scalar(select(exists().where(AwaitedPush.project_id == project_id))):
            delays.append(PUSH_POLL_SECONDS)
        if waits := [max(delay, 0) for delay in delays if delay is not None]:
            enqueue(session, project_id=project_id, kind=JobKind.DELIVER, delay=min(waits))


def _send_due(database: Database, webhook_id: int) -> None:
    while True:
        with database.write() as session:
            claimed = outbox.claim(session, webhook_id=webhook_id)
        if claimed is None:
            return
        webhook, delivery = claimed
        attempt = send(webhook, delivery, allowed=session.info["settings"].webhook_addresses)
        with database.write() as session:
            outbox.record(session, delivery=delivery, attempt=attempt)
