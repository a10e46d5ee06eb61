from pathlib import Path
from typing import Annotated

import typer

from fuselabel.cli.options import DataOption, PortOption, read_settings
from fuselabel.errors import InputError


def up(
    folder: Annotated[
        Path | None, typer.Argument(help="Photos to create or update a project from")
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
) -> None:
    """Serve everything on this machine, and print a link that signs you in."""
    if folder and sample:
        raise InputError("Give a folder or --sample, not both.")
    if (classes or detector) and not (folder or sample):
        raise InputError("--classes and --detector describe a folder's project; give the folder.")
    if detector and no_detectors:
        raise InputError("Give --detector or --no-detectors, not both.")

    from fuselabel.cli.folder_project import FolderProject
    from fuselabel.cli.one_machine import run_everything
    from fuselabel.cli.sample import copy_sample_photos

    settings = read_settings(data, **({"default_detectors": False} if no_detectors else {}))
    if sample:
        folder = copy_sample_photos(settings)
    project = FolderProject(folder, classes, detector) if folder else None
    run_everything(settings, port=port, project=project, run_models=not no_detectors)
