"""From someone's files to a project's frames. All are read before anything is written."""

import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import IO

from fuselabel.formats.dataset import LabelledFrame, LabelledObject, Notes
from fuselabel.formats.files import readable
from fuselabel.formats.photos import photo_names
from fuselabel.formats.reading import Reading
from fuselabel.formats.sources import once_each, open_source, recognise, unscored
from fuselabel.formats.vocabulary import Classes
from fuselabel.server.database.connection import Database
from fuselabel.server.frames.schemas import FrameError
from fuselabel.server.imports.categories import category_ids
from fuselabel.server.imports.detections import Found, are_sunk, import_detections
from fuselabel.server.imports.labels import import_labels
from fuselabel.server.imports.offer import Offer
from fuselabel.server.imports.schemas import ImportOptions, ImportReport
from fuselabel.server.imports.shelf import Shelf
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue
from fuselabel.server.media.store import store_of
from fuselabel.server.projects.setup import load_setup, lock_project


def import_path(
    database: Database,
    *,
    project_id: int,
    user_id: int,
    source: Path,
    options: ImportOptions,
    folder: Path,
    only: Collection[str] | None = None,
    without: Collection[str] = (),
) -> ImportReport:
    """`source` is a folder, an archive or a label file; only what is below `folder` is opened.

    `only` names the frames that the files may speak of, and `without` frames and scenes that
    they may not.
    """
    with database.read() as session:
        setup, store = load_setup(session, project_id=project_id), store_of(session)
        kind, class_ids = setup.project.kind, category_ids(session, setup=setup)
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as file:
        with_photos = options.photos and kind == "image"
        opened = open_source(source, Path(scratch), folder=folder, with_photos=with_photos)
        home = source if source.is_dir() else source.parent
        photos = photo_names(home if opened.folder == folder else opened.folder, opened.photos)
        offer, boxes = Offer(project_id, options, without), Boxes(file, options.detector)
        with database.snapshot() as session:
            finder = offer.finder(session, kind, photos, only)
            reading = Reading(
                opened.folder,
                opened.files,
                finder,
                kind,
                wants_scores=bool(options.detector),
                detector=options.detector,
                project_classes=setup.class_names,
                project_class_ids=class_ids,
            )
            reader, paths = recognise(readable(source.name), reading, options.format)
            for frame in once_each(reader.read(reading, paths)):
                offer.note_use(frame)
                boxes.add(frame, reading.classes, reading.notes)
            if kind == "lidar" and reader.is_results and options.detector in boxes.results:
                _, found = boxes.results[options.detector]
                boxes.lift = are_sunk(session, frames=found, notes=reading.notes)
        wanted = offer.wanted(top=readable(source.name).partition(".")[0] or "Frames")
        left_out = len(offer.new) - len(wanted)
        reading.notes.add("Photos in folders that have no labels are left out", "photo", left_out)
        created, failures = len(wanted), list(offer.refused.values())
        if not options.dry_run:
            created, errors = offer.make_frames(database, store, wanted)
            failures += errors
        for failure in failures:
            boxes.discard(failure.name)
        report = boxes.store(database, project_id, user_id, reading.classes, options)
    report.format, report.dry_run, report.created = reader.title, options.dry_run, created
    report.notes = [*reading.notes, *report.notes]
    report.errors = [*failures, *(FrameError(*error) for error in reading.errors), *report.errors]
    report.unmatched = [
        FrameError(name, "no frame matches it" if count == 1 else f"no match for {count:,} frames")
        for name, count in reading.unmatched.items()
    ]
    return report


class Boxes:
    """What the files hold: labels, detections, or as in a replay set both."""

    def __init__(self, file: IO[bytes], detector: str | None) -> None:
        self.file, self.detector, self.lift = file, detector, False
        self.labels = Shelf[Sequence[LabelledObject]](file)
        self.image_ids: dict[str, int] = {}
        self.results: dict[str, tuple[Classes, Shelf[Found]]] = {}

    def add(self, frame: LabelledFrame, classes: Classes, notes: Notes) -> None:
        if self.detector:
            shelf = self.results.setdefault(self.detector, (classes, Shelf(self.file)))[1]
            shelf[frame.name] = Found.of(frame.media, frame.objects, notes)
            return
        self.labels[frame.name] = unscored(frame).objects
        if frame.imported_id is not None:
            self.image_ids[frame.name] = frame.imported_id
        if frame.split:
            notes.add("The files' split is not kept; an export makes its own, by scene")
        for detector, found in (frame.detections or {}).items():
            own, shelf = self.results.setdefault(detector, (Classes(), Shelf(self.file)))
            objects = [LabelledObject(own.label(d.label), d.box, {}, score=d.score) for d in found]
            shelf[frame.name] = Found.of(frame.media, objects, notes)

    def discard(self, name: str) -> None:
        self.labels.discard(name)
        for _, shelf in self.results.values():
            shelf.discard(name)

    def store(
        self,
        database: Database,
        project_id: int,
        user_id: int,
        classes: Classes,
        options: ImportOptions,
    ) -> ImportReport:
        report = import_labels(
            database,
            project_id=project_id,
            user_id=user_id,
            classes=classes,
            frames=self.labels,
            options=options,
            image_ids=self.image_ids,
        )
        for name, (own, shelf) in self.results.items():
            found = import_detections(
                database,
                project_id=project_id,
                name=name,
                classes=own.names,
                frames=shelf,
                dry_run=options.dry_run,
                lift=self.lift,
            )
            if self.detector:
                report = found
            else:
                report.errors += found.errors
                report.notes += [f"{name}: boxes for {len(shelf):,} frames", *found.notes]
        if not options.dry_run and (report.imported or report.unchanged):
            # Now, and not at the next refit that is due, so that the first new frame profits.
            with database.write() as session:
                lock_project(session, project_id=project_id)
                enqueue(session, project_id=project_id, kind=JobKind.REFIT)
        return report
