"""Weights files on this machine."""

import hashlib
from pathlib import Path

from fuselabel_workers.detectors.interface import LoadError


def existing_file(source: str) -> Path:
    path = Path(source).expanduser().absolute()
    if not path.is_file():
        raise LoadError(f"there is no file {path}")
    return path


def fingerprint(*files: Path) -> str:
    total = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()[:12]
