"""What the operator sets through the environment."""

import os
from pathlib import Path

from fuselabel.errors import InputError


def thread_count() -> int:
    if chosen := _whole_number("FUSELABEL_THREADS"):
        return chosen
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def device_name() -> str | None:
    return os.environ.get("FUSELABEL_DEVICE", "").strip().lower() or None


def full_precision() -> bool:
    text = os.environ.get("FUSELABEL_PRECISION", "").strip().lower() or "auto"
    if text not in ("auto", "full"):
        raise InputError(f"FUSELABEL_PRECISION must be auto or full, not {text!r}")
    return text == "full"


def mmdet3d_python() -> str | None:
    text = os.environ.get("FUSELABEL_MMDET3D_PYTHON", "").strip()
    return str(Path(text).expanduser()) if text else None


def mmdet3d_timeout() -> int:
    return _whole_number("FUSELABEL_MMDET3D_TIMEOUT") or 300


def cache_folder() -> Path:
    if folder := os.environ.get("FUSELABEL_CACHE_DIR"):
        return Path(folder).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fuselabel"


def _whole_number(variable: str) -> int | None:
    text = os.environ.get(variable, "").strip()
    if text and (not text.isdecimal() or int(text) < 1):
        raise InputError(f"{variable} must be a whole number from 1, not {text!r}")
    return int(text) if text else None
