"""Files on the server's own disk as media, copied or left in place. Each is read only once."""

import hashlib
import os
import stat
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.errors import InputError, TooLargeError
from fuselabel.folder_frames import scan_bytes
from fuselabel.server.database.connection import Database
from fuselabel.server.database.dialects import replace_rows
from fuselabel.server.media.models import FolderFile
from fuselabel.server.media.originals import media_id_of
from fuselabel.server.media.service import MAX_FILE_BYTES, keep_file, record_media
from fuselabel.server.media.store import MediaStore, store_of

# Reading, hashing and decoding all let other threads run.
READERS = min(2 * (os.cpu_count() or 1), 16)


@dataclass(frozen=True)
class _Outcome:
    media_id: str
    file_row: dict[str, Any] | None = None
    media_row: dict[str, Any] | None = None


class FolderFiles:
    def __init__(self, database: Database, store: MediaStore, *, in_place: bool | None) -> None:
        """With None, new files are copied, and those that were indexed earlier stay in place."""
        self.database, self.store, self.in_place = database, store, in_place
        self.left_some_in_place = False

    def media_ids(self, paths: Sequence[Path], quarter_turns: int = 0) -> list[str | InputError]:
        """Each file's media id, or what is wrong with it. The paths are absolute."""
        turns = quarter_turns % 4
        keys = {path: key_of(path, f"turned {turns}" if turns else "") for path in paths}
        with self.database.read() as session:
            columns = (FolderFile.key, FolderFile.stamp, FolderFile.media_id, FolderFile.in_place)
            rows = session.execute(select(*columns).where(FolderFile.key.in_(keys.values())))
            known = {(row.key, row.stamp): row for row in rows}

        def take(share: Sequence[Path]) -> list[_Outcome | InputError]:
            return [self._take(path, keys[path], turns, known) for path in share]

        # A task for each file would cost as much as a small file does.
        size = -(-len(paths) // READERS)
        with ThreadPoolExecutor(READERS, "reader") as readers:
            shares = readers.map(take, (paths[at : at + size] for at in range(0, len(paths), size)))
            outcomes = [outcome for share in shares for outcome in share]
        taken = [outcome for outcome in outcomes if isinstance(outcome, _Outcome)]
        if file_rows := [outcome.file_row for outcome in taken if outcome.file_row]:
            with self.database.write() as session:
                record_media(session, [outcome.media_row for outcome in taken if outcome.media_row])
                replace_rows(session, FolderFile, file_rows)
        return [o.media_id if isinstance(o, _Outcome) else o for o in outcomes]

    def _take(
        self, path: Path, key: bytes, turns: int, known: Mapping[tuple[bytes, str], Any]
    ) -> _Outcome | InputError:
        # A turned scan is no longer the file's own bytes.
        in_place = bool(self.in_place) and not turns
        try:
            stamp = stamp_of(path)
            row = known.get((key, stamp))
            if row and row.in_place and self.in_place is not False:
                self.left_some_in_place = True
                return _Outcome(row.media_id)
            if row and not in_place and self.store.has(row.media_id, "original"):
                return _Outcome(row.media_id)
            content = read_file(path, turns)
        except OSError as error:
            return InputError(error.strerror or str(error))
        except InputError as error:
            return error
        media_id = media_id_of(content)
        try:
            media_row = keep_file(
                self.store, name=path.name, content=content, media_id=media_id, in_place=in_place
            )
        except InputError as error:
            # Its traceback would hold on to the file's bytes.
            return InputError(str(error))
        return _Outcome(media_id, file_row(path, key, stamp, media_id, in_place), media_row)


def read_file(path: Path, quarter_turns: int = 0) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("not an ordinary file")
    if status.st_size > MAX_FILE_BYTES:
        raise TooLargeError(f"larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    return scan_bytes(path, quarter_turns)


def key_of(path: Path, reading: str = "") -> bytes:
    """`reading` tells apart the ways in which one file can become media."""
    return hashlib.blake2b(os.fsencode(f"{path}\0{reading}"), digest_size=16).digest()


def stamp_of(path: Path) -> str:
    """Copying tools can set the time of modification back, but not that of the last change."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def file_row(path: Path, key: bytes, stamp: str, media_id: str, in_place: bool) -> dict[str, Any]:
    return {
        "key": key,
        "media_id": media_id,
        "path": os.fsencode(path),
        "stamp": stamp,
        "in_place": in_place,
    }


def vanished(session: Session, *, folder: Path, present: Sequence[Path]) -> dict[str, list[Path]]:
    """By media id, the indexed paths below the folder that are not `present`."""
    listed, gone = set(map(os.fsencode, present)), defaultdict(list)
    start = os.fsencode(folder).rstrip(b"/")
    # "0" is the byte after "/".
    below = (FolderFile.path > start + b"/", FolderFile.path < start + b"0")
    indexed = select(FolderFile.path, FolderFile.media_id).where(FolderFile.in_place, *below)
    for path, media_id in session.execute(indexed):
        if path not in listed:
            gone[media_id].append(Path(os.fsdecode(path)))
    return dict(gone)


def is_held(session: Session, media_id: str) -> bool:
    """Whether the file seems to be anywhere, without reading it."""
    places = select(FolderFile.path, FolderFile.stamp).filter_by(media_id=media_id, in_place=True)
    for path, stamp in session.execute(places).all():
        with suppress(OSError):
            if stamp_of(Path(os.fsdecode(path))) == stamp:
                return True
    return store_of(session).has(media_id, "original")
