"""The frames that label files may speak of: the project's, and the photos that came with them."""

import hashlib
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from sqlalchemy import bindparam, null, or_, select
from sqlalchemy.orm import Session

from fuselabel.errors import InputError
from fuselabel.folder_frames import Place, places_by_name
from fuselabel.formats.dataset import Kind, LabelledFrame
from fuselabel.formats.files import stem_of
from fuselabel.formats.matching import FrameEntry, FrameFinder
from fuselabel.formats.photos import photo_size
from fuselabel.server.batching import batches
from fuselabel.server.database.connection import Database
from fuselabel.server.database.preparing import prepared
from fuselabel.server.database.statements import run
from fuselabel.server.exports.frames import IMAGE_ID, as_labelled, frame_columns
from fuselabel.server.frames.files import named_frame
from fuselabel.server.frames.ingest import add_frames
from fuselabel.server.frames.models import Frame
from fuselabel.server.frames.schemas import FrameError
from fuselabel.server.imports.schemas import ImportOptions
from fuselabel.server.media.folder_files import read_file
from fuselabel.server.media.originals import media_id_of
from fuselabel.server.media.service import keep_file, record_media
from fuselabel.server.media.store import MediaStore

PHOTOS_PER_TRANSACTION = 100
PHOTOS_AT_ONCE = 4
NAME_IS_TAKEN = (
    "a frame of this name has another photo. Give a prefix to add this one beside it, "
    "or leave out the photos to label that frame"
)


