"""A folder's photos and videos as frames, with no work done twice."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, func, select, update
from sqlalchemy.orm import Session

from fuselabel.folder_frames import Place
from fuselabel.formats.files import name_below
from fuselabel.server.batching import batches
from fuselabel.server.context import Server
from fuselabel.server.database.dialects import replace_rows
from fuselabel.server.frames.files import named_frame
from fuselabel.server.frames.ingest import add_frames
from fuselabel.server.frames.models import Frame
from fuselabel.server.frames.schemas import FrameError, PushedFrame, PushResult
from fuselabel.server.frames.videos import add_stills
from fuselabel.server.media import folder_files
from fuselabel.server.media.models import FolderFile
from fuselabel.server.projects.setup import lock_project

OTHER_PICTURE = (
    "the frame of this name has another picture, and keeps it with its labels. "
    "Rename this file to add it"
)
NAMES_SHOWN = 3


class FolderPhotos:
    def __init__(
        self, server: Server, files: folder_files.FolderFiles, *, project_id: int, root: Path
    ) -> None:
        self.server, self.files, self.project_id, self.root = server, files, project_id, root
        self._former_names: dict[str, list[str]] = {}
        self._moved = 0

    def look_for_vanished(self, present: Sequence[Path]) -> None:
        """Note the indexed files that are no longer where they were: they may have moved."""
        with self.server.database.read() as session:
            gone = folder_files.vanished(session, folder=self.root, present=present)
        self._former_names = {
            media: [name_below(self.root, path) for path in paths] for media, paths in gone.items()
        }

    def add_photos(self, paths: Sequence[Path], places: Mapping[Path, Place]) -> PushResult:
        names = [name_below(self.root, path) for path in paths]
        media_ids = self.files.media_ids(paths)
        with self.server.database.read() as session:
            existing = {row.name: row for row in self._frames_named(session, names)}
        result = PushResult()
        frames: list[PushedFrame | FrameError] = []
        for path, name, media in zip(paths, names, media_ids, strict=True):
            scene, index = places.get(path, (None, None))
            frame = existing.get(name)
            if frame and frame.media_id == media and (frame.scene or not scene):
                result.unchanged += 1
            elif frame and isinstance(media, str) and frame.media_id != media:
                frames.append(FrameError(name, OTHER_PICTURE))
            else:
                frames.append(named_frame(name=name, media=media, scene=scene, index=index))
        if frames:
            with self.server.database.write() as session:
                new = [f for f in frames if f.name in existing or not self._follow_move(session, f)]
                result.unchanged += len(frames) - len(new)
                result.add(add_frames(session, project_id=self.project_id, frames=new))
        return result

    def add_video(self, path: Path, rate: float) -> Iterator[PushResult]:
        """Its stills are always copied. One that is all there is not decoded again."""
        name, stamp = name_below(self.root, path), ""
        key = folder_files.key_of(path, f"{rate} a second in project {self.project_id}")
        with suppress(OSError):
            stamp = folder_files.stamp_of(path)
        with self.server.database.read() as session:
            done = session.scalar(select(FolderFile.key).filter_by(key=key, stamp=stamp))
            stills = select(func.count()).where(*self._in_project(Frame.scene == name))
            count = session.scalar(stills) if done else None
        if count:
            yield PushResult(unchanged=count)
            return
        last = None
        for batch, result in add_stills(
            self.server, project_id=self.project_id, path=path, name=name, rate=rate
        ):
            last = None if result.errors else batch[-1]
            yield result
        if isinstance(last, PushedFrame):
            with self.server.database.write() as session:
                row = folder_files.file_row(path, key, stamp, last.media, in_place=False)
                replace_rows(session, FolderFile, [row])

    def notes(self) -> Iterator[str]:
        """What became of indexed files, once the whole folder has been added."""
        if self._moved:
            yield f"Files that had moved: {self._moved}. Their frames have taken the new names."
        gone = [name for names in self._former_names.values() for name in names]
        with self.server.database.read() as session:
            lost = sorted(
                frame.name
                for names in batches(gone, 1000)
                for frame in self._frames_named(session, names)
                if not folder_files.is_held(session, frame.media_id)
            )
        if lost:
            shown = ", ".join(lost[:NAMES_SHOWN]) + (", ..." if lost[NAMES_SHOWN:] else "")
            yield f"Frames whose files are gone: {len(lost)} ({shown}). Their labels are kept."

    def _follow_move(self, session: Session, new: PushedFrame | FrameError) -> bool:
        """Rename the frame whose indexed file has turned up under a new name, if there is one."""
        while isinstance(new, PushedFrame) and (names := self._former_names.get(new.media)):
            lock_project(session, project_id=self.project_id)
            same = self._in_project(Frame.name == names.pop(), Frame.media_id == new.media)
            if session.scalar(update(Frame).where(*same).values(name=new.name).returning(Frame.id)):
                self._moved += 1
                return True
        return False

    def _frames_named(self, session: Session, names: Sequence[str]) -> Sequence[Any]:
        named = self._in_project(Frame.name.in_(names))
        return session.execute(select(Frame.name, Frame.media_id, Frame.scene).where(*named)).all()

    def _in_project(self, *conditions: ColumnElement[bool]) -> list[ColumnElement[bool]]:
        return [Frame.project_id == self.project_id, *conditions]
