"""The files that the server keeps. Their names are made from content hashes alone."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

from sqlalchemy.orm import Session

from fuselabel.server.media.bucket import Bucket
from fuselabel.server.settings import Settings

Version = Literal["original", "display", "thumbnail", "points"]

PROBE = "write-check"


class MediaStore:
    """A folder, or a bucket with the same layout. Beside a bucket, the folder is still read."""

    def __init__(self, root: Path, bucket: Bucket | None = None) -> None:
        self.root = root.resolve()
        self.bucket = bucket

    def path(self, media_id: str, version: Version) -> Path:
        """Where the folder would have it. To get at a file, see reading.py."""
        return self.root / _key(media_id, version)

    def has(self, media_id: str, version: Version) -> bool:
        if self.path(media_id, version).exists():
            return True
        return self.bucket is not None and self.bucket.has(_key(media_id, version))

    def read(self, media_id: str, version: Version) -> bytes | None:
        try:
            return self.path(media_id, version).read_bytes()
        except FileNotFoundError:
            return self.bucket.read(_key(media_id, version)) if self.bucket else None

    def write(self, media_id: str, version: Version, content: bytes) -> None:
        self._write(_key(media_id, version), content)

    def check(self) -> None:
        """Raise what a write would."""
        self._write(PROBE, b"Fuselabel writes this to see that it can.\n")

    def _write(self, key: str, content: bytes) -> None:
        if self.bucket:
            self.bucket.write(key, content)
            return
        (self.root / key).parent.mkdir(parents=True, exist_ok=True)
        with written_whole(self.root / key) as file:
            file.write(content)


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """Write all of a private file or none of it, and only return once it is on the disk."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, suffix=".partial")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


def open_store(settings: Settings) -> MediaStore:
    return MediaStore(settings.data_dir / "media", Bucket(settings) if settings.media_url else None)


def store_of(session: Session) -> MediaStore:
    """The files that belong with this database."""
    store: MediaStore = session.info["media"]
    return store


def _key(media_id: str, version: Version) -> str:
    return f"{media_id[:2]}/{media_id}.{version}"