class Offer:
    def __init__(self, project_id: int, options: ImportOptions, without: Collection[str]) -> None:
        self.without = without
        self.project_id, self.options, self.prefix = project_id, options, options.prefix or ""
        self.new: dict[str, Path] = {}
        """Photos that the project lacks, by their names without the prefix."""
        self.refused: dict[str, FrameError] = {}
        """Photos that are damaged or whose names are taken, by their frames' names."""
        self._stand_ins: list[LabelledFrame] = []
        self._places: dict[str, Place] = {}
        self._labelled_folders: set[str] = set()
        self._sequences: dict[str, str | None] = {}

    def finder(
        self, session: Session, kind: Kind, photos: Mapping[str, Path], only: Collection[str] | None
    ) -> FrameFinder:
        """A photo hides the project's frames of the same stem, which the files cannot mean."""
        own = self._entries(session, kind, only)
        one = prepared(select(*frame_columns(kind)).where(Frame.id == bindparam("frame_id")))

        def load(frame_id: int) -> LabelledFrame:
            if frame_id < 0:
                return self._stand_ins[-frame_id - 1]
            return as_labelled(run(session, one, frame_id=frame_id).one())

        entries, namesakes = [], _namesakes(photos, own) if photos else {}
        for name, path in photos.items():
            stored = [(entry, load(entry.id).media) for entry in namesakes[name]]
            entries.append(self._entry_of(name, path, stored))
        hidden = set(map(stem_of, photos))
        entries += [entry for entry in own if not hidden or stem_of(entry.name) not in hidden]
        if not entries:
            chosen = self.prefix + (self.options.within or "")
            raise InputError(
                f"No frame is in the scene {chosen!r} or has a name that begins so."
                if chosen
                else "The project has no frames yet. Add its scans or photos first, or import an "
                "archive that holds the photos too."
            )
        return FrameFinder(entries, load, chosen=bool(self.options.within))

    def note_use(self, frame: LabelledFrame) -> None:
        """Tracks need a scene, so a folder that has them becomes one."""
        name = frame.name.removeprefix(self.prefix)
        self._labelled_folders.add(folder := _folder_of(name))
        if name in self.new:
            if frame.scene is not None:
                self._places[name] = frame.scene, frame.index
                self._sequences[folder] = frame.scene
            elif any(entry.track is not None for entry in frame.objects):
                self._sequences.setdefault(folder, None)

    def wanted(self, top: str) -> dict[str, Place]:
        """Folders with no labels hold masks and previews; elsewhere unlabelled photos are work."""
        names = [name for name in self.new if _folder_of(name) in self._labelled_folders]
        wanted = {}
        for name, (scene, index) in places_by_name(names, top=top).items():
            folder = _folder_of(name)
            if name in self._places:
                scene, index = self._places[name]
            elif self.options.scenes or folder in self._sequences:
                scene = self._sequences.get(folder) or scene
            else:
                scene, index = None, None
            wanted[name] = scene and f"{self.prefix}{scene}", index
        return {name: wanted[name] for name in names}

    def make_frames(
        self, database: Database, store: MediaStore, wanted: Mapping[str, Place]
    ) -> tuple[int, list[FrameError]]:
        def keep(name: str) -> dict[str, Any] | InputError:
            try:
                content = read_file(self.new[name])
                return keep_file(store, name=name, content=content, media_id=media_id_of(content))
            except InputError as error:
                return error

        created, errors = 0, []
        with ThreadPoolExecutor(PHOTOS_AT_ONCE) as pool:
            for names in batches(list(wanted), PHOTOS_PER_TRANSACTION):
                rows = dict(zip(names, pool.map(keep, names), strict=True))
                frames = [
                    named_frame(
                        name=self.prefix + name,
                        media=row if isinstance(row, InputError) else row["id"],
                        scene=wanted[name][0],
                        index=wanted[name][1],
                    )
                    for name, row in rows.items()
                ]
                with database.write() as session:
                    record_media(session, [r for r in rows.values() if isinstance(r, dict)])
                    result = add_frames(session, project_id=self.project_id, frames=frames)
                created += result.created
                errors += result.errors
        return created, errors

    def _entries(
        self, session: Session, kind: Kind, only: Collection[str] | None
    ) -> list[FrameEntry]:
        token = Frame.extra["nuscenes"]["sample_token"].as_string()
        more = (token, null()) if kind == "lidar" else (null(), IMAGE_ID)
        query = select(Frame.id, Frame.name, Frame.scene, Frame.scene_index, *more)
        query = query.where(Frame.project_id == self.project_id).order_by(Frame.id)
        if only is not None:
            query = query.where(Frame.name.in_(only))
        if self.prefix:
            query = query.where(Frame.name.startswith(self.prefix, autoescape=True))
        if within := self.options.within:
            begins = Frame.name.startswith(self.prefix + within, autoescape=True)
            query = query.where(or_(Frame.scene == self.prefix + within, begins))
        cut = len(self.prefix)
        return [
            FrameEntry(i, name[cut:], scene and scene.removeprefix(self.prefix), *rest)
            for i, name, scene, *rest in session.connection().execute(query)
            # SQLite's LIKE ignores case.
            if name.startswith(self.prefix)
            and name not in self.without
            and scene not in self.without
        ]

    def _entry_of(self, name: str, path: Path, stored: list[tuple[FrameEntry, str]]) -> FrameEntry:
        """The project may have this very photo, also with more or fewer folders in its name."""
        full_name = self.prefix + name
        size: tuple[int | None, int | None] = None, None
        try:
            if stored:
                with path.open("rb") as file:
                    digest = hashlib.file_digest(file, "sha256").hexdigest()
                if same := [entry for entry, media in stored if media == digest]:
                    return min(same, key=lambda entry: entry.name != name)._replace(name=name)
            if any(entry.name == name for entry, _ in stored):
                raise InputError(NAME_IS_TAKEN)
            size = photo_size(path)
            self.new[name] = path
        except (InputError, OSError) as error:
            self.refused[full_name] = FrameError(full_name, str(error))
        frame_id = -len(self._stand_ins) - 1
        self._stand_ins.append(LabelledFrame(frame_id, full_name, *size, ()))
        return FrameEntry(frame_id, name)


def _folder_of(name: str) -> str:
    return name.rpartition("/")[0]


def _namesakes(names: Collection[str], entries: list[FrameEntry]) -> dict[str, list[FrameEntry]]:
    """For each name, the frames that differ from it only by folders in front."""
    by_name = {entry.name: entry for entry in entries}
    found = {name: [by_name[end] for end in _ends(name) if end in by_name] for name in names}
    for entry in entries:
        for end in _ends(entry.name)[1:]:
            if end in found:
                found[end].append(entry)
    return found


def _ends(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
