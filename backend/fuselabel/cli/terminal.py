"""What `fuselabel up` prints while a folder is read and detected."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from rich.console import Console
from rich.text import Text
from sqlalchemy.exc import OperationalError

from fuselabel.errors import FuselabelError
from fuselabel.server.context import Server
from fuselabel.server.detectors.models import DetectorStatus
from fuselabel.server.frames.schemas import PushResult
from fuselabel.server.jobs.progress import Progress, measure_progress
from fuselabel.server.projects.setup import load_setup

POLL_SECONDS = 1
LOG_EVERY_SECONDS = 10


class Terminal:
    def __init__(self, server: Server, project_id: int | None) -> None:
        self.server = server
        self.project_id = project_id
        self.console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
        self.unread = 0
        self._said: set[str] = set()

    def say(self, text: str) -> None:
        # File names come from anywhere, and must not steer the terminal.
        self.console.print("".join(c if c.isprintable() or c == "\n" else "?" for c in text))

    @contextmanager
    def importing(self, photo_count: int) -> Iterator[Callable[[PushResult], None]]:
        self.unread = photo_count
        total = PushResult(created=0, unchanged=0, updated=0, errors=[])

        def report(batch: PushResult) -> None:
            total.created += batch.created
            total.unchanged += batch.unchanged
            total.errors += batch.errors
            self.unread = photo_count - total.created - total.unchanged - len(total.errors)
            for error in batch.errors:
                self.say(f"Left out {error.name}: {error.message}")

        try:
            yield report
        except (FuselabelError, OperationalError) as error:
            self.say(f"Reading the folder stopped, with {self.unread} photos to go: {error}")
        self.unread = 0
        self.say(
            f"Photos: {total.created} added, {total.unchanged} already there, "
            f"{len(total.errors)} left out."
        )

    @contextmanager
    def following(self) -> Iterator[None]:
        stopping = threading.Event()
        thread = threading.Thread(target=self._follow, args=(stopping,), daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            thread.join(timeout=5)

    def _follow(self, stopping: threading.Event) -> None:
        """On a terminal, one line that changes; in a log, a line now and then."""
        last_line, last_logged_at = "", -float("inf")
        with self.console.status("") as status:
            while not stopping.wait(POLL_SECONDS):
                with suppress(FuselabelError, OperationalError):
                    line, busy = self._look()
                    status.update(Text(line))
                    due = time.monotonic() - last_logged_at > LOG_EVERY_SECONDS
                    if not busy:
                        break
                    if not self.console.is_terminal and due and line != last_line:
                        self.say(line)
                        last_line, last_logged_at = line, time.monotonic()
            else:
                return
        self.say(f"{line}. Stop with Ctrl+C.")

    def _look(self) -> tuple[str, bool]:
        assert self.project_id is not None
        with self.server.database.snapshot() as session:
            detectors = load_setup(session, project_id=self.project_id).project.detectors
            progress = measure_progress(session, project_id=self.project_id)
        for detector in detectors:
            if detector.status == DetectorStatus.UNAVAILABLE:
                self._say_once(f"Detector {detector.name} is unavailable: {detector.error}")
            elif detector.status == DetectorStatus.ACTIVE:
                self._say_once(f"Detector {detector.name} is in the bank.")
        detection = progress.detection
        return self._describe(progress), bool(self.unread or detection.queued or detection.loading)

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self.say(text)

    def _describe(self, progress: Progress) -> str:
        frames, detection = progress.frames, progress.detection
        parts = [f"{frames.total - frames.detecting} of {frames.total} frames ready"]
        if self.unread:
            parts.append(f"{self.unread} photos still to read")
        if detection.loading:
            parts.append(f"loading {', '.join(detection.loading)}")
        elif detection.paused:
            parts.append("detection is paused")
        elif detection.seconds_left is not None:
            parts.append(f"{timedelta(seconds=round(detection.seconds_left))} left")
        if detection.failed:
            parts.append(f"a detector failed on {detection.failed}")
        return "; ".join(parts)
