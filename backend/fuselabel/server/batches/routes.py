from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.concurrency import run_in_threadpool

from fuselabel.server.batches import service
from fuselabel.server.batches.bundles import add_bundle
from fuselabel.server.batches.known import known_files
from fuselabel.server.batches.parts import PartWriter
from fuselabel.server.batches.schemas import (
    BatchOptions,
    BatchResult,
    FileQuestion,
    KnownFiles,
    LateDetections,
    StoredBundle,
)
from fuselabel.server.frames.schemas import PushResult
from fuselabel.server.media.routes import RAW_BODY
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.web.dependencies import CurrentCaller, CurrentServer, PathId

router = APIRouter(prefix="/projects/{project_id}", tags=["batches"])

FILES = {"type": "array", "items": {"type": "string", "format": "binary"}}
PARTS = {
    "media": FILES | {"description": "Photos, scans or videos. A file's name is its frame's"},
    "detections": FILES | {"description": "Results in any format that import reads"},
    "frames": {
        "type": "string",
        "description": "JSON as for a push of frames, with each `name` a file's and no `media`",
        "examples": ['{"frames": [{"name": "000.jpg", "timestamp": 12.5}]}'],
    },
}
MULTIPART_BODY = {
    "requestBody": {
        "required": True,
        "content": {"multipart/form-data": {"schema": {"type": "object", "properties": PARTS}}},
    }
}


@router.post("/batch", openapi_extra=MULTIPART_BODY)
async def push_batch(
    project_id: PathId,
    options: Annotated[BatchOptions, Query()],
    request: Request,
    server: CurrentServer,
    caller: CurrentCaller,
) -> BatchResult:
    """Add files and their detections in one call. Safe to repeat; a bad file costs only itself.

    For several detectors, name each one's parts `detections.NAME`.
    """
    with TemporaryDirectory() as scratch:
        with closing(PartWriter(request.headers.get("content-type"), Path(scratch))) as writer:
            async for chunk in request.stream():
                await run_in_threadpool(writer.write, chunk)
        return await run_in_threadpool(
            service.add_batch,
            server,
            project_id=project_id,
            caller=caller,
            parts=writer.parts(),
            options=options,
        )


@router.post("/detections")
def push_detections(project_id: PathId, body: LateDetections, server: CurrentServer) -> PushResult:
    """Add external detectors' boxes to frames that exist, by name. Safe to repeat."""
    return service.add_detections(server, project_id=project_id, frames=body.frames)


@router.post("/files", openapi_extra=RAW_BODY)
async def upload_files(
    project_id: PathId, request: Request, server: CurrentServer, caller: CurrentCaller
) -> StoredBundle:
    """Store many small photos or scans, as POST /media stores one. It makes no frames.

    The body is a MessagePack array of up to 1,000 `[name, bytes]` pairs, of 64 MiB in all.
    Safe to repeat; a bad file costs only itself.
    """
    body = await request.body()
    return await run_in_threadpool(
        add_bundle, server, project_id=project_id, caller=caller, body=body
    )


@router.post("/files/known")
def ask_about_files(
    project_id: PathId, body: FileQuestion, server: CurrentServer, caller: CurrentCaller
) -> KnownFiles:
    """Which of these need not be sent again. It changes nothing."""
    with server.database.read() as session:
        load_setup(session, project_id=project_id)
        return known_files(session, project_id=project_id, caller=caller, question=body)
