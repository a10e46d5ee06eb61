from pathlib import Path
from typing import Annotated

import typer

from fuselabel.cli import remote
from fuselabel.cli.detector import ProjectOption
from fuselabel.errors import InputError


def push(
    source: Annotated[
        Path,
        typer.Argument(
            exists=True, help="A folder of photos, videos or scans, KITTI or nuScenes; or one file"
        ),
    ],
    project: ProjectOption = None,
    url: remote.UrlOption = None,
    create: remote.CreateOption = False,
    detections: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=PATH",
            help="A detector's results, in any format that import reads; may be repeated",
        ),
    ] = None,
    prefix: remote.PrefixOption = "",
    scenes: remote.ScenesOption = False,
    rate: Annotated[
        float | None,
        typer.Option(min=0.001, max=1000, help="Frames a second to take from videos [default: 5]"),
    ] = None,
    no_labels: Annotated[
        bool, typer.Option("--no-labels", help="Leave out the labels that come with the scans")
    ] = False,
    no_sweeps: Annotated[
        bool, typer.Option("--no-sweeps", help="Leave out nuScenes' scans between key frames")
    ] = False,
    workers: Annotated[int, typer.Option(min=1, max=64, metavar="N", help="Uploads at once")] = 8,
) -> None:
    """Send a folder to a server. Only what it lacks is sent, so run it again to resume."""
    from fuselabel.client import Client
    from fuselabel.client.folders import LocalFolder

    results = _by_detector(detections or [])
    with Client(url) as client:
        kind = LocalFolder(source).kind if create else "image"
        target = remote.find_or_create(
            client, project, create=create, kind=kind, models=not results
        )
        with remote.progress_bar("pushing", of_bytes=False) as progress:
            report = target.push_folder(
                source,
                prefix=prefix,
                scenes=scenes,
                rate=rate,
                detections=results,
                labels=not no_labels,
                sweeps=not no_sweeps,
                workers=workers,
                progress=progress,
            )
    videos = f" Videos: {report.videos_unchanged:,} already there." * bool(report.videos_unchanged)
    remote.say(
        [
            f"Frames: {report.created:,} added, {report.unchanged + report.updated:,} already "
            f"there. Files sent: {report.uploaded:,}.{videos}",
            *(f"{name}, from {remote.summary(found)}" for name, found in report.imports.items()),
            *(
                line
                for found in report.imports.values()
                for line in remote.listed("Left as people had them", found.kept)
            ),
            *remote.listed("Left out", report.errors, most=len(report.errors)),
            *(f"Note: {note}" for note in report.notes),
        ]
    )
    if report.errors:
        raise typer.Exit(1)


def _by_detector(pairs: list[str]) -> dict[str, Path]:
    results = {}
    for pair in pairs:
        name, _, path = pair.partition("=")
        if not (name and path) or name in results:
            raise InputError("--detections takes NAME=PATH, once for each detector.")
        # The shell leaves a ~ after = as it is.
        results[name] = Path(path).expanduser()
        if not results[name].exists():
            raise InputError(f"--detections: there is no {path}.")
    return results
