from collections.abc import Generator
from contextlib import closing
from pathlib import PurePath
from typing import Annotated
from urllib.parse import quote

import msgspec
from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from fuselabel.errors import FuselabelError
from fuselabel.server.exports.schemas import (
    DownloadOptions,
    ExportFormat,
    ExportReport,
    ReportOptions,
)
from fuselabel.server.exports.service import Export, plan_export, writers_for
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.web.dependencies import CurrentServer, PathId

router = APIRouter(prefix="/projects/{project_id}", tags=["export"])

MEDIA_TYPES = {".json": "application/json", ".zip": "application/zip"}
A_FILE = {"schema": {"type": "string", "format": "binary"}}
CONTENTS = {
    "application/json": {"schema": {"type": "object"}},
    "application/zip": A_FILE,
    "application/octet-stream": A_FILE,
}


class Download(StreamingResponse):
    """Ends the export's transaction as soon as the download ends, also if it is cancelled."""

    def __init__(self, chunks: Generator[bytes], media_type: str, headers: dict[str, str]) -> None:
        super().__init__(chunks, headers=headers, media_type=media_type)
        self.chunks = chunks

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with closing(self.chunks):
            await super().__call__(scope, receive, send)


@router.get("/export-formats")
def list_export_formats(project_id: PathId, server: CurrentServer) -> list[ExportFormat]:
    """The formats that this project can be exported in. The first is the default."""
    with server.database.read() as session:
        kind = load_setup(session, project_id=project_id).project.kind
    return [
        ExportFormat(name=name, title=writer.title, caveats=writer.caveats)
        for name, writer in writers_for(kind).items()
    ]


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={200: {"description": "The file", "content": CONTENTS}},
)
def export_labels(
    project_id: PathId, options: Annotated[DownloadOptions, Query()], server: CurrentServer
) -> StreamingResponse:
    """The submitted frames, as they are at one moment. Rejected frames are never exported.

    A zip file counts what was left out in `export-notes.txt`.
    """
    export = plan_export(server.database, project_id=project_id, options=options)
    kind = None if options.report else MEDIA_TYPES.get(PurePath(export.file_name).suffix)
    file_name = quote(export.file_name, safe="")
    return Download(
        _with_report(export) if options.report else export.chunks(),
        media_type=kind or "application/octet-stream",
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{file_name}"},
    )


@router.get("/export-report")
def report_export(
    project_id: PathId, options: Annotated[ReportOptions, Query()], server: CurrentServer
) -> ExportReport:
    """How many frames an export with these options would hold, and what it would leave out."""
    export = plan_export(server.database, project_id=project_id, options=options)
    return export.rehearse(with_notes=options.notes)


def _with_report(export: Export) -> Generator[bytes]:
    try:
        yield from export.chunks()
    except FuselabelError as error:
        # Such as a photo that has gone from its folder, which no other try would mend.
        yield b"\n" + msgspec.json.encode({"detail": str(error)})
    else:
        yield b"\n" + export.report.model_dump_json().encode()
