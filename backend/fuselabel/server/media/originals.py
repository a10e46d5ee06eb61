"""A file's own bytes: from the store, or from the folder in which it was indexed."""

import hashlib
import logging
import os
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.errors import NotFoundError
from fuselabel.formats.files import readable
from fuselabel.server.media.models import FolderFile, Media
from fuselabel.server.media.store import MediaStore, store_of

logger = logging.getLogger(__name__)


def media_id_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def read_original(session: Session, media_id: str) -> bytes:
    return store_of(session).read(media_id, "original") or locate(session, media_id).read_in_place()


@dataclass(frozen=True)
class Source:
    """Where a file may be. Reading it can be slow, and needs no connection to the database."""

    store: MediaStore
    media_id: str
    indexed_at: list[Path]
    byte_count: int

    def read(self) -> bytes:
        return self.store.read(self.media_id, "original") or self.read_in_place()

    def read_in_place(self) -> bytes:
        """Each reading checks the hash, so that old labels never get another picture."""
        problem = None
        for path in self.indexed_at:
            try:
                same_size = path.stat().st_size == self.byte_count
                if same_size and media_id_of(content := path.read_bytes()) == self.media_id:
                    return content
                problem = path, "has been changed"
            except FileNotFoundError:
                problem = path, "has been moved or deleted"
            except OSError as error:
                problem = path, f"has become unreadable ({error.strerror})"
        if problem is None:
            raise NotFoundError(f"There is no file for the media id {self.media_id}.")
        path, cause = problem
        logger.warning("%r %s since it was indexed", str(path), cause)
        # The server's folders are named in its log alone.
        raise NotFoundError(
            f"The file {readable(path.name)} {cause} since it was indexed. Its labels are kept. "
            "The server's operator can put it back, or index the folder where it now is."
        )


def locate(session: Session, media_id: str) -> Source:
    indexed = select(FolderFile.path, Media.byte_count).join(Media).where(FolderFile.in_place)
    rows = session.execute(indexed.where(Media.id == media_id)).all()
    paths = [Path(os.fsdecode(row.path)) for row in rows]
    return Source(store_of(session), media_id, paths, rows[0].byte_count if rows else 0)
