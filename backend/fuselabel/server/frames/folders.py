"""A folder on the server's own disk as a project. Only the operator's command line gets here."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.errors import InputError
from fuselabel.formats import video
from fuselabel.formats.dataset import LabelledObject, UnreadableFrame
from fuselabel.formats.files import name_below, readable
from fuselabel.formats.folders import find_files
from fuselabel.formats.images import SUFFIXES as PHOTO_SUFFIXES
from fuselabel.formats.lidar_folders import recognise
from fuselabel.server.context import Server
from fuselabel.server.frames.batches import growing_batches
from fuselabel.server.frames.files import photo_frame, scan_frame, video_frames
from fuselabel.server.frames.ingest import add_frames
from fuselabel.server.frames.schemas import FrameError, PushedFrame, PushResult
from fuselabel.server.imports.labels import import_labels
from fuselabel.server.media.models import Kind
from fuselabel.server.projects.models import Project

Read = tuple[PushedFrame | FrameError, Sequence[LabelledObject] | None]
Place = tuple[str | None, int | None]
"""A frame's scene, and its index there."""


@dataclass(frozen=True)
class FolderOptions:
    video_rate: float = video.DEFAULT_RATE
    folders_are_scenes: bool = False
    labels: bool = True
    sweeps: bool = True


@dataclass
class FolderReport:
    frames: PushResult = field(default_factory=PushResult)
    labelled: int = 0
    notes: list[str] = field(default_factory=list)


class Folder:
    def __init__(self, path: Path, options: FolderOptions) -> None:
        self.path, self.options = path, options
        self.lidar = recognise(path)
        self.files = [] if self.lidar else find_files(path, PHOTO_SUFFIXES | video.SUFFIXES)
        if not (self.lidar or self.files):
            raise InputError(f"There are no photos, videos or scans in {path} or below it.")
        self.kind: Kind = "lidar" if self.lidar else "image"
        self.unread = self.lidar.frame_count if self.lidar else len(self.files)

    def add_to(
        self, server: Server, *, project_id: int, stopping: threading.Event
    ) -> Iterator[FolderReport]:
        """Copy the frames into the project, named by their paths below the folder."""
        reading = self._read_scans(server) if self.lidar else self._read_photos(server)
        for batch in growing_batches(takewhile(lambda _: not stopping.is_set(), reading)):
            with server.database.write() as session:
                added = add_frames(session, project_id=project_id, frames=[f for f, _ in batch])
            report, failed = FolderReport(added), {error.name for error in added.errors}
            labels = {f.name: own for f, own in batch if own is not None and f.name not in failed}
            if self.lidar and self.options.labels and labels:
                imported = import_labels(
                    server.database,
                    project_id=project_id,
                    user_id=server.administrator_id,
                    classes=self.lidar.classes,
                    frames=labels,
                )
                report.labelled = imported.imported
                report.notes += imported.notes
                report.notes += [f"No labels for {e.name}: {e.message}" for e in imported.errors]
            yield report
        yield FolderReport(notes=list(self.lidar.notes) if self.lidar else [])

    def _read_scans(self, server: Server) -> Iterator[Read]:
        assert self.lidar
        places: Mapping[Path, Place] = {}
        if self.options.folders_are_scenes:
            found = self.lidar.frames()
            places = self._places([f.scan for f in found if not isinstance(f, UnreadableFrame)])
        for frame in self.lidar.frames():
            self.unread -= 1
            if isinstance(frame, UnreadableFrame):
                yield FrameError(readable(frame.name), frame.message), None
                continue
            pushed = scan_frame(server, found=frame, sweeps=self.options.sweeps)
            if isinstance(pushed, PushedFrame) and not pushed.scene and frame.scan in places:
                pushed.scene, pushed.index = places[frame.scan]
            yield pushed, frame.objects

    def _read_photos(self, server: Server) -> Iterator[Read]:
        photos = [path for path in self.files if path.suffix.lower() in PHOTO_SUFFIXES]
        places = self._places(photos) if self.options.folders_are_scenes else {}
        for path in self.files:
            name = name_below(self.path, path)
            if path.suffix.lower() in video.SUFFIXES:
                stills = video_frames(server, path=path, name=name, rate=self.options.video_rate)
                yield from ((frame, None) for frame in stills)
            else:
                scene, index = places.get(path, (None, None))
                yield photo_frame(server, path=path, name=name, scene=scene, index=index), None
            self.unread -= 1

    def _places(self, paths: Sequence[Path]) -> dict[Path, Place]:
        """Numbered files keep their numbers, so that gaps show and later files find their place."""
        by_folder = defaultdict(list)
        for path in paths:
            by_folder[path.parent].append(path)
        places: dict[Path, Place] = {}
        for folder, files in by_folder.items():
            scene = folder_name(self.path) if folder == self.path else name_below(self.path, folder)
            numbers = [_last_number(path) for path in files]
            known = [number for number in numbers if number is not None]
            rising = len(known) == len(files) and known == sorted(set(known))
            places |= {
                p: (scene, n if rising else None) for p, n in zip(files, numbers, strict=True)
            }
        return places


def find_folder_project(session: Session, *, folder: Path) -> int | None:
    return session.scalar(select(Project.id).where(Project.source_folder == folder_key(folder)))


def folder_key(folder: Path) -> str:
    return readable(str(folder.resolve()))


def folder_name(folder: Path) -> str:
    return Path(folder_key(folder)).name[:200] or "Frames"


def _last_number(path: Path) -> int | None:
    """None also for one too large to count frames, such as a time."""
    numbers = re.findall("[0-9]+", path.stem)
    return int(numbers[-1]) if numbers and int(numbers[-1]) < 10**8 else None
