"""What `push`, `import` and `export` share: the server's address, a progress bar, and reports."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from fuselabel.errors import InputError, NotFoundError

if TYPE_CHECKING:
    from fuselabel.client import Client, ImportReport, Problem, Project
    from fuselabel.client.types import OnProgress

UrlOption = Annotated[
    str | None,
    typer.Option(
        "--url",
        metavar="URL",
        help="The server; its token is read from FUSELABEL_TOKEN [default: FUSELABEL_URL]",
    ),
]
CreateOption = Annotated[
    bool, typer.Option("--create", help="Create the project if there is none of this name")
]
PrefixOption = Annotated[
    str, typer.Option(metavar="TEXT", help="Goes before each frame's name, as in day-2/")
]
ScenesOption = Annotated[
    bool, typer.Option("--scenes", help="Each folder's files are consecutive frames")
]
LINES_PER_LIST = 20


def is_remote(url: str | None, data: Path | None) -> bool:
    if url and data:
        raise InputError("Give --url or --data, not both.")
    return bool(url or (os.environ.get("FUSELABEL_URL") and not data))


def find_or_create(
    client: "Client",
    name: str | None,
    *,
    create: bool,
    kind: Literal["image", "lidar"],
    models: bool,
) -> "Project":
    if create and not name:
        raise InputError("--create needs the project's name: --project NAME")
    try:
        return client.project(name)
    except NotFoundError:
        if not (create and name):
            raise
    project = client.create_project(name, kind=kind, detectors=None if models else [])
    say([f"Created the project {project.name}: {client.connection.url}/projects/{project.id}"])
    return project


@contextmanager
def progress_bar(title: str, *, of_bytes: bool) -> Iterator["OnProgress"]:
    """On standard error, and only if that is a terminal."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    amount = progress.DownloadColumn() if of_bytes else progress.MofNCompleteColumn()
    spinner = progress.SpinnerColumn(finished_text="all sent; still")
    columns = (spinner, title, progress.BarColumn(), amount)
    clock = progress.TimeRemainingColumn()
    with progress.Progress(
        *columns, clock, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def say(lines: Iterable[str]) -> None:
    for line in lines:
        # File names come from anywhere, and must not steer the terminal.
        print("".join(c if c.isprintable() else "?" for c in line))


def listed(title: str, entries: Sequence["Problem"], most: int = LINES_PER_LIST) -> Iterator[str]:
    if entries:
        yield f"{title}:"
        yield from (f"  {entry.name}: {entry.message}" for entry in entries[:most])
    if len(entries) > most:
        yield f"  and {len(entries) - most:,} more"


def summary(report: "ImportReport") -> str:
    made = f"{report.created:,} frames made from photos; " if report.created else ""
    return (
        f"{report.format}: {made}{report.imported:,} frames imported, with {report.objects:,} "
        f"boxes; {report.unchanged:,} unchanged."
    )
