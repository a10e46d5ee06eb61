from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.concurrency import run_in_threadpool

from fuselabel.formats.video import DEFAULT_RATE, MAX_RATE
from fuselabel.server.fields import FrameName, Page
from fuselabel.server.frames import ingest, listing, videos
from fuselabel.server.frames.schemas import FrameQuery, FrameSummary, Push, PushResult
from fuselabel.server.media.routes import RAW_BODY
from fuselabel.server.web.dependencies import CurrentCaller, CurrentServer, PathId

router = APIRouter(prefix="/projects/{project_id}", tags=["frames"])


@router.post("/frames")
def push_frames(
    project_id: PathId, body: Push, server: CurrentServer, caller: CurrentCaller
) -> PushResult:
    """Add frames to the queue. Safe to repeat; a bad frame is named and the rest are kept."""
    with server.database.write() as session:
        return ingest.add_frames(session, project_id=project_id, frames=body.frames, pusher=caller)


@router.post("/videos", openapi_extra=RAW_BODY)
async def push_video(
    project_id: PathId,
    name: Annotated[FrameName, Query(description="Becomes the scene's name")],
    request: Request,
    server: CurrentServer,
    rate: Annotated[float, Query(gt=0, le=MAX_RATE, description="Frames a second")] = DEFAULT_RATE,
) -> PushResult:
    """Add a video as a scene. Safe to repeat, also at another rate. The file is not kept."""
    await run_in_threadpool(videos.check_takes_videos, server, project_id=project_id)
    with NamedTemporaryFile() as file:
        async for chunk in request.stream():
            await run_in_threadpool(file.write, chunk)
        file.flush()
        return await run_in_threadpool(
            videos.add_video,
            server,
            project_id=project_id,
            path=Path(file.name),
            name=name,
            rate=rate,
        )


@router.get("/frames")
def list_frames(
    project_id: PathId, query: Annotated[FrameQuery, Query()], server: CurrentServer
) -> Page[FrameSummary]:
    """A page of the project's frames, in the order pushed."""
    with server.database.read() as session:
        return listing.list_frames(session, project_id=project_id, query=query)
