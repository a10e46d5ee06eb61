from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.errors import InputError
from fuselabel.formats.images import check_plain, outline, render
from fuselabel.formats.scans import SUFFIXES as SCAN_SUFFIXES
from fuselabel.formats.scans import has_scan_header
from fuselabel.server.database.connection import Database
from fuselabel.server.database.statements import insert_many
from fuselabel.server.media.models import Media
from fuselabel.server.media.originals import media_id_of
from fuselabel.server.media.reading import decoding, get_image
from fuselabel.server.media.scans import prepare_scan
from fuselabel.server.media.store import MediaStore, store_of

__all__ = ["MAX_FILE_BYTES", "add_media", "get_image", "keep_file", "record_media", "stored_ids"]

MAX_FILE_BYTES = 512 * 2**20
EMPTY_ROW = dict.fromkeys(Media.__table__.columns.keys())


def add_media(database: Database, store: MediaStore, *, name: str, content: bytes) -> str:
    """Check and keep a file. The slow part holds no transaction, hence `database`."""
    media_id = media_id_of(content)
    with database.read() as session:
        known = session.get(Media, media_id)
    if known and store.has(media_id, "original"):
        return media_id
    try:
        row = keep_file(store, name=name, content=content, media_id=media_id)
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error
    with database.write() as session:
        record_media(session, [row])
    return media_id


def stored_ids(session: Session, media_ids: Collection[str]) -> set[str]:
    """Those that need not be uploaded. A file that is lost, or only indexed, does."""
    known = session.scalars(select(Media.id).where(Media.id.in_(media_ids))).all()
    return {media_id for media_id in known if store_of(session).has(media_id, "original")}


def keep_file(
    store: MediaStore, *, name: str, content: bytes, media_id: str, in_place: bool = False
) -> dict[str, Any]:
    """Check a file, store it unless it stays `in_place`, and return its `Media` row."""
    with decoding:
        try:
            facts = _index_photo(content) if in_place else _prepare_photo(store, media_id, content)
        except InputError:
            # Content decides. Only a .bin scan has no header, so it is known by its name too.
            if not (name.lower().endswith(tuple(SCAN_SUFFIXES)) or has_scan_header(content)):
                raise
            facts = prepare_scan(store, media_id=media_id, content=content)
    if not in_place:
        store.write(media_id, "original", content)
    return EMPTY_ROW | facts | {"id": media_id, "byte_count": len(content)}


def record_media(session: Session, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        # In one order, so that two batches that share files cannot deadlock.
        in_order = sorted(rows, key=lambda row: row["id"])
        insert_many(session, Media, in_order, new_only=["id"])


def _index_photo(content: bytes) -> dict[str, Any]:
    image = outline(content)
    return _photo_facts(image.width, image.height, image.display_type, image.needs_display_copy)


def _prepare_photo(store: MediaStore, media_id: str, content: bytes) -> dict[str, Any]:
    if plain := check_plain(content):
        # Its thumbnail is made when someone asks for it.
        return _photo_facts(plain.width, plain.height, plain.display_type, has_copy=False)
    image = render(content)
    store.write(media_id, "thumbnail", image.thumbnail)
    if image.display:
        store.write(media_id, "display", image.display)
    return _photo_facts(image.width, image.height, image.display_type, image.display is not None)


def _photo_facts(width: int, height: int, display_type: str, has_copy: bool) -> dict[str, Any]:
    return {
        "kind": "image",
        "width": width,
        "height": height,
        "display_type": display_type,
        "has_display_copy": has_copy,
    }
