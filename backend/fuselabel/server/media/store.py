"""Files on disk. Paths are made from content hashes alone, never from names."""

import os
import tempfile
from pathlib import Path
from typing import Literal

from sqlalchemy.orm import Session

Version = Literal["original", "display", "thumbnail", "points"]


class MediaStore:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def path(self, media_id: str, version: Version) -> Path:
        return self.root / media_id[:2] / f"{media_id}.{version}"

    def write(self, media_id: str, version: Version, content: bytes) -> None:
        """Write all of the file or none of it, and only return once it is on the disk."""
        path = self.path(media_id, version)
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(dir=path.parent, suffix=".partial")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            Path(name).replace(path)
        finally:
            Path(name).unlink(missing_ok=True)


def store_of(session: Session) -> MediaStore:
    """The files that belong with this database."""
    store: MediaStore = session.info["media"]
    return store
