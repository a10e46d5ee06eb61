"""A model in a process of another Python, which is started again if it dies, hangs or rests."""

import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from fuselabel.errors import FuselabelError

START_SECONDS = 600
IDLE_SECONDS = 300
LOG_BYTES_SHOWN = 400


class ChildError(FuselabelError):
    pass


class Child:
    """`command` runs a script that calls `serve` of hosted/serving.py with its model."""

    def __init__(self, command: Sequence[str], options: dict[str, Any], seconds: float) -> None:
        """`seconds` is how long one request may take."""
        self._command, self._options, self._seconds = command, options, seconds
        self._lock = threading.Lock()
        self._start()
        self._end_when_idle()

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """A place for one request's files, which goes with the child however that ends."""
        with self._lock:
            self._idle.cancel()
            if not self._stop.alive or self._process.poll() is not None:
                self._stop()
                self._start()
            try:
                with tempfile.TemporaryDirectory(
                    dir=self._scratch, ignore_cleanup_errors=True
                ) as f:
                    yield Path(f)
            finally:
                self._end_when_idle()

    def ask(self, request: dict[str, Any]) -> Any:
        os.truncate(self._scratch / "log", 0)
        return self._exchange(request, self._seconds)

    def _end_when_idle(self) -> None:
        """A replaced model stays in the cache, and must not keep its share of the GPU."""
        lock, stop = self._lock, self._stop

        def end() -> None:
            if lock.acquire(blocking=False):
                stop()
                lock.release()

        self._idle = threading.Timer(IDLE_SECONDS, end)
        self._idle.daemon = True
        self._idle.start()

    def _start(self) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="fuselabel-"))
        # The child's end of this pipe reaches its end when this process does, even by SIGKILL.
        theirs, lifeline = os.pipe()
        try:
            with (self._scratch / "log").open("ab") as log:
                self._process = subprocess.Popen(
                    [*self._command, str(theirs), str(self._scratch)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    pass_fds=[theirs],
                    start_new_session=True,
                )
        except OSError as error:
            os.close(lifeline)
            shutil.rmtree(self._scratch)
            raise ChildError(f"{self._command[0]} cannot be run: {error.strerror}") from error
        finally:
            os.close(theirs)
        self._stop = weakref.finalize(self, _end, self._process, lifeline, self._scratch)
        try:
            self.description = self._exchange(self._options, START_SECONDS)
        except BaseException:
            self._stop()
            raise

    def _exchange(self, request: dict[str, Any], seconds: float) -> Any:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests
        assert answers
        with suppress(BrokenPipeError):
            requests.write(json.dumps(request).encode() + b"\n")
            requests.flush()
        if not select.select([answers], [], [], seconds)[0]:
            self._stop()
            raise ChildError(f"its process gave no answer in {seconds:g} s, and was stopped")
        line = answers.readline()
        if not line.endswith(b"\n"):
            raise ChildError(self._last_words())
        answer = json.loads(line)
        if answer.get("is_fatal"):
            self._stop()
        if "error" in answer:
            raise ChildError(answer["error"])
        return answer["value"]

    def _last_words(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        said = (self._scratch / "log").read_bytes()[-LOG_BYTES_SHOWN:].decode(errors="replace")
        self._stop()
        code = self._process.returncode
        how = signal.strsignal(-code) if code < 0 else f"status {code}"
        hint = ", perhaps for lack of memory" * (code == -signal.SIGKILL)
        return f"its process ended ({how}{hint}). {said}".strip()


def _end(process: "subprocess.Popen[bytes]", lifeline: int, scratch: Path) -> None:
    with suppress(BrokenPipeError), process, suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    os.close(lifeline)
    shutil.rmtree(scratch, ignore_errors=True)
