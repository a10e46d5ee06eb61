"""Tells workers that there is work, for as long as there is.

A message names only a queue. One that is lost is replaced a second later, and one that arrives
twice finds nothing to do, so nothing depends on the broker keeping its promises.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fuselabel.server.database.connection import Database
from fuselabel.server.jobs import model_work, queue
from fuselabel.server.jobs.models import Queue

logger = logging.getLogger(__name__)

POLL_SECONDS = 1.0
REST_SECONDS = 0.02
VANISHED = f"The worker stopped on each of {queue.MAX_ATTEMPTS} tries; it may be out of memory."

Notify = Callable[[Queue], None]


def dispatch(database: Database, notify: Notify) -> None:
    with database.read() as session:
        abandoned = queue.abandoned(session)
        waiting = [name for name in Queue if queue.has_work(session, queue=name)]
    for job in abandoned:
        with database.write() as session:
            give_up = model_work.give_up if job.queue == Queue.MODELS else queue.fail
            give_up(session, job=job, error=VANISHED)
    for name in waiting:
        notify(name)


@contextmanager
def dispatching(database: Database, notify: Notify) -> Iterator[None]:
    stopping = threading.Event()

    def run() -> None:
        last_complaint = ""
        while not stopping.is_set():
            database.jobs_added.clear()
            try:
                dispatch(database, notify)
                last_complaint = ""
            except Exception as error:
                if str(error) != last_complaint:
                    logger.error("Jobs cannot be handed out for now: %s", error)
                last_complaint = str(error)
            time.sleep(REST_SECONDS)
            database.jobs_added.wait(POLL_SECONDS)

    thread = threading.Thread(target=run, name="dispatcher", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        database.jobs_added.set()
        thread.join(timeout=5)
