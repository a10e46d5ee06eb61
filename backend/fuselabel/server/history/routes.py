from typing import Annotated

from fastapi import APIRouter, Query

from fuselabel.server.fields import MAX_ID, Page
from fuselabel.server.history import schemas, service
from fuselabel.server.labelling.schemas import Submitted
from fuselabel.server.web.dependencies import (
    CurrentCaller,
    CurrentServer,
    Cursor,
    Limit,
    PathBigId,
    PathId,
)

router = APIRouter(prefix="/frames/{frame_id}/revisions", tags=["history"])


@router.get("")
def list_revisions(
    frame_id: PathBigId, server: CurrentServer, cursor: Cursor = "", limit: Limit = 50
) -> Page[schemas.RevisionOut]:
    """Who changed the frame, when and how, with the verdicts. The newest comes first."""
    with server.database.snapshot() as session:
        before = int(cursor) if cursor else None
        return service.list_revisions(session, frame_id=frame_id, before=before, limit=limit)


@router.get("/{number}")
def get_revision(
    frame_id: PathBigId, number: PathId, server: CurrentServer
) -> schemas.RevisionDetail:
    """One revision, with its objects."""
    with server.database.snapshot() as session:
        return service.read_revision(session, frame_id=frame_id, number=number)


@router.get("/{number}/changes")
def compare_revisions(
    frame_id: PathBigId,
    number: PathId,
    server: CurrentServer,
    since: Annotated[
        int | None,
        Query(ge=0, le=MAX_ID, description="By default, the one before. 0 is the proposal"),
    ] = None,
) -> schemas.Comparison:
    """The objects that were added, removed and changed between two revisions."""
    with server.database.snapshot() as session:
        since = number - 1 if since is None else since
        return service.compare(session, frame_id=frame_id, since=since, number=number)


@router.post("/{number}/restore")
def restore_revision(
    frame_id: PathBigId,
    number: PathId,
    body: schemas.Restoration,
    server: CurrentServer,
    caller: CurrentCaller,
) -> Submitted:
    """Submit an earlier revision's objects as a new one. Safe to repeat; a stale base gets 409."""
    with server.database.write() as session:
        revision = service.restore(
            session, frame_id=frame_id, number=number, user_id=caller.id, body=body
        )
        return Submitted(revision=revision)
