import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial, wraps
from typing import Annotated, ParamSpec

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from fuselabel.server.context import Server
from fuselabel.server.fields import FrameName
from fuselabel.server.media import reading, service
from fuselabel.server.media.models import Media
from fuselabel.server.media.originals import locate
from fuselabel.server.media.scans import read_packed_scan, restore_thumbnail
from fuselabel.server.media.store import Version
from fuselabel.server.team.media import note_uploads
from fuselabel.server.web.dependencies import CurrentCaller, CurrentServer, MediaId

router = APIRouter(tags=["media"])

RAW_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}

# A slow bucket, or a grid full of thumbnails to make, must not take the threads that saves need.
_media_threads = ThreadPoolExecutor(16, "media")

Arguments = ParamSpec("Arguments")


def _on_media_threads(
    route: Callable[Arguments, Response],
) -> Callable[Arguments, Awaitable[Response]]:
    @wraps(route)
    async def waiting(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Response:
        call = partial(route, *args, **kwargs)
        return await asyncio.wrap_future(_media_threads.submit(copy_context().run, call))

    return waiting


class StoredMedia(BaseModel):
    id: str = Field(description="The SHA-256 of the bytes, in hexadecimal")


@router.post("/media", openapi_extra=RAW_BODY)
async def upload_media(
    name: Annotated[FrameName, Query(description="The file's name, for messages")],
    request: Request,
    server: CurrentServer,
    caller: CurrentCaller,
) -> StoredMedia:
    """Store a photo, or a lidar scan. The same bytes always get the same id."""
    content = await request.body()
    media_id = await run_in_threadpool(
        service.add_media, server.database, server.media, name=name, content=content
    )

    def note_upload() -> None:
        with server.database.write() as session:
            note_uploads(session, caller=caller, media_ids=[media_id])

    if not caller.is_administrator:
        await run_in_threadpool(note_upload)
    return StoredMedia(id=media_id)


@router.get("/media/{media_id}/image", response_class=FileResponse)
@_on_media_threads
def get_image(media_id: MediaId, server: CurrentServer) -> Response:
    """The photo upright, in a form that every browser shows."""
    with server.database.read() as session:
        media = reading.get_image(session, media_id=media_id)
    return _file(server, media_id, reading.upright_version(media), media.display_type)


@router.get("/media/{media_id}/points", response_class=FileResponse)
@_on_media_threads
def get_points(media_id: MediaId, server: CurrentServer) -> Response:
    """The scan as the editor draws it: within 2 mm, in about four bytes a point."""
    response = _file(server, media_id, "points", "application/octet-stream")
    response.headers["Content-Encoding"] = "gzip"
    return response


@router.get("/media/{media_id}/thumbnail", response_class=FileResponse)
@_on_media_threads
def get_thumbnail(media_id: MediaId, server: CurrentServer) -> Response:
    """A JPEG of at most 400 pixels a side: the photo, or the scan from above."""
    return _file(server, media_id, "thumbnail", "image/jpeg")


@router.get("/media/{media_id}/original", response_class=FileResponse)
@_on_media_threads
def get_original(media_id: MediaId, server: CurrentServer) -> Response:
    """The bytes as they were uploaded."""
    return _file(server, media_id, "original", "application/octet-stream")


def _file(server: Server, media_id: str, version: Version, content_type: str | None) -> Response:
    headers = {"Cache-Control": "private, max-age=31536000, immutable"}
    if (path := server.media.path(media_id, version)).exists():
        return FileResponse(path, media_type=content_type, headers=headers)
    content = server.media.read(media_id, version) or _not_stored(server, media_id, version)
    return Response(content, media_type=content_type, headers=headers)


def _not_stored(server: Server, media_id: str, version: Version) -> bytes:
    with server.database.read() as session:
        if version == "points":
            return read_packed_scan(session, media_id)
        media, source = session.get(Media, media_id), locate(session, media_id)
    if version == "thumbnail" and media and media.kind == "lidar":
        restore_thumbnail(server.database, media_id=media_id)
    return reading.read_photo(source, version)
