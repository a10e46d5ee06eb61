from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fuselabel.cli import remote
from fuselabel.cli.detector import ProjectOption
from fuselabel.cli.options import DataOption, open_server, read_settings
from fuselabel.errors import InputError, describe

if TYPE_CHECKING:
    from fuselabel.client import ExportReport
    from fuselabel.client.types import OnProgress


def _filter(flag: str, metavar: str, meaning: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=f"Only {meaning}; may be repeated")


def export(
    project: ProjectOption = None,
    url: remote.UrlOption = None,
    format_name: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="NAME",
            help="Such as coco, yolo, voc, cvat, kitti-object or nuscenes; an unknown name lists "
            "all [default: coco, or kitti-object for lidar]",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="[default: named after the project]")
    ] = None,
    media: Annotated[bool, typer.Option("--media", help="Include the scans and photos")] = False,
    provenance: Annotated[
        bool, typer.Option("--provenance", help="Say who made each object, when, and from what")
    ] = False,
    approved: Annotated[bool, typer.Option("--approved", help="Only approved frames")] = False,
    scenes: Annotated[list[str] | None, _filter("--scene", "NAME", "this scene")] = None,
    names: Annotated[
        list[str] | None, _filter("--name", "PATTERN", "frames named so, with * for any text")
    ] = None,
    classes: Annotated[
        list[str] | None, _filter("--class", "NAME", "objects of this class")
    ] = None,
    rounds: Annotated[list[int] | None, _filter("--round", "N", "this round's picks")] = None,
    annotators: Annotated[
        list[str] | None, _filter("--annotator", "NAME", "this person's frames")
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Only frames submitted since, as in 2026-03-01T18:00"),
    ] = None,
    val: Annotated[float, typer.Option(metavar="SHARE", help="Of the scenes, for validation")] = 0,
    test: Annotated[float, typer.Option(metavar="SHARE", help="Of the scenes, for testing")] = 0,
    subset: Annotated[
        str | None, typer.Option(metavar="train|val|test", help="Only this part of the split")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists")] = False,
    data: DataOption = None,
) -> None:
    """Write a project's submitted frames to a file."""
    options: dict[str, Any] = {
        **{"format": format_name, "media": media, "provenance": provenance, "approved": approved},
        **{"scenes": scenes or [], "names": names or [], "classes": classes or []},
        **{"rounds": rounds or [], "annotators": annotators or [], "since": _moment(since)},
        **{"val": val, "test": test, "subset": subset},
    }
    with remote.progress_bar("exporting", of_bytes=True) as progress:
        if remote.is_remote(url, data):
            from fuselabel.client import Client

            with Client(url) as client:
                source = client.project(project)
                report = source.export(out, **options, replace=force, progress=progress)
        else:
            report = _export_here(project, data, options, out, force, progress)
    parts = ", ".join(f"{count:,} {name}" for name, count in report.splits.items() if count)
    remote.say(
        [
            f"Wrote {report.path}: {report.frames:,} frames{parts and f' ({parts})'}.",
            *(f"Note: {note}" for note in report.notes),
        ]
    )


def _moment(text: str | None) -> datetime | None:
    """In this machine's time zone, unless it names one."""
    try:
        return None if text is None else datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError):
        raise InputError(f"--since: {text!r} is not a time such as 2026-03-01T18:00.") from None


def _export_here(
    project: str | None,
    data: Path | None,
    options: dict[str, Any],
    out: Path | None,
    force: bool,
    progress: "OnProgress",
) -> "ExportReport":
    from pydantic import ValidationError

    from fuselabel.client import ExportReport
    from fuselabel.client.downloads import export_path, whole_file
    from fuselabel.server.exports.schemas import ExportOptions
    from fuselabel.server.exports.service import plan_export
    from fuselabel.server.projects.service import find_project

    try:
        chosen = ExportOptions(**options)
    except ValidationError as error:
        raise InputError(describe(error.errors())) from None
    database = open_server(read_settings(data)).database
    with database.read() as session:
        project_id = find_project(session, name_or_id=project).id
    plan = plan_export(database, project_id=project_id, options=chosen)
    path = export_path(out, plan.file_name, replace=force)
    with whole_file(path) as file:
        for chunk in plan.chunks():
            file.write(chunk)
            progress(file.tell(), None)
    return ExportReport(**plan.report.model_dump(), path=str(path))
