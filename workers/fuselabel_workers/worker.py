"""What the two kinds of worker have in common."""

import logging
import time
from typing import Protocol

from fuselabel_workers.presence import Presence

logger = logging.getLogger(__name__)

# A worker returns to its runner this often, so that a request to stop is heard.
SHIFT_SECONDS = 30


class Worker(Protocol):
    presence: Presence

    def work(self, seconds: float) -> None: ...


def work_a_shift(worker: Worker) -> None:
    """An outage of the server or the database must not end the worker."""
    try:
        worker.work(SHIFT_SECONDS)
    except Exception as error:
        logger.error("Work is interrupted, and will be taken up again: %s", error)
        time.sleep(1)
