"""Files on the server's own disk, stored as media and described as frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from fuselabel.errors import InputError, TooLargeError, describe
from fuselabel.formats.dataset import FolderCamera, FolderFrame
from fuselabel.formats.files import readable
from fuselabel.formats.scans import read_scan, write_bin
from fuselabel.formats.video import read_stills
from fuselabel.server.context import Server
from fuselabel.server.frames.schemas import FrameError, PushedFrame
from fuselabel.server.media.service import MAX_FILE_BYTES, add_media


def photo_frame(
    server: Server, *, path: Path, name: str, scene: str | None, index: int | None
) -> PushedFrame | FrameError:
    try:
        with _plain_errors():
            media = _store(server, path, name)
            return PushedFrame(name=name, media=media, scene=scene, index=index)
    except InputError as error:
        return _failure(name, error)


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


def scan_frame(server: Server, *, found: FolderFrame, sweeps: bool) -> PushedFrame | FrameError:
    name = readable(found.name)
    try:
        with _plain_errors():
            earlier = found.sweeps if sweeps else ()
            return PushedFrame.model_validate(
                {
                    **_placed_scan(server, found, name),
                    "name": name,
                    "scene": found.scene and readable(found.scene),
                    "index": found.index,
                    "metadata": found.metadata,
                    "cameras": [_camera(server, camera) for camera in found.cameras] or None,
                    "sweeps": [_placed_scan(server, s, s.scan.name) for s in earlier] or None,
                }
            )
    except InputError as error:
        return _failure(name, error)


def _placed_scan(server: Server, found: FolderFrame, name: str) -> dict[str, object]:
    pose = found.world_from_lidar
    return {
        "media": _store(server, found.scan, name, found.quarter_turns),
        "timestamp": found.timestamp,
        "ego_pose": None if pose is None else pose.tolist(),
    }


def _camera(server: Server, camera: FolderCamera) -> dict[str, object]:
    calibration = camera.calibration
    return {
        "name": camera.name,
        "media": _store(server, camera.photo, f"the photo of {camera.name}"),
        "intrinsics": calibration.intrinsics.tolist(),
        "camera_from_lidar": calibration.camera_from_lidar.tolist(),
        "distortion": list(calibration.distortion),
    }


def _store(server: Server, path: Path, name: str, quarter_turns: int = 0) -> str:
    try:
        with _plain_errors():
            if path.stat().st_size > MAX_FILE_BYTES:
                raise TooLargeError(f"larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
            content = path.read_bytes()
            if quarter_turns % 4:
                content = write_bin(read_scan(content).turned(quarter_turns), columns=5)
            return add_media(server.database, server.media, name=path.name, content=content)
    except InputError as error:
        raise InputError(f"{name}: {str(error).removeprefix(f'{path.name}: ')}") from error


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError(describe(error.errors())) from error
    except OSError as error:
        raise InputError(error.strerror or str(error)) from error


def _failure(name: str, error: InputError) -> FrameError:
    return FrameError(name, str(error).removeprefix(f"{name}: "))
