import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from fuselabel.cli.detector import ProjectOption
from fuselabel.cli.options import DataOption, open_server, read_settings
from fuselabel.errors import ConflictError, InputError, describe

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from fuselabel.server.database.connection import Database
    from fuselabel.server.rounds.models import Round
    from fuselabel.server.rounds.schemas import RoundOut

app = typer.Typer(help="Choose what to label next.", no_args_is_help=True, rich_markup_mode=None)

POLL_SECONDS = 0.2

Number = Annotated[int, typer.Argument(min=1, max=2**31 - 1, help="The round's number")]
First = Annotated[bool, typer.Option("--first", help="Queue it ahead of earlier rounds")]
Unit = Literal["frames", "scenes"]


@app.command()
def new(
    size: Annotated[str, typer.Argument(help="How many, as in 500 or 10%")],
    unit: Annotated[Unit, typer.Argument(help="What the size counts")] = "frames",
    strategy: Literal["default", "open-world", "closed-world", "random"] = "default",
    threshold: Annotated[
        float | None, typer.Option(help="A cosine distance [default: from the data]")
    ] = None,
    leave_out: Annotated[
        list[str] | None, typer.Option(metavar="CLASS", help="For closed-world; may be repeated")
    ] = None,
    classes_per_image: Annotated[int, typer.Option(help="For closed-world")] = 1,
    seed: int = 0,
    name: Annotated[str | None, typer.Option(help="What the pages call it")] = None,
    apply_now: Annotated[bool, typer.Option("--apply", help="Queue it at once")] = False,
    project: ProjectOption = None,
    data: DataOption = None,
) -> None:
    """Compute a round, and show its preview."""
    from pydantic import ValidationError

    from fuselabel.server.rounds import service
    from fuselabel.server.rounds.schemas import NewRound

    try:
        wanted = NewRound.model_validate(
            {
                **_parse_size(size),
                "unit": unit,
                "strategy": strategy,
                "threshold": threshold,
                "leave_out": leave_out or [],
                "classes_per_image": classes_per_image,
                "seed": seed,
                "name": name,
            }
        )
    except ValidationError as error:
        raise InputError(describe(error.errors())) from None
    database, project_id = _open(data, project)
    with database.write() as session:
        entry = service.request_round(session, project_id=project_id, new=wanted)
    try:
        computed = _await_preview(database, entry)
    except KeyboardInterrupt:
        with database.write() as session:
            service.delete_round(session, project_id=project_id, number=entry.number)
        raise
    if computed.outcome is None:
        raise ConflictError(computed.message)
    if apply_now:
        with database.write() as session:
            service.apply_round(session, project_id=project_id, number=entry.number, first=False)
    _show(database, project_id, entry.number)
    if not apply_now:
        print(f"To queue it: fuselabel round apply {entry.number}")


@app.command("list")
def list_rounds(project: ProjectOption = None, data: DataOption = None) -> None:
    """Show every round, with its progress."""
    from fuselabel.server.rounds import listing

    database, project_id = _open(data, project)
    with database.snapshot() as session:
        rounds = listing.list_rounds(session, project_id=project_id)
    print("\n".join(map(_headline, reversed(rounds))) or "There are no rounds yet.")


@app.command()
def show(number: Number, project: ProjectOption = None, data: DataOption = None) -> None:
    """Show a round's settings, and its class balance beside a random pick's."""
    _show(*_open(data, project), number)


@app.command()
def apply(
    number: Number, first: First = False, project: ProjectOption = None, data: DataOption = None
) -> None:
    """Put a round's frames ahead of all that no round has picked."""
    from fuselabel.server.rounds.service import apply_round

    with _changing(data, project, number) as (session, project_id):
        apply_round(session, project_id=project_id, number=number, first=first)


@app.command()
def withdraw(number: Number, project: ProjectOption = None, data: DataOption = None) -> None:
    """Take a round out of the queue. Its labels stay."""
    from fuselabel.server.rounds.service import withdraw_round

    with _changing(data, project, number) as (session, project_id):
        withdraw_round(session, project_id=project_id, number=number)


@app.command()
def delete(number: Number, project: ProjectOption = None, data: DataOption = None) -> None:
    """Forget a round that is not applied."""
    from fuselabel.server.rounds.service import delete_round

    database, project_id = _open(data, project)
    with database.write() as session:
        delete_round(session, project_id=project_id, number=number)


