from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.errors import InputError
from fuselabel.formats.archives import stream_zip
from fuselabel.formats.catalogue import WRITERS, Writer
from fuselabel.formats.dataset import Kind, Notes
from fuselabel.formats.writing import File, Writing
from fuselabel.geometry import Floats
from fuselabel.points.cues import count_points
from fuselabel.server.database.connection import Database
from fuselabel.server.exports.frames import FRAMES_PER_READ, checked_scenes
from fuselabel.server.frames.models import Frame
from fuselabel.server.media.scans import load_points
from fuselabel.server.media.service import get_image
from fuselabel.server.media.store import store_of
from fuselabel.server.projects.setup import load_setup

NOTES_FILE = "export-notes.txt"


def writers_for(kind: Kind) -> dict[str, Writer]:
    """The first is the default."""
    return {name: writer for name, writer in WRITERS.items() if kind in writer.kinds}


@dataclass(frozen=True)
class Export:
    """A project's submitted frames as they are at one moment, while people go on working."""

    database: Database
    project_id: int
    writer: Writer
    with_media: bool
    stem: str
    notes: Notes = field(default_factory=Notes)
    """What was left out. Complete once the last chunk or file has been taken."""

    @property
    def is_archive(self) -> bool:
        return self.with_media or not self.writer.is_one_file

    @property
    def file_name(self) -> str:
        return f"{self.stem}.{'zip' if self.is_archive else 'json'}"

    def chunks(self) -> Generator[bytes]:
        with self.database.snapshot() as session, closing(self._files(session)) as files:
            if self.is_archive:
                yield from stream_zip(files)
            else:
                _, content = next(files)
                yield from [content] if isinstance(content, bytes) else content

    def _files(self, session: Session) -> Generator[File]:
        setup = load_setup(session, project_id=self.project_id)
        names = select(Frame.name).where(Frame.project_id == self.project_id)
        yield from self.writer.write(
            Writing(
                name=setup.project.name,
                kind=setup.project.kind,
                classes=setup.class_names,
                scenes=checked_scenes(session, project_id=setup.id, kind=setup.project.kind),
                frame_names=lambda: session.scalars(
                    names.execution_options(yield_per=FRAMES_PER_READ)
                ),
                media=StoredMedia(session),
                with_media=self.with_media,
                notes=self.notes,
            )
        )
        if self.notes:
            yield NOTES_FILE, "".join(f"{note}\n" for note in self.notes).encode()


def plan_export(
    database: Database, *, project_id: int, format_name: str | None, with_media: bool
) -> Export:
    with database.read() as session:
        project = load_setup(session, project_id=project_id).project
    writers = writers_for(project.kind)
    format_name = format_name or next(iter(writers))
    if format_name not in writers:
        raise InputError(
            f"format: this {project.kind} project can be exported as {', '.join(writers)}"
        )
    stem = f"{project.name}.{format_name}"
    return Export(database, project_id, writers[format_name], with_media, stem)


class StoredMedia:
    def __init__(self, session: Session) -> None:
        self.session, self.store = session, store_of(session)

    def original(self, media_id: str) -> bytes:
        return self.store.path(media_id, "original").read_bytes()

    def upright_photo(self, media_id: str) -> tuple[str, Path]:
        media = get_image(self.session, media_id=media_id)
        extension = (media.display_type or "").removeprefix("image/").replace("jpeg", "jpg")
        return extension, self.store.path(
            media_id, "display" if media.has_display_copy else "original"
        )

    def count_points(self, media_id: str, boxes: Floats) -> list[int]:
        """The ground's points too, as in nuScenes; -1 where the scan is only a stand-in."""
        xyz = load_points(self.session, media_id).xyz
        counts = count_points(xyz, np.full(len(xyz), np.inf), boxes)
        return [int(count) for count in np.nan_to_num(counts, nan=-1)]
