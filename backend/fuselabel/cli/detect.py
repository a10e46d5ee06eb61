"""`fuselabel detect`: the workers' detectors on a folder of photos or scans, with no server."""

from pathlib import Path
from typing import Annotated

import typer


def detect(
    folder: Annotated[Path, typer.Argument(help="Photos or scans; subfolders are included.")],
    detector: Annotated[
        list[str],
        typer.Option(
            help="Such as hf:facebook/detr-resnet-50, ultralytics:best.pt or geometric. Repeats."
        ),
    ],
    out: Annotated[Path, typer.Option(help="The folder to write the replay set to.")],
    classes: Annotated[
        str, typer.Option(help="What text-prompted detectors look for, separated by commas.")
    ] = "",
) -> None:
    """Run detectors on a folder of photos or scans, and write their boxes as a replay set."""
    from fuselabel.cli.detect_folder import detect_in_folder
    from fuselabel.detector_specs import parse_spec

    specs = list(dict.fromkeys(map(parse_spec, detector)))
    prompts = [name.strip() for name in classes.split(",") if name.strip()]
    typer.echo(detect_in_folder(folder, specs, prompts, out))