@app.command()
def export(
    number: Number,
    unit: Annotated[Unit | None, typer.Argument(help="[default: the round's own]")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help=".txt, .csv or .json [default: print]")
    ] = None,
    project: ProjectOption = None,
    data: DataOption = None,
) -> None:
    """List the names of a round's frames or scenes."""
    from fuselabel.server.rounds.export import MEDIA_TYPES, export_round
    from fuselabel.server.rounds.service import find_round

    suffix = out.suffix[1:].lower() if out else "txt"
    list_format = next((known for known in MEDIA_TYPES if known == suffix), None)
    if list_format is None:
        raise InputError(f"--out must end in .txt, .csv or .json, and {out} does not.")
    database, project_id = _open(data, project)
    with database.snapshot() as session:
        entry = find_round(session, project_id=project_id, number=number)
        content = export_round(session, entry=entry, unit=unit, list_format=list_format)
    try:
        (out.write_bytes if out else sys.stdout.buffer.write)(content)
    except OSError as error:
        raise InputError(f"{out or 'The list'} cannot be written: {error.strerror}") from None


@app.command()
def detect(
    which: Literal["selected", "all"], project: ProjectOption = None, data: DataOption = None
) -> None:
    """Run the detectors on the frames of applied rounds only, or on all."""
    from fuselabel.server.detectors.scheduling import set_limited

    database, project_id = _open(data, project)
    with database.write() as session:
        set_limited(session, project_id=project_id, limited=which == "selected")


def _await_preview(database: "Database", entry: "Round") -> "RoundOut":
    """Follow the round's job, or do its work here if no worker is alive."""
    from fuselabel.server.jobs.models import Queue
    from fuselabel.server.jobs.workers import living_workers
    from fuselabel.server.rounds.listing import describe_round
    from fuselabel.server.rounds.tasks import compute_round

    # The cache makes each step print once.
    tell = cache(partial(print, file=sys.stderr))
    while True:
        with database.snapshot() as session:
            now = describe_round(session, project_id=entry.project_id, number=entry.number)
            has_worker = any(worker.queue == Queue.FUSION for worker in living_workers(session))
        if now.state != "computing":
            return now
        if has_worker:
            tell(now.message)
            time.sleep(POLL_SECONDS)
        else:
            compute_round(database, entry, on_step=tell)


def _parse_size(size: str) -> dict[str, float]:
    try:
        return {"percent": float(size[:-1])} if size.endswith("%") else {"count": int(size)}
    except ValueError:
        raise InputError(f"The size should look like 500 or 2.5%, not {size!r}.") from None


def _open(data: Path | None, project: str | None) -> tuple["Database", int]:
    from fuselabel.server.projects.service import find_project

    database = open_server(read_settings(data)).database
    with database.read() as session:
        return database, find_project(session, name_or_id=project).id


@contextmanager
def _changing(
    data: Path | None, project: str | None, number: int
) -> Iterator[tuple["Session", int]]:
    from fuselabel.server.rounds.listing import describe_round

    database, project_id = _open(data, project)
    with database.write() as session:
        yield session, project_id
        changed = describe_round(session, project_id=project_id, number=number)
    print(_headline(changed))


def _headline(entry: "RoundOut") -> str:
    facts = [
        entry.name,
        entry.settings.strategy if entry.settings else "chosen by hand",
        f"{entry.state}: {entry.message}" if entry.message else entry.state,
        entry.frames and f"{entry.submitted:,} of {entry.frames:,} frames submitted",
        entry.scenes and f"scenes: {entry.scenes:,}",
    ]
    return f"Round {entry.number}: {', '.join(str(fact) for fact in facts if fact)}"


def _show(database: "Database", project_id: int, number: int) -> None:
    import pandas as pd

    from fuselabel.server.projects.setup import load_setup
    from fuselabel.server.rounds.balance import read_balance
    from fuselabel.server.rounds.listing import describe_round
    from fuselabel.server.rounds.service import find_round

    with database.snapshot() as session:
        entry = describe_round(session, project_id=project_id, number=number)
        stored = find_round(session, project_id=project_id, number=number)
        balance = read_balance(session, entry=stored)
        names = load_setup(session, project_id=project_id).class_names
    print(_headline(entry))
    facts = entry.settings.model_dump(exclude={"strategy"}) if entry.settings else {}
    if entry.settings and entry.settings.strategy != "closed-world":
        del facts["classes_per_image"]
    facts |= entry.outcome.model_dump() if entry.outcome else {}
    for key, value in facts.items():
        if value not in (None, []):
            print(
                f"  {key.replace('_', ' ')}: {'; '.join(value) if type(value) is list else value}"
            )
    if balance:
        table = pd.DataFrame([row.model_dump() for row in balance])
        table.index = pd.Index([names[class_id] for class_id in table.pop("class_id")])
        print(table.round(1).to_string())
