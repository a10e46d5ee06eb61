from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import FileResponse
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from fuselabel.errors import NotFoundError
from fuselabel.server.fields import FrameName
from fuselabel.server.media import service
from fuselabel.server.media.scans import packed_scan_path, restore_thumbnail
from fuselabel.server.web.dependencies import CurrentServer, MediaId

router = APIRouter(tags=["media"])

RAW_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


class StoredMedia(BaseModel):
    id: str


@router.post("/media", openapi_extra=RAW_BODY)
async def upload_media(
    name: Annotated[FrameName, Query()], request: Request, server: CurrentServer
) -> StoredMedia:
    """Store a photo, or a lidar scan. The same bytes always get the same id."""
    content = await request.body()
    media_id = await run_in_threadpool(
        service.add_media, server.database, server.media, name=name, content=content
    )
    return StoredMedia(id=media_id)


@router.get("/media/{media_id}/image", response_class=FileResponse)
def get_image(media_id: MediaId, server: CurrentServer) -> FileResponse:
    """The photo upright, in a form that every browser shows."""
    with server.database.read() as session:
        media = service.get_image(session, media_id=media_id)
    path = server.media.path(media_id, "display" if media.has_display_copy else "original")
    return _file(path, media.display_type)


@router.get("/media/{media_id}/points", response_class=FileResponse)
def get_points(media_id: MediaId, server: CurrentServer) -> FileResponse:
    """The scan as the editor draws it: within 2 mm, in about four bytes a point."""
    with server.database.read() as session:
        response = _file(packed_scan_path(session, media_id=media_id), "application/octet-stream")
    response.headers["Content-Encoding"] = "gzip"
    return response


@router.get("/media/{media_id}/thumbnail", response_class=FileResponse)
def get_thumbnail(media_id: MediaId, server: CurrentServer) -> FileResponse:
    path = server.media.path(media_id, "thumbnail")
    if not path.exists():
        restore_thumbnail(server.database, media_id=media_id)
    return _file(path, "image/jpeg")


@router.get("/media/{media_id}/original", response_class=FileResponse)
def get_original(media_id: MediaId, server: CurrentServer) -> FileResponse:
    """The bytes as they were uploaded."""
    return _file(server.media.path(media_id, "original"), "application/octet-stream")


def _file(path: Path, content_type: str | None) -> FileResponse:
    if not path.exists():
        raise NotFoundError(f"There is no {path.suffix[1:]} file for the media id {path.stem}.")
    headers = {"Cache-Control": "private, max-age=31536000, immutable"}
    return FileResponse(path, media_type=content_type, headers=headers)
