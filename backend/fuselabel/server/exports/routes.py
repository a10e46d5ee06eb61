from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from starlette.types import Receive, Scope, Send

from fuselabel.formats.catalogue import WRITERS
from fuselabel.server.exports.service import plan_export, writers_for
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


class ExportFormat(BaseModel):
    name: str
    title: str
    caveats: Sequence[str] = Field(description="What the format leaves out or changes")


@router.get("/projects/{project_id}/export-formats")
def list_export_formats(project_id: PathId, server: CurrentServer) -> list[ExportFormat]:
    with server.database.read() as session:
        kind = load_setup(session, project_id=project_id).project.kind
    return [
        ExportFormat(name=name, title=writer.title, caveats=writer.caveats)
        for name, writer in writers_for(kind).items()
    ]


@router.get("/projects/{project_id}/export", response_class=StreamingResponse)
def export_labels(
    project_id: PathId,
    server: CurrentServer,
    format: Annotated[str | None, Query(description=f"One of {', '.join(WRITERS)}")] = None,
    media: Annotated[bool, Query(description="Include the scans and photos")] = False,
) -> StreamingResponse:
    """The submitted frames. A zip file counts what was left out in `export-notes.txt`."""
    export = plan_export(
        server.database, project_id=project_id, format_name=format, with_media=media
    )
    file_name = quote(export.file_name, safe="")
    return Download(
        export.chunks(),
        media_type="application/zip" if export.is_archive else "application/json",
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{file_name}"},
    )
