"""The child's side of scans/child.py: one line of JSON in, one line out."""

from __future__ import annotations

import json
import os
import shutil
import signal
import sys
from typing import Any, Callable  # noqa: UP035


class RefusalError(Exception):
    """Its message is shown as it is."""


def serve(load: Callable[..., Any]) -> None:
    """The first request is `load`'s options. Its model has a `description` and a `run`."""
    _follow_parent(lifeline=int(sys.argv[-2]), scratch=sys.argv[-1])
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever the libraries print goes to the log.
    model = None
    for line in sys.stdin:
        try:
            if model is None:
                model = load(**json.loads(line))
                answer = {"value": model.description}
            else:
                answer = {"value": model.run(**json.loads(line))}
        except RefusalError as error:
            answer = {"error": str(error)}
        except Exception as error:
            # After an error on the device, CUDA fails every later call of the process.
            answer = {"error": f"{type(error).__name__}: {error}", "is_fatal": "CUDA" in str(error)}
        print(json.dumps(answer), file=answers, flush=True)


def _follow_parent(lifeline: int, scratch: str) -> None:
    """A second process watches, since a model that hangs may never let a thread run."""
    if os.fork() == 0:
        os.closerange(0, 3)
        os.read(lifeline, 1)
        shutil.rmtree(scratch, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)
