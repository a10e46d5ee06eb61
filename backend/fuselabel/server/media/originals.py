"""A file's own bytes: from the store, or from the folder in which it was indexed."""

import hashlib
import logging
import os
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.errors import NotFoundError
from fuselabel.formats.files import readable
from fuselabel.server.media.models import FolderFile, Media
from fuselabel.server.media.store import store_of

logger = logging.getLogger(__name__)


def media_id_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def read_original(session: Session, media_id: str) -> bytes:
    return store_of(session).read(media_id, "original") or read_in_place(session, media_id)


def read_in_place(session: Session, media_id: str) -> bytes:
    """Each reading checks the hash, so that old labels never get another picture."""
    places = select(FolderFile.path, Media.byte_count).join(Media)
    problem = None
    for place in session.execute(places.where(Media.id == media_id, FolderFile.in_place)).all():
        path = Path(os.fsdecode(place.path))
        try:
            same_size = path.stat().st_size == place.byte_count
            if same_size and media_id_of(content := path.read_bytes()) == media_id:
                return content
            problem = path, "has been changed"
        except FileNotFoundError:
            problem = path, "has been moved or deleted"
        except OSError as error:
            problem = path, f"has become unreadable ({error.strerror})"
    if problem is None:
        raise NotFoundError(f"There is no file for the media id {media_id}.")
    path, cause = problem
    logger.warning("%r %s since it was indexed", str(path), cause)
    # The server's folders are named in its log alone.
    raise NotFoundError(
        f"The file {readable(path.name)} {cause} since it was indexed. Its labels are kept. "
        "The server's operator can put it back, or index the folder where it now is."
    )
