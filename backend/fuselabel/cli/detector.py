from typing import Annotated

import typer

from fuselabel.cli.options import DataOption, open_server, read_settings
from fuselabel.errors import InputError

app = typer.Typer(help="Manage a project's detectors.", no_args_is_help=True, rich_markup_mode=None)

ProjectOption = Annotated[
    str | None, typer.Option(metavar="NAME|ID", help="Not needed if there is only one project")
]


@app.command()
def add(
    spec: Annotated[str, typer.Argument(help="As in hf:owner/model or mmdet3d:a.py=a.pth")],
    project: ProjectOption = None,
    name: Annotated[str | None, typer.Option(help="What the pages call it")] = None,
    mapping: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="LABEL=CLASS",
            help="Map a model's label to a class, or with LABEL= to none; may be repeated",
        ),
    ] = None,
    replaces: Annotated[
        str | None, typer.Option(metavar="NAME", help="Archive this detector, and keep its mapping")
    ] = None,
    classifier: Annotated[
        bool, typer.Option("--classifier", help="Use it only to name drawn boxes")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Try it, but add nothing")] = False,
    on_worker: Annotated[
        bool, typer.Option("--on-worker", help="Skip the trial here, and let a worker load it")
    ] = False,
    data: DataOption = None,
) -> None:
    """Load a model, try it on one frame, and add it to the bank."""
    from fuselabel.cli.detector_trial import add_after_trial, add_untried

    if on_worker:
        if mapping or replaces or dry_run:
            raise InputError(
                "--map, --replaces and --dry-run need the trial; leave out --on-worker."
            )
        server = open_server(read_settings(data))
        add_untried(server, spec=spec, project=project, name=name, classifier=classifier)
        return
    add_after_trial(
        open_server(read_settings(data)),
        spec=spec,
        project=project,
        name=name,
        mapping=mapping or [],
        replaces=replaces,
        classifier=classifier,
        dry_run=dry_run,
    )


@app.command("list")
def list_detectors(project: ProjectOption = None, data: DataOption = None) -> None:
    """Show the bank."""
    from fuselabel.server.projects.service import find_project

    with open_server(read_settings(data)).database.read() as session:
        detectors = find_project(session, name_or_id=project).project.detectors
    for detector in detectors:
        facts = (detector.status, detector.spec or "external", detector.version, detector.error)
        print(f"{detector.name}: {', '.join(filter(None, facts))}")
