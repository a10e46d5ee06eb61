from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fuselabel.cli import remote
from fuselabel.cli.detector import ProjectOption
from fuselabel.cli.options import DataOption, open_server, read_settings
from fuselabel.errors import InputError, describe

if TYPE_CHECKING:
    from fuselabel.client import ImportReport


def import_files(
    source: Annotated[
        Path, typer.Argument(exists=True, help="A label file, a folder, or a zip or tar file")
    ],
    project: ProjectOption = None,
    url: remote.UrlOption = None,
    create: remote.CreateOption = False,
    detector: Annotated[
        str | None, typer.Option(metavar="NAME", help="Import results, as this detector's")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Report what would happen, and change nothing")
    ] = False,
    format_name: Annotated[
        str | None, typer.Option("--format", metavar="NAME", help="[default: recognised]")
    ] = None,
    within: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Only frames of this scene, or whose names begin so"),
    ] = None,
    prefix: remote.PrefixOption = "",
    scenes: remote.ScenesOption = False,
    no_photos: Annotated[
        bool, typer.Option("--no-photos", help="Make no frames of photos among the labels")
    ] = False,
    no_teaching: Annotated[
        bool, typer.Option("--no-teaching", help="Fusion learns nothing from these labels")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace other labels on submitted frames")
    ] = False,
    data: DataOption = None,
) -> None:
    """Import labels or detections: COCO, YOLO, VOC, CVAT, Label Studio, KITTI and more."""
    options: dict[str, Any] = {
        **{"detector": detector, "format": format_name, "dry_run": dry_run, "within": within},
        **{"scenes": scenes, "photos": not no_photos, "overwrite": overwrite},
        "teach": not no_teaching,
    }
    if create and dry_run:
        raise InputError("A dry run changes nothing, so it needs a project that exists.")
    if remote.is_remote(url, data):
        from fuselabel.client import Client

        with Client(url) as client:
            target = remote.find_or_create(
                client, project, create=create, kind="image", models=False
            )
            with remote.progress_bar("importing", of_bytes=True) as progress:
                report = target.import_files(source, **options, prefix=prefix, progress=progress)
    else:
        if create:
            _create_here(project, data)
        with remote.progress_bar("importing", of_bytes=True):
            report = _import_here(source, project, data, options | {"prefix": prefix or None})
    remote.say(
        [
            *(["This is a dry run; nothing was changed."] if dry_run else []),
            remote.summary(report),
            *remote.listed(
                "Left as they were (--overwrite replaces submitted labels)", report.kept
            ),
            *remote.listed("Matched no frame", report.unmatched),
            *remote.listed("Not imported", report.errors, most=len(report.errors)),
            *(f"Note: {note}" for note in report.notes),
        ]
    )
    if report.errors or not (report.imported or report.unchanged or report.kept):
        raise typer.Exit(1)


def _create_here(name: str | None, data: Path | None) -> None:
    from pydantic import ValidationError

    from fuselabel.server.projects.schemas import NewProject
    from fuselabel.server.projects.service import create_project, projects_called

    try:
        new = NewProject(name=name or "", detectors=[])
    except ValidationError as error:
        raise InputError(f"--create needs --project NAME: {describe(error.errors())}") from None
    with open_server(read_settings(data)).database.write() as session:
        if not projects_called(session, name_or_id=new.name):
            create_project(session, new=new, default_bank=False)
            remote.say([f"Created the project {new.name}."])


def _import_here(
    source: Path, project: str | None, data: Path | None, options: dict[str, Any]
) -> "ImportReport":
    import msgspec
    from pydantic import ValidationError

    from fuselabel.client import ImportReport
    from fuselabel.client.label_files import surroundings
    from fuselabel.server.imports.schemas import ImportOptions
    from fuselabel.server.imports.service import import_path
    from fuselabel.server.projects.service import find_project

    try:
        chosen = ImportOptions(**options)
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
        options=chosen,
        folder=surroundings(source),
    )
    return msgspec.convert(report.model_dump(), ImportReport)
