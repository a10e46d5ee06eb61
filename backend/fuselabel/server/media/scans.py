"""A stored scan's other forms: packed for the editor, and drawn for the grid."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from sqlalchemy import update
from sqlalchemy.orm import Session

from fuselabel.errors import NotFoundError
from fuselabel.formats.scan_packing import Points, pack_scan, unpack_scan
from fuselabel.formats.scan_thumbnails import draw_from_above
from fuselabel.formats.scans import read_scan
from fuselabel.points.ground import heights_above_ground
from fuselabel.server.database.connection import Database
from fuselabel.server.media.models import Media
from fuselabel.server.media.store import MediaStore, store_of

SCANS_KEPT = 4


def prepare_scan(store: MediaStore, *, media_id: str, content: bytes) -> dict[str, Any]:
    """Write the other forms, and return the values of the scan's `Media` row."""
    scan = read_scan(content)
    heights = heights_above_ground(scan.xyz)
    thumbnail, bounds = draw_from_above(Points(scan.xyz, heights))
    store.write(media_id, "thumbnail", thumbnail)
    store.write(media_id, "points", pack_scan(scan, heights))
    return {
        "kind": "lidar",
        "has_display_copy": False,
        "point_count": len(scan.xyz),
        "dropped_points": scan.dropped,
        "thumbnail_bounds": bounds,
    }


def packed_scan_path(session: Session, *, media_id: str) -> Path:
    """A scan that has no packed form gets one now."""
    store = store_of(session)
    path = store.path(media_id, "points")
    if not path.exists():
        scan = read_scan(_original(session, media_id))
        store.write(media_id, "points", pack_scan(scan, heights_above_ground(scan.xyz)))
    return path


def restore_thumbnail(database: Database, *, media_id: str) -> None:
    with database.read() as session:
        store, content = store_of(session), _original(session, media_id)
    values = prepare_scan(store, media_id=media_id, content=content)
    with database.write() as session:
        session.execute(update(Media).where(Media.id == media_id).values(values))


def _original(session: Session, media_id: str) -> bytes:
    media, path = session.get(Media, media_id), store_of(session).path(media_id, "original")
    if media is None or media.kind != "lidar" or not path.exists():
        raise NotFoundError(f"There is no such file for the media id {media_id}.")
    return path.read_bytes()


def load_points(session: Session, media_id: str) -> Points:
    """The points that the editor shows. They are shared between callers: change nothing."""
    return _unpacked(packed_scan_path(session, media_id=media_id))


@lru_cache(maxsize=SCANS_KEPT)
def _unpacked(path: Path) -> Points:
    return unpack_scan(path.read_bytes())
