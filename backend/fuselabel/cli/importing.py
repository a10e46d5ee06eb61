from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fuselabel.cli.detector import ProjectOption
from fuselabel.cli.options import DataOption, open_server, read_settings
from fuselabel.errors import InputError, describe

if TYPE_CHECKING:
    from fuselabel.server.imports.schemas import ImportReport

LINES_PER_LIST = 20


def import_files(
    source: Annotated[
        Path, typer.Argument(exists=True, help="A label file, a folder, or a zip or tar file")
    ],
    project: ProjectOption = None,
    detector: Annotated[
        str | None, typer.Option(metavar="NAME", help="Import results, as this detector's")
    ] = None,
    within: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Only frames of this scene, or whose names begin so"),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace other labels on submitted frames")
    ] = False,
    data: DataOption = None,
) -> None:
    """Import labels or detections: KITTI, nuScenes, OpenLABEL or SUSTechPOINTS."""
    from pydantic import ValidationError

    from fuselabel.server.imports.schemas import ImportOptions
    from fuselabel.server.imports.service import import_path
    from fuselabel.server.projects.service import find_project

    try:
        options = ImportOptions(detector=detector, within=within, overwrite=overwrite)
    except ValidationError as error:
        raise InputError(describe(error.errors())) from None
    server = open_server(read_settings(data))
    with server.database.read() as session:
        project_id = find_project(session, name_or_id=project).id
    source = source.resolve()
    report = import_path(
        server.database,
        project_id=project_id,
        user_id=server.administrator_id,
        source=source,
        options=options,
        folder=_surroundings(source),
    )
    for line in _describe(report):
        # File names come from anywhere, and must not steer the terminal.
        print("".join(c if c.isprintable() else "?" for c in line))
    if report.errors or not (report.imported or report.unchanged or report.kept):
        raise typer.Exit(1)


def _surroundings(source: Path) -> Path:
    """KITTI's calib folder lies beside that of the labels, and an export's frames.csv above it."""
    from fuselabel.formats.manifest import read_manifest

    home = source if source.is_dir() else source.parent
    above = home.parent.parent
    return above if home.name.startswith("label_") and read_manifest(above) else home.parent


def _describe(report: "ImportReport") -> list[str]:
    lines = [
        f"{report.format}: {report.imported:,} frames imported, with {report.objects:,} boxes; "
        f"{report.unchanged:,} unchanged."
    ]
    for title, entries in (
        ("Left as they were (--overwrite replaces submitted labels)", report.kept),
        ("Matched no frame", report.unmatched),
        ("Not imported", report.errors),
    ):
        if entries:
            lines.append(f"{title}:")
            lines += [f"  {entry.name}: {entry.message}" for entry in entries[:LINES_PER_LIST]]
        if len(entries) > LINES_PER_LIST:
            lines.append(f"  and {len(entries) - LINES_PER_LIST:,} more")
    return lines + [f"Note: {note}" for note in report.notes]
