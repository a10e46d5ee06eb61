"""Files on the server's own disk, stored as media and described as frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from fuselabel.errors import InputError, describe
from fuselabel.folder_frames import scan_fields
from fuselabel.formats.dataset import FolderFrame
from fuselabel.formats.files import readable
from fuselabel.formats.video import read_stills
from fuselabel.server.context import Server
from fuselabel.server.frames.schemas import FrameError, PushedFrame
from fuselabel.server.media.folder_files import FolderFiles, read_file
from fuselabel.server.media.service import add_media
from fuselabel.server.operations.outages import is_disk_full


def photo_frame(
    server: Server, *, path: Path, name: str, scene: str | None, index: int | None
) -> PushedFrame | FrameError:
    """Copies the file and does not remember its path, which may be a temporary one."""
    try:
        with _plain_errors():
            media = add_media(server.database, server.media, name=name, content=read_file(path))
    except InputError as error:
        return _failure(name, error)
    return named_frame(name=name, media=media, scene=scene, index=index)


def named_frame(
    *, name: str, media: str | InputError, scene: str | None, index: int | None
) -> PushedFrame | FrameError:
    if isinstance(media, InputError):
        return _failure(name, media)
    try:
        return PushedFrame(name=name, media=media, scene=scene, index=index)
    except ValidationError as error:
        return FrameError(name, describe(error.errors()))


def video_frames(
    server: Server, *, path: Path, name: str, rate: float
) -> Iterator[PushedFrame | FrameError]:
    """One scene. The frames before any damage are kept."""
    try:
        with _plain_errors():
            for still in read_stills(path, rate):
                yield PushedFrame(
                    name=f"{name}/{still.number:06}.jpg",
                    media=add_media(server.database, server.media, name=name, content=still.jpeg),
                    scene=name,
                    index=still.number,
                    timestamp=still.seconds,
                )
    except InputError as error:
        yield _failure(name, error)


def scan_frame(files: FolderFiles, *, found: FolderFrame, sweeps: bool) -> PushedFrame | FrameError:
    def store(path: Path, name: str, quarter_turns: int) -> str:
        [media] = files.media_ids([path], quarter_turns)
        if isinstance(media, InputError):
            raise InputError(f"{name}: {media}")
        return media

    try:
        with _plain_errors():
            return PushedFrame.model_validate(scan_fields(found, store, sweeps=sweeps))
    except InputError as error:
        return _failure(readable(found.name), error)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError(describe(error.errors())) from error
    except OSError as error:
        if is_disk_full(error):
            raise
        raise InputError(error.strerror or str(error)) from error


def _failure(name: str, error: InputError) -> FrameError:
    return FrameError(name, str(error).removeprefix(f"{name}: "))
