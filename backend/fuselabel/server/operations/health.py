"""Whether each part that the server depends on is working."""

import logging
import shutil
from collections.abc import Callable
from functools import partial

from pydantic import BaseModel, Field
from sqlalchemy import select

from fuselabel.server.context import Server
from fuselabel.server.jobs import queue as jobs
from fuselabel.server.jobs.models import Queue
from fuselabel.server.jobs.workers import living_workers

logger = logging.getLogger(__name__)

LEAST_FREE_BYTES = 256 * 2**20
BROKER_SECONDS = 3


class Health(BaseModel):
    ok: bool = Field(description="Whether every check passed")
    checks: dict[str, str] = Field(description='For each part, "ok" or what is wrong')


def check_database(server: Server) -> None:
    with server.database.read() as session:
        session.execute(select(1))


def check_all(server: Server) -> Health:
    checks: dict[str, Callable[[], str | None]] = {
        "database": partial(check_database, server),
        "broker": partial(_check_broker, server),
        "media": server.media.check,
        "disk": partial(_check_disk, server),
        **{f"{queue} workers": partial(_check_workers, server, queue) for queue in Queue},
    }
    found = {name: _outcome(name, check) for name, check in checks.items()}
    return Health(ok=set(found.values()) == {"ok"}, checks=found)


def _outcome(name: str, check: Callable[[], str | None]) -> str:
    try:
        return check() or "ok"
    except Exception as error:
        logger.warning("The check of the %s failed: %s", name, getattr(error, "orig", error))
        return "failed; the server's log says why"


def _check_broker(server: Server) -> None:
    if url := server.settings.broker_url:
        from kombu.connection import Connection

        limits = {"socket_connect_timeout": BROKER_SECONDS, "socket_timeout": BROKER_SECONDS}
        broker = Connection(url.get_secret_value(), transport_options=limits)  # type: ignore[no-untyped-call]
        with broker as connection:
            connection.ensure_connection(max_retries=0)


def _check_disk(server: Server) -> str | None:
    free = shutil.disk_usage(server.settings.data_dir).free
    return f"only {free // 2**20} MiB are free" if free < LEAST_FREE_BYTES else None


def _check_workers(server: Server, queue: Queue) -> str | None:
    """Teams that push their detections need no model worker."""
    with server.database.read() as session:
        if any(worker.queue == queue for worker in living_workers(session)):
            return None
        if jobs.has_work(session, queue=queue):
            return "jobs are waiting, and none is alive"
    return "none is alive" if queue == Queue.FUSION else None
