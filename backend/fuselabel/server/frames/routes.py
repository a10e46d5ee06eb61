from typing import Annotated

from fastapi import APIRouter, Query

from fuselabel.server.fields import Page
from fuselabel.server.frames import ingest, listing
from fuselabel.server.frames.schemas import FrameQuery, FrameSummary, Push, PushResult
from fuselabel.server.web.dependencies import CurrentServer, PathId

router = APIRouter(prefix="/projects/{project_id}/frames", tags=["frames"])


@router.post("")
def push_frames(project_id: PathId, body: Push, server: CurrentServer) -> PushResult:
    """Add frames to the queue. Safe to repeat; a bad frame is named and the rest are kept."""
    with server.database.write() as session:
        return ingest.add_frames(session, project_id=project_id, frames=body.frames)


@router.get("")
def list_frames(
    project_id: PathId, query: Annotated[FrameQuery, Query()], server: CurrentServer
) -> Page[FrameSummary]:
    with server.database.read() as session:
        return listing.list_frames(session, project_id=project_id, query=query)
