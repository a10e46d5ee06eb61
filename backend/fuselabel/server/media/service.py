import hashlib
import threading
from typing import Any

from sqlalchemy.orm import Session

from fuselabel.errors import InputError, NotFoundError
from fuselabel.formats.images import render
from fuselabel.formats.scans import SUFFIXES as SCAN_SUFFIXES
from fuselabel.formats.scans import has_scan_header
from fuselabel.server.database.connection import Database
from fuselabel.server.database.dialects import upsert
from fuselabel.server.media.models import Media
from fuselabel.server.media.scans import prepare_scan
from fuselabel.server.media.store import MediaStore

MAX_FILE_BYTES = 512 * 2**20

# A decoded file can take gigabytes, so only a few are held at once however many are uploading.
_decoding = threading.Semaphore(4)


def add_media(database: Database, store: MediaStore, *, name: str, content: bytes) -> str:
    """Check and keep a file. The slow part holds no transaction, hence `database`."""
    media_id = hashlib.sha256(content).hexdigest()
    with database.read() as session:
        if session.get(Media, media_id) and store.path(media_id, "original").exists():
            return media_id
    try:
        facts = _examine(
            store, media_id, content, may_be_scan=name.lower().endswith(tuple(SCAN_SUFFIXES))
        )
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error
    store.write(media_id, "original", content)
    with database.write() as session:
        row = {"id": media_id, "byte_count": len(content), **facts}
        session.execute(upsert(session, Media).on_conflict_do_nothing(), row)
    return media_id


def get_image(session: Session, *, media_id: str) -> Media:
    media = session.get(Media, media_id)
    if media is None or media.kind != "image":
        raise NotFoundError(f"There is no image with the id {media_id}.")
    return media


def _examine(
    store: MediaStore, media_id: str, content: bytes, *, may_be_scan: bool
) -> dict[str, Any]:
    """Content decides. Only a .bin scan has no header, so it is known by its name too."""
    with _decoding:
        try:
            image = render(content)
        except InputError:
            if may_be_scan or has_scan_header(content):
                return prepare_scan(store, media_id=media_id, content=content)
            raise
    store.write(media_id, "thumbnail", image.thumbnail)
    if image.display:
        store.write(media_id, "display", image.display)
    return {
        "kind": "image",
        "width": image.width,
        "height": image.height,
        "display_type": image.display_type,
        "has_display_copy": image.display is not None,
    }
