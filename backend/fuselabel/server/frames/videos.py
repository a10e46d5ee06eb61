"""An uploaded video, added as a scene."""

from collections.abc import Iterator
from pathlib import Path

from fuselabel.errors import InputError
from fuselabel.server.batches.known import remember_video
from fuselabel.server.context import Server
from fuselabel.server.frames.batches import growing_batches
from fuselabel.server.frames.files import video_frames
from fuselabel.server.frames.ingest import add_frames
from fuselabel.server.frames.schemas import FrameError, PushedFrame, PushResult
from fuselabel.server.projects.setup import load_setup


def check_takes_videos(server: Server, *, project_id: int) -> None:
    with server.database.read() as session:
        if load_setup(session, project_id=project_id).project.kind != "image":
            raise InputError("A video holds images, and this is a lidar project.")


def add_stills(
    server: Server, *, project_id: int, path: Path, name: str, rate: float
) -> Iterator[tuple[list[PushedFrame | FrameError], PushResult]]:
    """Yield each batch of a video's frames once it has been pushed, with what came of it."""
    for batch in growing_batches(video_frames(server, path=path, name=name, rate=rate)):
        with server.database.write() as session:
            result = add_frames(session, project_id=project_id, frames=batch)
        yield batch, result
        if result.errors:
            # Another video has this name, and its scene must not take this one's frames.
            return


def add_video(server: Server, *, project_id: int, path: Path, name: str, rate: float) -> PushResult:
    total = PushResult()
    for batch, result in add_stills(server, project_id=project_id, path=path, name=name, rate=rate):
        if isinstance(batch[0], FrameError) and total == PushResult():
            raise InputError(f"{name}: {batch[0].message}")
        total.add(result)
    if not total.errors:
        remember_video(server.database, project_id=project_id, path=path, name=name, rate=rate)
    return total
