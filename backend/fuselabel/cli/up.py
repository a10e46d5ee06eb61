from pathlib import Path
from typing import Annotated

import typer

from fuselabel.cli.options import DataOption, PortOption, read_settings
from fuselabel.errors import InputError


def up(
    folder: Annotated[
        Path | None,
        typer.Argument(
            help="Photos, videos, scans, KITTI or nuScenes, to create or update a project from"
        ),
    ] = None,
    data: DataOption = None,
    port: PortOption = 8000,
    classes: Annotated[
        str, typer.Option(metavar="A,B,...", help="The classes to label [default: the detectors']")
    ] = "",
    detector: Annotated[
        list[str] | None,
        typer.Option(metavar="SPEC", help="Instead of the default bank; may be repeated"),
    ] = None,
    no_detectors: Annotated[
        bool, typer.Option("--no-detectors", help="Run no models; boxes are pushed or drawn")
    ] = False,
    sample: Annotated[
        bool, typer.Option("--sample", help="Use a few freely licensed photos as the folder")
    ] = False,
    rate: Annotated[
        float | None,
        typer.Option(min=0.001, max=1000, help="Frames a second to take from videos [default: 5]"),
    ] = None,
    scenes: Annotated[
        bool, typer.Option("--scenes", help="Each folder's files are consecutive frames")
    ] = False,
    no_labels: Annotated[
        bool, typer.Option("--no-labels", help="Leave out the labels that come with the scans")
    ] = False,
    no_sweeps: Annotated[
        bool, typer.Option("--no-sweeps", help="Leave out nuScenes' scans between key frames")
    ] = False,
) -> None:
    """Serve everything on this machine, and print a link that signs you in."""
    if folder and sample:
        raise InputError("Give a folder or --sample, not both.")
    if any((classes, detector, rate, scenes, no_labels, no_sweeps)) and not (folder or sample):
        raise InputError("These options describe a folder's project; give the folder.")
    if detector and no_detectors:
        raise InputError("Give --detector or --no-detectors, not both.")

    from fuselabel.cli.folder_project import FolderProject
    from fuselabel.cli.one_machine import run_everything
    from fuselabel.cli.sample import copy_sample_photos
    from fuselabel.formats.video import DEFAULT_RATE
    from fuselabel.server.frames.folders import Folder, FolderOptions

    settings = read_settings(data, **({"default_detectors": False} if no_detectors else {}))
    if sample:
        folder = copy_sample_photos(settings)
    options = FolderOptions(rate or DEFAULT_RATE, scenes, not no_labels, not no_sweeps)
    project = FolderProject(Folder(folder, options), classes, detector) if folder else None
    run_everything(settings, port=port, project=project, run_models=not no_detectors)
