"""The commands that read a folder on the server's own disk."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fuselabel.cli.options import DataOption, PortOption, open_server, read_settings
from fuselabel.errors import InputError

if TYPE_CHECKING:
    from fuselabel.server.settings import Settings

FOLDER_HELP = "Photos, videos, scans, KITTI or nuScenes, to create or update a project from"

Classes = Annotated[
    str, typer.Option(metavar="A,B,...", help="The classes to label [default: the detectors']")
]
Detectors = Annotated[
    list[str] | None,
    typer.Option(metavar="SPEC", help="Instead of the default bank; may be repeated"),
]
NoDetectors = Annotated[
    bool, typer.Option("--no-detectors", help="Run no models; boxes are pushed or drawn")
]
Rate = Annotated[
    float | None,
    typer.Option(min=0.001, max=1000, help="Frames a second to take from videos [default: 5]"),
]
Scenes = Annotated[
    bool, typer.Option("--scenes", help="Each folder's files are consecutive frames")
]
NoLabels = Annotated[
    bool, typer.Option("--no-labels", help="Leave out the labels that come with the scans")
]
NoSweeps = Annotated[
    bool, typer.Option("--no-sweeps", help="Leave out nuScenes' scans between key frames")
]


def up(
    folder: Annotated[Path | None, typer.Argument(help=FOLDER_HELP)] = None,
    data: DataOption = None,
    port: PortOption = 8000,
    classes: Classes = "",
    detector: Detectors = None,
    no_detectors: NoDetectors = False,
    sample: Annotated[
        bool, typer.Option("--sample", help="Use a few freely licensed photos as the folder")
    ] = False,
    in_place: Annotated[
        bool | None,
        typer.Option(
            "--in-place/--copy",
            help="Leave the files where they are, where they must then stay "
            "[default: copy all but those indexed earlier]",
        ),
    ] = None,
    rate: Rate = None,
    scenes: Scenes = False,
    no_labels: NoLabels = False,
    no_sweeps: NoSweeps = False,
) -> None:
    """Serve everything on this machine, and print a link that signs you in."""
    if folder and sample:
        raise InputError("Give a folder or --sample, not both.")
    described = any((classes, detector, in_place, rate, scenes, no_labels, no_sweeps))
    if described and not (folder or sample):
        raise InputError("These options describe a folder's project; give the folder.")
    settings = _settings(data, detector, no_detectors)

    from fuselabel.cli.folder_project import FolderProject
    from fuselabel.cli.one_machine import run_everything
    from fuselabel.cli.sample import copy_sample_photos
    from fuselabel.formats.video import DEFAULT_RATE
    from fuselabel.server.frames.folders import Folder, FolderOptions

    if sample:
        folder = copy_sample_photos(settings)
    options = FolderOptions(rate or DEFAULT_RATE, scenes, not no_labels, not no_sweeps, in_place)
    project = FolderProject(Folder(folder, options), classes, detector) if folder else None
    run_everything(settings, port=port, project=project, run_models=not no_detectors)


def index(
    folder: Annotated[Path, typer.Argument(help=FOLDER_HELP)],
    project: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A project's name or id [default: the folder's own]"),
    ] = None,
    data: DataOption = None,
    classes: Classes = "",
    detector: Detectors = None,
    no_detectors: NoDetectors = False,
    copy: Annotated[
        bool, typer.Option("--copy", help="Keep copies, so that the folder may be deleted")
    ] = False,
    rate: Rate = None,
    scenes: Scenes = False,
    no_labels: NoLabels = False,
    no_sweeps: NoSweeps = False,
) -> None:
    """Add a folder of the server's disk without copying it. The server may be running."""
    settings = _settings(data, detector, no_detectors)

    from fuselabel.cli.folder_project import FolderProject
    from fuselabel.cli.terminal import Terminal
    from fuselabel.formats.video import DEFAULT_RATE
    from fuselabel.server.frames.folders import Folder, FolderOptions

    options = FolderOptions(rate or DEFAULT_RATE, scenes, not no_labels, not no_sweeps, not copy)
    wanted = FolderProject(Folder(folder, options), classes, detector)
    server = open_server(settings)
    with server.database.write() as session:
        project_id = wanted.create_or_update(session, settings=settings, into=project)
    terminal = Terminal(server, project_id, wanted.folder)
    terminal.say(f"Adding {wanted.folder.path} to project {project_id}.")
    reports = wanted.folder.add_to(server, project_id=project_id, stopping=threading.Event())
    if not terminal.report(terminal.with_progress_bar(reports)):
        raise typer.Exit(1)


def _settings(data: Path | None, detector: list[str] | None, no_detectors: bool) -> "Settings":
    if detector and no_detectors:
        raise InputError("Give --detector or --no-detectors, not both.")
    return read_settings(data, **({"default_detectors": False} if no_detectors else {}))
