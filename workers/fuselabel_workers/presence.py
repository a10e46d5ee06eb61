"""A worker's heartbeat, which shows it in the page and keeps its jobs from being given away."""

import logging
import os
import socket
import threading
import time
from collections import deque
from collections.abc import Callable

from fuselabel.worker_protocol import HEARTBEAT_SECONDS, Heartbeat

logger = logging.getLogger(__name__)

RATE_WINDOW_SECONDS = 30


class Pace:
    """How fast frames have lately been finished."""

    def __init__(self) -> None:
        self._finished_at: deque[float] = deque()
        self.per_second: float | None = None

    def restart_clock(self) -> None:
        """Idle time and loading say nothing about how fast frames go."""
        self._finished_at = deque([time.monotonic()])

    def count_frame(self) -> None:
        times = self._finished_at
        times.append(time.monotonic())
        while len(times) > 2 and times[-1] - times[1] > RATE_WINDOW_SECONDS:
            times.popleft()
        self.per_second = (len(times) - 1) / max(times[-1] - times[0], 1e-6)


class Presence:
    def __init__(self, queue: str, send: Callable[[Heartbeat], None]) -> None:
        self.queue = queue
        self.device = "cpu"
        self.runs_mmdet3d = False
        self.job_ids: set[int] = set()
        self.detecting = Pace()
        self._send = send

    def start(self) -> None:
        threading.Thread(target=self._beat_forever, name="heartbeat", daemon=True).start()

    def beat(self) -> None:
        name = f"{socket.gethostname()}:{os.getpid()}"
        state = (list(self.job_ids), self.detecting.per_second, self.runs_mmdet3d)
        self._send(Heartbeat(name, self.queue, self.device, *state))

    def _beat_forever(self) -> None:
        failures = 0
        while True:
            try:
                self.beat()
                failures = 0
            except Exception as error:
                failures += 1
                # One miss is normal while the server starts.
                if failures == 2:
                    logger.warning("The server does not hear this worker: %s", error)
            time.sleep(HEARTBEAT_SECONDS)
