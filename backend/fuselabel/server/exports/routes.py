from collections.abc import Generator
from contextlib import closing
from typing import Literal
from urllib.parse import quote

from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from fuselabel.errors import InputError
from fuselabel.server.exports.service import export_coco
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.web.dependencies import CurrentServer, PathId

router = APIRouter(tags=["export"])


class Download(StreamingResponse):
    """Ends the export's transaction as soon as the download ends, also if it is cancelled."""

    def __init__(self, chunks: Generator[bytes], media_type: str, headers: dict[str, str]) -> None:
        super().__init__(chunks, headers=headers, media_type=media_type)
        self.chunks = chunks

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with closing(self.chunks):
            await super().__call__(scope, receive, send)


@router.get("/projects/{project_id}/export", response_class=StreamingResponse)
def export_labels(
    project_id: PathId, server: CurrentServer, format: Literal["coco"] = "coco"
) -> StreamingResponse:
    """The submitted frames. Ignore regions are left out, and counted in `info`."""
    with server.database.read() as session:
        project = load_setup(session, project_id=project_id).project
    if project.kind != "image":
        raise InputError("COCO holds boxes in images, and this project has cuboids.")
    file_name = quote(f"{project.name}.{format}.json", safe="")
    return Download(
        export_coco(server.database, project_id=project_id),
        media_type="application/json",
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{file_name}"},
    )
