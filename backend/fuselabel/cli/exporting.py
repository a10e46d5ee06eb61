from pathlib import Path
from typing import Annotated

import typer

from fuselabel.cli.detector import ProjectOption
from fuselabel.cli.options import DataOption, open_server, read_settings
from fuselabel.errors import InputError


def export(
    project: ProjectOption = None,
    format_name: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="NAME",
            help="coco or openlabel for images; kitti-object, kitti-tracking, nuscenes or "
            "openlabel for lidar [default: the first]",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="[default: named after the project]")
    ] = None,
    media: Annotated[bool, typer.Option("--media", help="Include the scans and photos")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists")] = False,
    data: DataOption = None,
) -> None:
    """Write a project's submitted frames to a zip or JSON file."""
    from fuselabel.server.exports.service import plan_export
    from fuselabel.server.projects.service import find_project

    database = open_server(read_settings(data)).database
    with database.read() as session:
        project_id = find_project(session, name_or_id=project).id
    plan = plan_export(database, project_id=project_id, format_name=format_name, with_media=media)
    name = Path(plan.file_name.replace("/", "_").replace("\\", "_"))
    path = out / name if out and out.is_dir() else out or name
    if path.suffix.lower() != name.suffix:
        raise InputError(f"This export is a {name.suffix} file, so --out must end in that.")
    if path.exists() and not force:
        raise InputError(f"{path} exists. Choose another --out, or replace it with --force.")
    # An export that is cut short must not pass for a whole one.
    partial = path.with_name(f"{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines(plan.chunks())
        partial.replace(path)
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)
    print(f"Wrote {path}.")
    for note in plan.notes:
        print(f"Note: {note}")
