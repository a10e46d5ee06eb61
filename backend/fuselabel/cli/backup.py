import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fuselabel.cli.options import DataOption, plain_storage_errors, read_settings, take_data_dir
from fuselabel.errors import InputError

if TYPE_CHECKING:
    from fuselabel.server.operations.backup.archive import Totals

STREAM = Path("-")
IDS_SHOWN = 10


class MediaChoice(StrEnum):
    STORED = "stored"
    ALL = "all"
    NONE = "none"


def backup(
    file: Annotated[Path, typer.Argument(help="The tar file to write; - for standard output")],
    media: Annotated[
        MediaChoice, typer.Option(help="`all` adds the files that are indexed in place")
    ] = MediaChoice.STORED,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists")] = False,
    data: DataOption = None,
) -> None:
    """Write all projects, accounts and media to one file. People may go on working."""
    from fuselabel.server.database.connection import Database
    from fuselabel.server.media.store import open_store, written_whole
    from fuselabel.server.operations.backup.saving import write_backup

    settings = read_settings(data)
    if settings.database_url is None and not Path(str(settings.database.database)).exists():
        raise InputError(f"There is no data in {settings.data_dir}. Give the server's --data.")
    if file == STREAM and sys.stdout.isatty():
        raise InputError("A backup is not for the terminal. Redirect it, or name a file.")
    if file != STREAM and file.exists() and not (force and file.is_file()):
        raise InputError(f"{file} exists. Choose another name, or replace it with --force.")
    with _plain_errors(file), ExitStack() as stack:
        store = open_store(settings)
        database = stack.enter_context(closing(Database(settings.database, media=store)))
        out = sys.stdout.buffer if file == STREAM else stack.enter_context(written_whole(file))
        saved = write_backup(
            database,
            out,
            stored_media=media != MediaChoice.NONE,
            indexed_media=media == MediaChoice.ALL,
        )
        out.flush()
    _say(f"Saved {_describe(saved.totals)}. The file holds secrets: keep it private.")
    if saved.left_in_place:
        _say(
            f"Files indexed in place: {saved.left_in_place:,}. Only their paths are saved. "
            "Back up their folders too, or give --media all."
        )
    if saved.lost:
        raise InputError(
            f"The backup is written, but lacks {_count(len(saved.lost), 'file')}, missing or "
            f"damaged: {', '.join(saved.lost[:IDS_SHOWN])}"
        )


def restore(
    file: Annotated[Path, typer.Argument(help="What `backup` wrote; - for standard input")],
    data: DataOption = None,
) -> None:
    """Fill a new data folder or database from a backup of either kind of database."""
    from fuselabel.server.database.connection import Database
    from fuselabel.server.media.store import open_store
    from fuselabel.server.operations.backup.restoring import restore_backup

    settings = read_settings(data)
    with _plain_errors(file), ExitStack() as stack:
        source = sys.stdin.buffer if file == STREAM else stack.enter_context(file.open("rb"))
        settings.create_data_dir()
        take_data_dir(stack, settings)
        database = stack.enter_context(closing(Database(settings.database)))
        totals = restore_backup(database, open_store(settings), source)
    _say(f"Restored {_describe(totals)}.")


@contextmanager
def _plain_errors(file: Path) -> Iterator[None]:
    from sqlalchemy.exc import DBAPIError

    try:
        with plain_storage_errors():
            yield
    except DBAPIError as error:
        raise InputError(f"The database refused, and nothing has changed: {error.orig}") from None
    except OSError as error:
        raise InputError(f"{error.filename or file}: {error.strerror}") from None


def _describe(totals: "Totals") -> str:
    rows = [
        _count(totals.rows.get(f"{noun}s", 0), noun) for noun in ("project", "frame", "revision")
    ]
    files = f"{_count(totals.files, 'file')} ({totals.file_bytes / 2**20:,.1f} MiB)"
    return f"{', '.join(rows)} and {files}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _say(text: str) -> None:
    """Standard output may be the backup."""
    print(text, file=sys.stderr)
