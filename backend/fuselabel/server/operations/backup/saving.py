"""Writing a backup: one moment of the database, while people go on working, and then the files."""

import tarfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import BinaryIO

import msgspec
from sqlalchemy import Connection, exists, false, select

from fuselabel.errors import InputError, NotFoundError
from fuselabel.server.database.connection import Database
from fuselabel.server.media.models import FolderFile, Media
from fuselabel.server.media.originals import locate, media_id_of
from fuselabel.server.media.store import MediaStore, store_of
from fuselabel.server.operations.backup import tables
from fuselabel.server.operations.backup.archive import (
    FIRST,
    FORMAT,
    LAST,
    Header,
    Rows,
    Totals,
    add_member,
)

# Some rows hold a whole model or map, so few are fetched at a time.
ROWS_PER_FETCH = 200
PART_BYTES = 4 * 2**20
IDS_PER_READ = 1000
BUFFER_BYTES = 2**16


@dataclass
class Saved:
    totals: Totals = field(default_factory=Totals)
    left_in_place: int = 0
    lost: list[str] = field(default_factory=list)
    """The ids of files that are missing or damaged."""


def write_backup(
    database: Database, file: BinaryIO, *, stored_media: bool = True, indexed_media: bool = False
) -> Saved:
    """The database is not migrated: an older server may be running on it."""
    saved = Saved()
    with tarfile.open(fileobj=file, mode="w|", bufsize=BUFFER_BYTES) as archive:
        with database.snapshot() as session:
            connection, store = session.connection(), store_of(session)
            if (revision := tables.revision_of(connection)) is None:
                raise InputError("This database holds nothing of Fuselabel's.")
            names = tables.table_names(revision)
            header = Header(FORMAT, version("fuselabel"), revision, tables.last_ids(connection))
            add_member(archive, FIRST, msgspec.json.encode(header))
            for name in names:
                for number, rows in enumerate(_parts(connection, name)):
                    add_member(archive, f"tables/{name}/{number}.msgpack.gz", rows.pack())
                    saved.totals.add_rows(name, rows)
        # Files never change and are stored before their rows, so all of that moment's are there.
        listed = _media(database, can_be_indexed=FolderFile.__tablename__ in names)
        for media_id, is_indexed in listed if stored_media else ():
            if content := _original(database, store, media_id, is_indexed and indexed_media):
                add_member(archive, f"media/{media_id}", content)
                saved.totals.add_file(content)
            elif is_indexed and not indexed_media:
                saved.left_in_place += 1
            else:
                saved.lost.append(media_id)
        add_member(archive, LAST, msgspec.json.encode(saved.totals))
    return saved


def _parts(connection: Connection, name: str) -> Iterator[Rows]:
    query = tables.select_plain(connection, name).execution_options(yield_per=ROWS_PER_FETCH)
    columns = list(query.selected_columns.keys())
    part, size = Rows(columns, []), 0
    with connection.execute(query) as result:
        for fetched in result.partitions():
            rows = list(map(tuple, fetched))
            part.values += rows
            size += len(msgspec.msgpack.encode(rows))
            if size > PART_BYTES:
                yield part
                part, size = Rows(columns, []), 0
    if part.values:
        yield part


def _media(database: Database, *, can_be_indexed: bool) -> Iterator[tuple[str, bool]]:
    """Each id, and whether it is indexed in place. No transaction stays open for these hours."""
    indexed = exists().where(FolderFile.media_id == Media.id, FolderFile.in_place)
    listing = select(Media.id, indexed if can_be_indexed else false()).order_by(Media.id)
    after = ""
    while True:
        with database.read() as session:
            page = session.execute(listing.where(Media.id > after).limit(IDS_PER_READ)).all()
        if not page:
            return
        yield from ((media_id, is_indexed) for media_id, is_indexed in page)
        after = page[-1].id


def _original(database: Database, store: MediaStore, media_id: str, in_place: bool) -> bytes | None:
    content = store.read(media_id, "original")
    if content and media_id_of(content) == media_id:
        return content
    if in_place:
        with suppress(NotFoundError), database.read() as session:
            return locate(session, media_id).read_in_place()
    return None
