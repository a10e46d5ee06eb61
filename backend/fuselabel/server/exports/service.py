from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field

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
from fuselabel.server.exports.frames import FRAMES_PER_READ, ChosenFrames
from fuselabel.server.exports.schemas import ExportOptions, ExportReport
from fuselabel.server.exports.selection import chosen_classes, chosen_frames
from fuselabel.server.frames.models import Frame
from fuselabel.server.imports.categories import category_ids
from fuselabel.server.media.reading import photo_extension, read_original, read_upright
from fuselabel.server.media.scans import load_points
from fuselabel.server.projects.setup import load_setup

NOTES_FILE = "export-notes.txt"


def writers_for(kind: Kind) -> dict[str, Writer]:
    """The first is the default."""
    return {name: writer for name, writer in WRITERS.items() if kind in writer.kinds}


@dataclass
class Export:
    """A project's submitted frames as they are at one moment, while people go on working."""

    database: Database
    project_id: int
    writer: Writer
    options: ExportOptions
    stem: str
    report: ExportReport = field(
        default_factory=lambda: ExportReport(frames=0, splits={}, notes=[])
    )
    """Complete once the last chunk has been taken."""

    @property
    def is_archive(self) -> bool:
        options = self.options
        return not self.writer.gives_one_file(
            media=options.media, splits=self._is_split, provenance=options.provenance
        )

    @property
    def file_name(self) -> str:
        return self.stem + (".zip" if self.is_archive else self.writer.suffix)

    @property
    def _is_split(self) -> bool:
        """One part alone is written as any other export."""
        return bool(self.options.splits) and not self.options.subset

    def chunks(self) -> Generator[bytes]:
        with self.database.snapshot() as session, closing(self._files(session)) as files:
            if self.is_archive:
                yield from stream_zip(files)
            else:
                _, content = next(files)
                yield from [content] if isinstance(content, bytes) else content
                # The report is made after the last file.
                for _ in files:
                    pass

    def rehearse(self, *, with_notes: bool) -> ExportReport:
        """The report, without the file."""
        with self.database.snapshot() as session:
            if not with_notes:
                self._choose(session)
                return self.report
            for _, content in self._files(session, with_media=False):
                for _ in () if isinstance(content, bytes) else content:
                    pass
        return self.report

    def _choose(self, session: Session) -> ChosenFrames:
        setup = load_setup(session, project_id=self.project_id)
        chosen = ChosenFrames(
            session, setup, self.options, with_detections=self.writer.needs_detections
        )
        self.report = ExportReport(frames=len(chosen), splits=chosen.splits, notes=[])
        return chosen

    def _files(self, session: Session, *, with_media: bool = True) -> Generator[File]:
        chosen, notes = self._choose(session), Notes()
        setup = chosen.setup
        names = select(Frame.name).where(Frame.project_id == self.project_id)
        chosen.remark(notes)
        yield from self.writer.files(
            Writing(
                name=setup.project.name,
                kind=setup.project.kind,
                classes=setup.class_names,
                scenes=chosen.scenes(),
                frame_names=lambda: session.scalars(
                    names.execution_options(yield_per=FRAMES_PER_READ)
                ),
                media=StoredMedia(session),
                with_media=with_media and self.options.media,
                notes=notes,
                splits=self.options.splits if self._is_split else (),
                with_provenance=self.options.provenance,
                class_ids=category_ids(session, setup=setup),
                has_imported_ids=chosen.has_imported_ids,
                detectors=[detector.name for detector in setup.active_detectors],
            )
        )
        self.report.notes = list(notes)
        if notes:
            yield NOTES_FILE, "".join(f"{note}\n" for note in notes).encode()


def plan_export(
    database: Database, *, project_id: int, options: ExportOptions | None = None
) -> Export:
    """Refuses what is wrong now, as a download that has begun can only break off."""
    options = options or ExportOptions()
    with database.read() as session:
        setup = load_setup(session, project_id=project_id)
        chosen_frames(session, setup=setup, options=options)
        chosen_classes(setup, options)
    writers = writers_for(setup.project.kind)
    format_name = options.format or next(iter(writers))
    if format_name not in writers:
        raise InputError(
            f"format: this {setup.project.kind} project can be exported as {', '.join(writers)}"
        )
    stem = ".".join(filter(None, (setup.project.name, options.subset, format_name)))
    return Export(database, project_id, writers[format_name], options, stem)


@dataclass(frozen=True)
class StoredPhoto:
    session: Session
    media_id: str

    def read_bytes(self) -> bytes:
        return read_upright(self.session, self.media_id)


class StoredMedia:
    def __init__(self, session: Session) -> None:
        self.session = session

    def original(self, media_id: str) -> bytes:
        return read_original(self.session, media_id)

    def upright_photo(self, media_id: str) -> tuple[str, StoredPhoto]:
        return photo_extension(self.session, media_id), StoredPhoto(self.session, media_id)

    def count_points(self, media_id: str, boxes: Floats) -> list[int]:
        """The ground's points too, as in nuScenes; -1 where the scan is only a stand-in."""
        xyz = load_points(self.session, media_id).xyz
        counts = count_points(xyz, np.full(len(xyz), np.inf), boxes)
        return [int(count) for count in np.nan_to_num(counts, nan=-1)]
