"""A stored scan's other forms: packed for the editor, and drawn for the grid."""

import threading
from contextlib import suppress
from typing import Any

from sqlalchemy import update
from sqlalchemy.orm import Session

from fuselabel.errors import NotFoundError
from fuselabel.formats.scan_packing import Points, pack_scan, unpack_scan
from fuselabel.formats.scan_thumbnails import draw_from_above
from fuselabel.formats.scans import read_scan
from fuselabel.points.ground import heights_above_ground
from fuselabel.server.database.connection import Database, process_cache
from fuselabel.server.media.models import Media
from fuselabel.server.media.originals import read_original
from fuselabel.server.media.store import MediaStore, store_of

SCANS_KEPT = 4

_keeping = threading.Lock()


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


def read_packed_scan(session: Session, media_id: str) -> bytes:
    """A scan that has no packed form gets one now."""
    store = store_of(session)
    if (packed := store.read(media_id, "points")) is None:
        scan = read_scan(_original(session, media_id))
        packed = pack_scan(scan, heights_above_ground(scan.xyz))
        with suppress(OSError):
            store.write(media_id, "points", packed)
    return packed


def restore_thumbnail(database: Database, *, media_id: str) -> None:
    with database.read() as session:
        store, content = store_of(session), _original(session, media_id)
    values = prepare_scan(store, media_id=media_id, content=content)
    with database.write() as session:
        session.execute(update(Media).where(Media.id == media_id).values(values))


def _original(session: Session, media_id: str) -> bytes:
    media = session.get(Media, media_id)
    if media is None or media.kind != "lidar":
        raise NotFoundError(f"There is no such file for the media id {media_id}.")
    return read_original(session, media_id)


def load_points(session: Session, media_id: str) -> Points:
    """The points that the editor shows. They are shared between callers: change nothing."""
    kept = process_cache(session, "scans")
    with _keeping:
        points: Points | None = kept.pop(media_id, None)
        if points is not None:
            kept[media_id] = points
            return points
    points = unpack_scan(read_packed_scan(session, media_id))
    with _keeping:
        kept[media_id] = points
        for oldest in list(kept)[:-SCANS_KEPT]:
            del kept[oldest]
    return points
