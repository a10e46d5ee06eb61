"""A folder on the server's own disk as a project. Only the operator's command line gets here."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.errors import InputError, describe
from fuselabel.server.context import Server
from fuselabel.server.frames.ingest import add_frames
from fuselabel.server.frames.schemas import FrameError, PushedFrame, PushResult
from fuselabel.server.media.service import MAX_FILE_BYTES, add_media
from fuselabel.server.projects.models import Project

LARGEST_BATCH = 128


def find_folder_project(session: Session, *, folder: Path) -> int | None:
    return session.scalar(select(Project.id).where(Project.source_folder == folder_key(folder)))


def folder_key(folder: Path) -> str:
    return _readable(str(folder.resolve()))


def import_photos(
    server: Server,
    *,
    project_id: int,
    folder: Path,
    photos: Sequence[Path],
    report: Callable[[PushResult], None],
    stopping: threading.Event,
) -> None:
    """Copy photos into the project, named by their paths below the folder."""
    for batch in _growing_batches(photos):
        frames = [_upload(server, folder, path) for path in batch if not stopping.is_set()]
        if not frames:
            return
        with server.database.write() as session:
            result = add_frames(session, project_id=project_id, frames=frames)
        report(result)


def _growing_batches(photos: Sequence[Path]) -> Iterator[Sequence[Path]]:
    """The first frame should not wait for a hundred others to be read."""
    start, size = 0, 1
    while start < len(photos):
        yield photos[start : start + size]
        start, size = start + size, min(2 * size, LARGEST_BATCH)


def _upload(server: Server, folder: Path, path: Path) -> PushedFrame | FrameError:
    name = _readable(path.relative_to(folder).as_posix())
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            return FrameError(name, f"larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
        media_id = add_media(server.database, server.media, name=name, content=path.read_bytes())
        return PushedFrame(name=name, media=media_id)
    except InputError as error:
        return FrameError(name, str(error).removeprefix(f"{name}: "))
    except ValidationError as error:
        return FrameError(name, describe(error.errors()))
    except OSError as error:
        return FrameError(name, error.strerror or str(error))


def _readable(name: str) -> str:
    """Old archives hold names that are not UTF-8; escapes keep two such names apart."""
    return os.fsencode(name).decode(errors="backslashreplace")
