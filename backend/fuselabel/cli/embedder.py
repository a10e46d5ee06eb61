from typing import Annotated

import typer

from fuselabel.cli.detector import ProjectOption
from fuselabel.cli.options import DataOption, open_server, read_settings


def embedder(
    spec: Annotated[
        str | None,
        typer.Argument(help="As in hf:facebook/dinov2-small or open_clip:ViT-B-32=weights.pt"),
    ] = None,
    project: ProjectOption = None,
    discard: Annotated[
        bool, typer.Option("--discard", help="Allow another embedder's vectors to be discarded")
    ] = False,
    data: DataOption = None,
) -> None:
    """Show a project's embedder, or choose one for the workers to load."""
    from fuselabel.embedder_specs import EXTERNAL, parse_embedder
    from fuselabel.errors import InputError
    from fuselabel.server.embeddings.choosing import choose_embedder
    from fuselabel.server.embeddings.status import embedder_status
    from fuselabel.server.projects.service import find_project

    if spec and spec != EXTERNAL:
        spec = str(parse_embedder(spec).resolved())
    with open_server(read_settings(data)).database.write() as session:
        project_id = find_project(session, name_or_id=project).id
        status = embedder_status(session, project_id=project_id)
        if spec and status.photos and spec != status.spec and not discard:
            raise InputError(
                f"{status.spec} has embedded {status.photos:,} photos; add --discard to start anew."
            )
        if spec:
            choose_embedder(session, project_id=project_id, spec=spec)
            status = embedder_status(session, project_id=project_id)
    print(f"{status.spec or 'No embedder'}: {status.error or status.state}")
    print(
        f"{status.photos:,} photos are embedded; {status.frames_waiting:,} frames wait, and "
        f"{status.frames_failed:,} failed."
    )
    for failure in status.failures:
        print(f"{failure.frame}: {failure.error}")
    if status.state in ("off", "unavailable"):
        for suggestion in status.suggestions:
            print(f"  fuselabel embedder {suggestion.spec}  # {suggestion.description}")
