"""What every writer works with. A writer yields files one by one, and holds no frame for long."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol
from urllib.parse import quote

import msgspec
import numpy as np

from fuselabel.formats.dataset import FrameCamera, Kind, LabelledFrame, LabelledObject, Notes
from fuselabel.formats.files import parts_of
from fuselabel.formats.scans import read_scan, write_bin
from fuselabel.geometry import Floats

CHUNK_BYTES = 2**18
# Beyond this, float32 cannot tell one centimetre from the next.
FLOAT32_REACH_METRES = 2**16

File = tuple[str, bytes | Iterable[bytes]]
"""A path and its content, which must be taken whole before the next file is asked for."""


class Photo(Protocol):
    def read_bytes(self) -> bytes: ...


class Media(Protocol):
    def original(self, media_id: str) -> bytes: ...

    def upright_photo(self, media_id: str) -> tuple[str, Photo]:
        """Its extension, without the dot, and the photo."""

    def count_points(self, media_id: str, boxes: Floats) -> list[int]: ...


class Frames(Protocol):
    def __call__(self, *, with_objects: bool = True) -> Iterator[LabelledFrame]: ...


@dataclass(frozen=True)
class Scene:
    name: str | None
    """None for all the frames that belong to no scene, which have nothing to do with each other."""
    unchecked_count: int
    frames: Frames
    """The checked ones, in order. Every call gives the same."""


@dataclass(frozen=True)
class Writing:
    name: str
    kind: Kind
    classes: Sequence[str]
    scenes: Sequence[Scene]
    frame_names: Callable[[], Iterable[str]]
    """Those of unchecked frames too."""
    media: Media
    with_media: bool = False
    notes: Notes = field(default_factory=Notes)
    splits: Sequence[str] = ()
    """If there are any, every frame has one of them."""
    with_provenance: bool = False
    class_ids: Sequence[int] | None = None
    """By label, COCO's category ids, all different. Otherwise they count from 1."""
    has_imported_ids: bool = False
    """Whether any frame has an `imported_id`, with which the others' own ids could clash."""
    detectors: Sequence[str] = ()
    """The keys of the frames' `detections`."""

    def frames(self, *, with_objects: bool = True) -> Iterator[LabelledFrame]:
        return (frame for scene in self.scenes for frame in scene.frames(with_objects=with_objects))

    def sequences(self) -> Iterator[Scene]:
        """For formats that know only sequences: a frame in no scene makes one of its own."""
        for scene in self.scenes:
            if scene.name is not None:
                yield scene
            else:
                yield from (Scene(None, 0, _only(frame)) for frame in scene.frames())

    def scan_file(
        self, path: str, frame: LabelledFrame, columns: int, turns: int
    ) -> Iterator[File]:
        if self.with_media:
            scan = read_scan(self.media.original(frame.media))
            if np.median(np.abs(scan.xyz[:, :2]).max(axis=1)) < FLOAT32_REACH_METRES:
                yield path, write_bin(scan.turned(turns), columns)
            else:
                self.notes.add(
                    "Scans far from their origin are left out, since a .bin file would round their "
                    "points by decimetres; OpenLABEL keeps them whole",
                    "scan",
                )


def _only(frame: LabelledFrame) -> Frames:
    return lambda *, with_objects=True: iter([frame])


class Spool:
    """The members of a JSON list or object, kept on disk until their turn comes."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(CHUNK_BYTES)  # noqa: SIM115
        self._separator = b""

    def add(self, members: list[Any] | dict[str, Any]) -> None:
        if members:
            self._file.write(self._separator + msgspec.json.encode(members)[1:-1])
            self._separator = b",\n"

    def write(self, content: bytes) -> None:
        """For text that is not JSON."""
        self._file.write(content)

    def chunks(self, opening: bytes, closing: bytes) -> Iterator[bytes]:
        yield opening
        with self._file:
            self._file.seek(0)
            yield from iter(lambda: self._file.read(CHUNK_BYTES), b"")
        yield closing


def cuboids_of(objects: Sequence[LabelledObject]) -> Floats:
    return np.array([entry.box for entry in objects], float).reshape(-1, 7)


def media_path(frame: LabelledFrame) -> str:
    """The frame's name, unless unpacking a file of that name could do harm."""
    path = safe_path(frame.name)
    return path if path == frame.name else f"renamed/{frame.id}/{path or 'frame'}"


def photo_path(frame: LabelledFrame, camera: FrameCamera, extension: str) -> str:
    """Only the photos of a nuScenes folder have names of their own."""
    photos = frame.origin("nuscenes").get("photos")
    own = photos.get(camera.name) if isinstance(photos, dict) else None
    if own and isinstance(own, str) and own == safe_path(own):
        return own
    return safe_path(f"samples/{quote(camera.name, safe=' ')}/{frame.id:06d}.{extension}")


def safe_path(name: str) -> str:
    """A path that every system takes, and that leads nowhere outside its folder."""
    return "/".join(re.sub(r'[:*?"<>|\0]|^\.+$', "_", part) for part in parts_of(name))
