"""A folder on the server's own disk as a project. Only the operator's command line gets here."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.errors import InputError
from fuselabel.folder_frames import Place, places
from fuselabel.formats import video
from fuselabel.formats.dataset import LabelledObject, UnreadableFrame
from fuselabel.formats.files import readable
from fuselabel.formats.folders import find_files
from fuselabel.formats.images import SUFFIXES as PHOTO_SUFFIXES
from fuselabel.formats.lidar_folders import recognise
from fuselabel.server.context import Server
from fuselabel.server.frames.batches import growing_batches, paced_batches
from fuselabel.server.frames.files import scan_frame
from fuselabel.server.frames.folder_photos import FolderPhotos
from fuselabel.server.frames.ingest import add_frames
from fuselabel.server.frames.schemas import FrameError, PushedFrame, PushResult
from fuselabel.server.imports.labels import import_labels
from fuselabel.server.media.folder_files import FolderFiles
from fuselabel.server.media.models import Kind
from fuselabel.server.projects.models import Project

STILL_IN_PLACE = "Files that were indexed earlier stay in place, so keep them; --copy copies them."

Read = tuple[PushedFrame | FrameError, Sequence[LabelledObject] | None]


@dataclass(frozen=True)
class FolderOptions:
    video_rate: float = video.DEFAULT_RATE
    folders_are_scenes: bool = False
    labels: bool = True
    sweeps: bool = True
    in_place: bool | None = None
    """None copies new files, and leaves in place those that were indexed earlier."""


@dataclass
class FolderReport:
    frames: PushResult = field(default_factory=PushResult)
    labelled: int = 0
    notes: list[str] = field(default_factory=list)


class Folder:
    def __init__(self, path: Path, options: FolderOptions) -> None:
        self.path, self.options = path.resolve(), options
        self.lidar = recognise(self.path)
        self.files = [] if self.lidar else find_files(self.path, PHOTO_SUFFIXES | video.SUFFIXES)
        if not (self.lidar or self.files):
            raise InputError(f"There are no photos, videos or scans in {path} or below it.")
        self.kind: Kind = "lidar" if self.lidar else "image"
        self.unread = self.lidar.frame_count if self.lidar else len(self.files)

    def add_to(
        self, server: Server, *, project_id: int, stopping: threading.Event
    ) -> Iterator[FolderReport]:
        """Add the frames to the project, named by their paths below the folder."""
        files = FolderFiles(server.database, server.media, in_place=self.options.in_place)
        add = self._add_scans if self.lidar else self._add_photos
        yield from takewhile(lambda _: not stopping.is_set(), add(server, project_id, files))
        if files.left_some_in_place and self.options.in_place is None:
            yield FolderReport(notes=[STILL_IN_PLACE])

    def _add_photos(
        self, server: Server, project_id: int, files: FolderFiles
    ) -> Iterator[FolderReport]:
        photos = FolderPhotos(server, files, project_id=project_id, root=self.path)
        photos.look_for_vanished(self.files)
        placed: Mapping[Path, Place] = {}
        if self.options.folders_are_scenes:
            placed = places(self.path, [path for path in self.files if not _is_video(path)])
        for are_videos, paths in groupby(self.files, _is_video):
            if are_videos:
                for path in paths:
                    yield from map(FolderReport, photos.add_video(path, self.options.video_rate))
                    self.unread -= 1
            else:
                for batch in paced_batches(paths):
                    added = photos.add_photos(batch, placed)
                    self.unread -= len(batch)
                    yield FolderReport(added)
        yield FolderReport(notes=list(photos.notes()))

    def _add_scans(
        self, server: Server, project_id: int, files: FolderFiles
    ) -> Iterator[FolderReport]:
        assert self.lidar
        for batch in growing_batches(self._read_scans(files)):
            with server.database.write() as session:
                added = add_frames(session, project_id=project_id, frames=[f for f, _ in batch])
            report, failed = FolderReport(added), {error.name for error in added.errors}
            labels = {f.name: own for f, own in batch if own is not None and f.name not in failed}
            if self.options.labels and labels:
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
        yield FolderReport(notes=list(self.lidar.notes))

    def _read_scans(self, files: FolderFiles) -> Iterator[Read]:
        assert self.lidar
        placed: Mapping[Path, Place] = {}
        if self.options.folders_are_scenes:
            scans = [f.scan for f in self.lidar.frames() if not isinstance(f, UnreadableFrame)]
            placed = places(self.path, scans)
        for frame in self.lidar.frames():
            self.unread -= 1
            if isinstance(frame, UnreadableFrame):
                yield FrameError(readable(frame.name), frame.message), None
                continue
            pushed = scan_frame(files, found=frame, sweeps=self.options.sweeps)
            if isinstance(pushed, PushedFrame) and not pushed.scene and frame.scan in placed:
                pushed.scene, pushed.index = placed[frame.scan]
            yield pushed, frame.objects


def find_folder_project(session: Session, *, folder: Path) -> int | None:
    return session.scalar(select(Project.id).where(Project.source_folder == folder_key(folder)))


def folder_key(folder: Path) -> str:
    return readable(str(folder.resolve()))


def _is_video(path: Path) -> bool:
    return path.suffix.lower() in video.SUFFIXES
