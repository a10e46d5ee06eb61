from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from fuselabel.errors import InputError
from fuselabel.formats.files import parts_of
from fuselabel.server.fields import FrameName
from fuselabel.server.imports.schemas import ImportOptions, ImportReport
from fuselabel.server.imports.service import import_path
from fuselabel.server.media.routes import RAW_BODY
from fuselabel.server.web.dependencies import CurrentCaller, CurrentServer, PathId

router = APIRouter(tags=["imports"])

MAX_NAME_BYTES = 255


class Upload(ImportOptions):
    name: FrameName = Field(description="The file's name, which may say which frame it is for")


@router.post("/projects/{project_id}/import", openapi_extra=RAW_BODY)
async def import_file(
    project_id: PathId,
    upload: Annotated[Upload, Query()],
    request: Request,
    server: CurrentServer,
    caller: CurrentCaller,
) -> ImportReport:
    """Import a label or result file, or a zip or tar file of them. Safe to repeat.

    The format is recognised. Photos in an archive become frames, if the project lacks them.
    """
    name = plain_file_name(upload.name)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with (folder / name).open("wb") as file:
            async for chunk in request.stream():
                await run_in_threadpool(file.write, chunk)
        return await run_in_threadpool(
            import_path,
            server.database,
            project_id=project_id,
            user_id=caller.id,
            source=folder / name,
            options=upload,
            folder=folder,
        )


def plain_file_name(path: str) -> str:
    *_, name = parts_of(path) or [".."]
    if name == ".." or "\0" in name or len(name.encode()) > MAX_NAME_BYTES:
        raise InputError("name: this cannot be a file's name")
    return name.replace(":", "_")
