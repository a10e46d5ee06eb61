"""Weights files on this machine."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fuselabel_workers.detectors.interface import LoadError, describe

LFS_POINTER = b"version https://git-lfs"


def existing_file(source: str) -> Path:
    path = Path(source).expanduser().absolute()
    if not path.is_file():
        raise LoadError(f"there is no file {path}")
    with path.open("rb") as file:
        if file.read(len(LFS_POINTER)) == LFS_POINTER:
            raise LoadError(f"{path} is a Git LFS pointer; fetch the weights with git lfs pull")
    return path


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Name the file in whatever its library makes of it."""
    try:
        yield
    except Exception as error:
        raise LoadError(f"{path} cannot be read as {kind} ({describe(error)})") from error


def names_beside(weights: Path) -> list[str] | None:
    """Class names from the text file of the same name, one a line, if there is one."""
    path = weights.with_suffix(".txt")
    if not path.is_file():
        return None
    try:
        lines = path.read_text(encoding="utf-8-sig").strip().splitlines()
    except UnicodeDecodeError as error:
        raise LoadError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    if not all(line.replace("\t", " ").strip().isprintable() for line in lines):
        raise LoadError(f"{path} holds control characters; save it as plain UTF-8 text")
    return [line.strip() for line in lines if line.strip()]


def fingerprint(*files: Path) -> str:
    total = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()[:12]
