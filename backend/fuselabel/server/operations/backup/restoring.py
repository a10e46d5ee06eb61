"""Reading a backup into an empty database, in one transaction: all of it, or none."""

import gzip
import tarfile
import zlib
from collections.abc import Iterator
from typing import BinaryIO

import msgspec
from alembic import command
from sqlalchemy import Connection, func, insert, select, table, text

from fuselabel.errors import InputError
from fuselabel.server.database.connection import Database
from fuselabel.server.media.originals import media_id_of
from fuselabel.server.media.store import MediaStore
from fuselabel.server.operations.backup import tables
from fuselabel.server.operations.backup.archive import (
    FIRST,
    FORMAT,
    LAST,
    Header,
    Rows,
    Totals,
    read_members,
)

DAMAGE = (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, msgspec.DecodeError)
OTHER_CONNECTIONS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid()
    AND backend_type = 'client backend'
"""

Members = Iterator[tuple[str, bytes]]


def restore_backup(database: Database, store: MediaStore, file: BinaryIO) -> Totals:
    """The rows go into the schema that they came from, which is then migrated as any other."""
    members = read_members(file)
    header = _header(members)
    names = tables.table_names(header.revision)
    with database.alembic() as config:
        connection = config.attributes["connection"]
        _clear_unused(connection)
        command.upgrade(config, header.revision)
        with tables.loading(connection, names):
            for name in reversed(names):
                # A migration may have put rows there, and the backup has those too.
                connection.execute(table(name).delete())
            try:
                totals = _load(connection, store, names, members)
            except DAMAGE as error:
                raise _damaged(str(error)) from error
        tables.continue_ids(connection, names, header.last_ids)
        command.upgrade(config, "head")
    return totals


def _header(members: Members) -> Header:
    try:
        name, content = next(members, ("", b""))
        header = msgspec.json.decode(content, type=Header) if name == FIRST else None
    except DAMAGE:
        header = None
    if header is None:
        raise InputError("This is not a file that `fuselabel backup` wrote.")
    if header.format > FORMAT:
        raise InputError(f"This backup was written by a newer Fuselabel, {header.release}.")
    return header


def _clear_unused(connection: Connection) -> None:
    """A server that was only started has made tables and an administrator, and nothing of worth."""
    if (revision := tables.revision_of(connection)) is None:
        return
    projects, users = (
        connection.execute(select(func.count()).select_from(table(name))).scalar_one()
        for name in ("projects", "users")
    )
    if projects or users > 1:
        raise InputError(
            "There are projects or accounts here already, and a restore replaces nothing. "
            "Give a new --data folder, or a new database."
        )
    is_postgresql = connection.dialect.name == "postgresql"
    if is_postgresql and connection.scalar(text(OTHER_CONNECTIONS)):
        raise InputError("This database is in use. Stop the server and its workers first.")
    for name in (*reversed(tables.table_names(revision)), "alembic_version"):
        connection.exec_driver_sql(f'DROP TABLE "{name}"' + " CASCADE" * is_postgresql)


def _load(connection: Connection, store: MediaStore, names: list[str], members: Members) -> Totals:
    totals = Totals()
    targets = {name: tables.plain_table(connection, name) for name in names}
    for path, content in members:
        match path.split("/"):
            case ["tables", name, _] if name in targets:
                rows = Rows.unpack(content)
                records = [dict(zip(rows.columns, row, strict=True)) for row in rows.values]
                connection.execute(insert(targets[name]), records)
                totals.add_rows(name, rows)
            case ["media", media_id] if media_id == media_id_of(content):
                if store.read(media_id, "original") != content:
                    store.write(media_id, "original", content)
                totals.add_file(content)
            case [name] if name == LAST and msgspec.json.decode(content, type=Totals) == totals:
                return totals
            case _:
                raise _damaged(f"{path!r} is not as it was written")
    raise _damaged("it is cut short")


def _damaged(cause: str) -> InputError:
    return InputError(f"The backup is damaged, and nothing was restored: {cause}.")
