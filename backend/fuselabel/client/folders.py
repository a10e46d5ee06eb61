"""A folder's photos, videos or scans, under the names that `fuselabel up` would give them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from fuselabel.client.pushing import File, Pending, Store, Video, read_file
from fuselabel.client.types import Kind, Problem
from fuselabel.errors import InputError
from fuselabel.folder_frames import Place, places, scan_bytes, scan_fields
from fuselabel.formats import images, scans, video
from fuselabel.formats.dataset import FolderFrame, UnreadableFrame
from fuselabel.formats.files import name_below, readable
from fuselabel.formats.folders import find_files
from fuselabel.formats.lidar_folders import recognise


@dataclass
class LocalFolder:
    path: Path
    """A folder, or one file of a folder."""
    prefix: str = ""
    scenes: bool = False
    rate: float | None = None
    sweeps: bool = True

    def __post_init__(self) -> None:
        if not self.path.exists():
            raise InputError(f"There is no {self.path}.")
        self.lidar, self.has_labels = recognise(self.path), False
        if self.path.is_dir():
            self.root = self.path
            self.files = (
                [] if self.lidar else find_files(self.path, images.SUFFIXES | video.SUFFIXES)
            )
        else:
            self.root, self.files = self.path.parent, [self.path]
        if not (self.lidar or self.files):
            raise InputError(f"There are no photos, videos or scans in {self.path} or below it.")

    @property
    def kind(self) -> Kind:
        return "lidar" if self.lidar or self.files[0].suffix.lower() in scans.SUFFIXES else "image"

    def __len__(self) -> int:
        return self.lidar.frame_count if self.lidar else len(self.files)

    def __iter__(self) -> Iterator[Pending | Video | Problem]:
        return self._scans() if self.lidar else self._files()

    def _files(self) -> Iterator[Pending | Video]:
        stills = [path for path in self.files if path.suffix.lower() not in video.SUFFIXES]
        placed = places(self.root, stills) if self.scenes else {}
        for path in self.files:
            name = self.prefix + name_below(self.root, path)
            if path.suffix.lower() in video.SUFFIXES:
                yield Video(name, path, self.rate or video.DEFAULT_RATE)
            else:
                yield Pending(name, partial(self._file, name, path, placed.get(path)))

    def _scans(self) -> Iterator[Pending | Problem]:
        assert self.lidar
        placed: Mapping[Path, Place] = {}
        if self.scenes:
            paths = [f.scan for f in self.lidar.frames() if not isinstance(f, UnreadableFrame)]
            placed = places(self.root, paths)
        for frame in self.lidar.frames():
            name = self.prefix + readable(frame.name)
            if isinstance(frame, UnreadableFrame):
                yield Problem(name, frame.message)
            else:
                self.has_labels |= frame.objects is not None
                yield Pending(name, partial(self._scan, name, frame, placed.get(frame.scan)))

    def _file(self, name: str, path: Path, place: Place | None, store: Store) -> dict[str, Any]:
        media = store(File(name, partial(read_file, path)))
        return {"name": name, "media": media, **self._placed(place)}

    def _scan(
        self, name: str, frame: FolderFrame, place: Place | None, store: Store
    ) -> dict[str, Any]:
        def store_file(path: Path, _: str, turns: int) -> str:
            read = partial(scan_bytes, path, turns) if turns else partial(read_file, path)
            return store(File(name if path == frame.scan else readable(path.name), read))

        fields = scan_fields(frame, store_file, sweeps=self.sweeps)
        own = (fields["scene"], fields["index"]) if fields["scene"] else None
        return {**fields, "name": name, **self._placed(own or place)}

    def _placed(self, place: Place | None) -> dict[str, Any]:
        return {"scene": f"{self.prefix}{place[0]}", "index": place[1]} if place else {}
