"""What `fuselabel up` and `fuselabel index` print while a folder is read and detected."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from rich.console import Console
from rich.progress import Progress as Bar
from rich.text import Text
from sqlalchemy.exc import OperationalError

from fuselabel.errors import FuselabelError
from fuselabel.server.context import Server
from fuselabel.server.detectors.models import DetectorStatus
from fuselabel.server.frames.folders import Folder, FolderReport
from fuselabel.server.frames.schemas import PushResult
from fuselabel.server.jobs.progress import Progress, measure_progress
from fuselabel.server.projects.setup import load_setup

POLL_SECONDS = 1
LOG_EVERY_SECONDS = 10


class Terminal:
    def __init__(self, server: Server, project_id: int | None, folder: Folder | None) -> None:
        self.server = server
        self.project_id = project_id
        self.console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
        self.folder = folder
        self._reading = folder is not None
        self._said: set[str] = set()

    def say(self, text: str) -> None:
        # File names come from anywhere, and must not steer the terminal.
        self.console.print("".join(c if c.isprintable() or c == "\n" else "?" for c in text))

    def report(self, batches: Iterator[FolderReport]) -> bool:
        """Read the folder to its end, say what came of it, and return whether all went well."""
        assert self.folder
        if self.folder.lidar:
            self.say(f"Reading the folder as {self.folder.lidar.layout}.")
        total, labelled = PushResult(), 0
        try:
            for batch in batches:
                total.add(batch.frames)
                labelled += batch.labelled
                for error in batch.frames.errors:
                    self.say(f"Left out {error.name}: {error.message}")
                for note in batch.notes:
                    self._say_once(note)
        except (FuselabelError, OperationalError, OSError) as error:
            cause = getattr(error, "orig", error)
            self.say(f"Reading the folder stopped, with {self.folder.unread} files to go: {cause}")
        finally:
            self._reading = False
        self.say(
            f"Frames: {total.created} added, {total.unchanged + total.updated} already there, "
            f"{len(total.errors)} left out."
        )
        if labelled:
            self.say(f"{labelled} came with labels and count as submitted; --no-labels stops that.")
        return not (total.errors or self.folder.unread)

    def with_progress_bar(self, batches: Iterator[FolderReport]) -> Iterator[FolderReport]:
        assert self.folder
        total = self.folder.unread
        with Bar(console=self.console, transient=True, disable=not self.console.is_terminal) as bar:
            reading = bar.add_task("Reading", total=total)
            for batch in batches:
                bar.update(reading, completed=total - self.folder.unread)
                yield batch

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
        reading = self._reading
        with self.server.database.snapshot() as session:
            detectors = load_setup(session, project_id=self.project_id).project.detectors
            progress = measure_progress(session, project_id=self.project_id)
        for detector in detectors:
            if detector.status == DetectorStatus.UNAVAILABLE:
                self._say_once(f"Detector {detector.name} is unavailable: {detector.error}")
            elif detector.status == DetectorStatus.ACTIVE:
                self._say_once(f"Detector {detector.name} is in the bank.")
        detection = progress.detection
        return self._describe(progress), bool(reading or detection.queued or detection.loading)

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self.say(text)

    def _describe(self, progress: Progress) -> str:
        frames, detection = progress.frames, progress.detection
        parts = [f"{frames.total - frames.detecting} of {frames.total} frames ready"]
        if self._reading and self.folder:
            parts.append(f"{self.folder.unread} files still to read")
        if detection.loading:
            parts.append(f"loading {', '.join(detection.loading)}")
        elif detection.paused:
            parts.append("detection is paused")
        elif detection.seconds_left is not None:
            parts.append(f"{timedelta(seconds=round(detection.seconds_left))} left")
        if detection.failed:
            parts.append(f"a detector failed on {detection.failed}")
        return "; ".join(parts)
