from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Response

from fuselabel.server.detectors.scheduling import set_limited
from fuselabel.server.explore.schemas import ImageOut
from fuselabel.server.fields import Page
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.rounds import export, listing, service
from fuselabel.server.rounds.balance import read_balance
from fuselabel.server.rounds.schemas import (
    ChosenFrames,
    ClassBalance,
    NewRound,
    RoundOut,
    SelectionChange,
    SelectionOut,
    Unit,
)
from fuselabel.server.web.dependencies import CurrentServer, Cursor, Limit, PathId

router = APIRouter(prefix="/projects/{project_id}", tags=["rounds"])


@router.get("/selection")
def get_selection(project_id: PathId, server: CurrentServer) -> SelectionOut:
    """How many frames and scenes a round could still pick."""
    with server.database.read() as session:
        return listing.describe_selection(session, project_id=project_id)


@router.patch("/selection")
def change_selection(
    project_id: PathId, body: SelectionChange, server: CurrentServer
) -> SelectionOut:
    """Choose whether models run on every frame, or only on those that a round has picked."""
    with server.database.write() as session:
        set_limited(session, project_id=project_id, limited=body.detect_selected_only)
    return get_selection(project_id, server)


@router.post("/rounds")
def start_round(project_id: PathId, body: NewRound, server: CurrentServer) -> RoundOut:
    """Compute a preview in the background. Ask for the round until it is no longer `computing`."""
    with server.database.write() as session:
        number = service.request_round(session, project_id=project_id, new=body).number
        return listing.describe_round(session, project_id=project_id, number=number)


@router.post("/rounds/chosen")
def queue_frames(project_id: PathId, body: ChosenFrames, server: CurrentServer) -> RoundOut:
    """Queue frames of your own choice, as a round that is applied at once."""
    number = service.queue_chosen(server.database, project_id=project_id, chosen=body)
    return get_round(project_id, number, server)


@router.get("/rounds")
def list_rounds(project_id: PathId, server: CurrentServer) -> list[RoundOut]:
    """The project's rounds, each with its state and progress."""
    with server.database.snapshot() as session:
        return listing.list_rounds(session, project_id=project_id)


@router.get("/rounds/{number}")
def get_round(project_id: PathId, number: PathId, server: CurrentServer) -> RoundOut:
    """A round's state, settings and progress."""
    with server.database.snapshot() as session:
        return listing.describe_round(session, project_id=project_id, number=number)


@router.get("/rounds/{number}/frames")
def list_picks(
    project_id: PathId,
    number: PathId,
    server: CurrentServer,
    covers: Annotated[bool, Query(description="One frame for each picked scene")] = False,
    cursor: Cursor = "",
    limit: Limit = 100,
) -> Page[ImageOut]:
    """The frames that the round picked, in its order."""
    with server.database.read() as session:
        entry = service.find_round(session, project_id=project_id, number=number)
        return listing.list_picks(
            session, entry=entry, covers=covers, start=int(cursor or 0), limit=limit
        )


@router.get("/rounds/{number}/balance")
def get_balance(project_id: PathId, number: PathId, server: CurrentServer) -> list[ClassBalance]:
    """How often each class occurs in the round's picks, beside a random pick of that size."""
    with server.database.snapshot() as session:
        entry = service.find_round(session, project_id=project_id, number=number)
        return read_balance(session, entry=entry)


@router.post("/rounds/{number}/apply")
def apply_round(
    project_id: PathId,
    number: PathId,
    server: CurrentServer,
    first: Annotated[bool, Query(description="Ahead of earlier rounds")] = False,
) -> RoundOut:
    """Put the round's frames ahead of all that no round has picked."""
    with server.database.write() as session:
        service.apply_round(session, project_id=project_id, number=number, first=first)
    return get_round(project_id, number, server)


@router.post("/rounds/{number}/withdraw")
def withdraw_round(project_id: PathId, number: PathId, server: CurrentServer) -> RoundOut:
    """Take the round's frames back from the head of the queue. Their labels stay."""
    with server.database.write() as session:
        service.withdraw_round(session, project_id=project_id, number=number)
    return get_round(project_id, number, server)


@router.delete("/rounds/{number}", status_code=204)
def delete_round(project_id: PathId, number: PathId, server: CurrentServer) -> None:
    """Forget a round. No frame or label is deleted."""
    with server.database.write() as session:
        service.delete_round(session, project_id=project_id, number=number)


@router.get("/rounds/{number}/export")
def export_round(
    project_id: PathId,
    number: PathId,
    server: CurrentServer,
    format: export.ListFormat = "txt",
    unit: Unit | None = None,
) -> Response:
    """The names of the round's frames or scenes."""
    with server.database.snapshot() as session:
        entry = service.find_round(session, project_id=project_id, number=number)
        content = export.export_round(session, entry=entry, unit=unit, list_format=format)
        project_name = load_setup(session, project_id=project_id).project.name
    parts = (project_name, f"round-{number}", unit, format)
    file_name = quote(".".join(filter(None, parts)), safe="")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{file_name}"}
    return Response(content, media_type=export.MEDIA_TYPES[format], headers=headers)
