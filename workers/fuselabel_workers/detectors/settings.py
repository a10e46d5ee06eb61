"""What the operator sets through the environment."""

import os
from pathlib import Path

from fuselabel.errors import InputError


def thread_count() -> int:
    if text := os.environ.get("FUSELABEL_THREADS", "").strip():
        if not text.isdecimal() or int(text) < 1:
            raise InputError(f"FUSELABEL_THREADS must be a whole number from 1, not {text!r}")
        return int(text)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def device_name() -> str | None:
    return os.environ.get("FUSELABEL_DEVICE", "").strip().lower() or None


def full_precision() -> bool:
    text = os.environ.get("FUSELABEL_PRECISION", "").strip().lower() or "auto"
    if text not in ("auto", "full"):
        raise InputError(f"FUSELABEL_PRECISION must be auto or full, not {text!r}")
    return text == "full"


def cache_folder() -> Path:
    if folder := os.environ.get("FUSELABEL_CACHE_DIR"):
        return Path(folder).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fuselabel"
