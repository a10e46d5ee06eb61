"""What the commands that open the server's storage share."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fuselabel.errors import InputError, describe

if TYPE_CHECKING:
    from fuselabel.server.context import Server
    from fuselabel.server.settings import Settings

DataOption = Annotated[
    Path | None,
    typer.Option(
        "--data", metavar="DIR", help="Where media and labels are kept [default: ./fuselabel-data]"
    ),
]
PortOption = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 picks a free one")]


def read_settings(data: Path | None, **chosen: Any) -> "Settings":
    from pydantic import ValidationError

    from fuselabel.server.settings import Settings

    if data:
        chosen["data_dir"] = data
    try:
        return Settings(**chosen)
    except ValidationError as error:
        problems = [{**p, "loc": [f"FUSELABEL_{p['loc'][0]}".upper()]} for p in error.errors()]
        raise InputError(describe(problems)) from None


def take_data_dir(running: ExitStack, settings: "Settings") -> None:
    from filelock import FileLock, Timeout

    try:
        running.enter_context(FileLock(settings.data_dir / "up.lock", timeout=0))
    except Timeout:
        raise InputError(f"A `fuselabel up` is already using {settings.data_dir}.") from None


def open_server(settings: "Settings") -> "Server":
    from fuselabel.server.context import Server

    try:
        with plain_storage_errors():
            return Server.open(settings)
    except OSError as error:
        raise InputError(f"{settings.data_dir} cannot hold the data: {error.strerror}") from None


@contextmanager
def plain_storage_errors() -> Iterator[None]:
    from sqlalchemy.exc import ArgumentError, OperationalError

    try:
        yield
    except ArgumentError:
        raise InputError(
            "FUSELABEL_DATABASE_URL should look like postgresql://user:password@host/database"
        ) from None
    except OperationalError as error:
        raise InputError(f"The database cannot be used: {error.orig}") from None
