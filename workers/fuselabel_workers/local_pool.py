"""Workers as child processes of the server, for one machine.

A child's standard input is its tie to the server: a byte means that there is work, and the end
of the input means that the server is gone, even if it was killed.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress

from fuselabel_workers.worker import Worker, work_a_shift

MIN_SECONDS_BETWEEN_STARTS = 2


class LocalPool:
    def __init__(self, arguments: Mapping[str, list[str]], environment: Mapping[str, str]) -> None:
        """`arguments` are those of the `fuselabel` command that runs each queue's worker."""
        self._arguments = arguments
        self._environment = {**os.environ, **environment}
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._started_at: dict[str, float] = {}

    def keep_alive(self, queue: str) -> None:
        child = self._children.get(queue)
        if queue not in self._arguments or (child and child.poll() is None):
            return
        if child and time.monotonic() - self._started_at[queue] < MIN_SECONDS_BETWEEN_STARTS:
            return
        self._started_at[queue] = time.monotonic()
        self._children[queue] = child = subprocess.Popen(
            [sys.executable, "-P", "-m", "fuselabel", *self._arguments[queue]],
            stdin=subprocess.PIPE,
            bufsize=0,
            env=self._environment,
        )
        assert child.stdin
        os.set_blocking(child.stdin.fileno(), False)

    def notify(self, queue: str) -> None:
        self.keep_alive(queue)
        if (child := self._children.get(queue)) and child.stdin:
            with suppress(BrokenPipeError):
                child.stdin.write(b".")

    def stop(self) -> None:
        """Jobs are safe to interrupt, so nothing waits for a model to finish its frame."""
        self._arguments = {}
        for child in self._children.values():
            child.kill()
            child.wait()


def follow_parent() -> threading.Event:
    """In a child: exit when the server does. The event is set whenever it has work."""
    has_work = threading.Event()

    def listen() -> None:
        while os.read(sys.stdin.fileno(), 4096):
            has_work.set()
        os._exit(0)

    threading.Thread(target=listen, name="parent", daemon=True).start()
    return has_work


def consume(has_work: threading.Event, worker: Worker) -> None:
    while has_work.wait():
        has_work.clear()
        work_a_shift(worker)
