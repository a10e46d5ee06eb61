"""Imported labels become submitted revisions. People's work is replaced only when they ask."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import ValidationError
from sqlalchemy import exists, select, update
from sqlalchemy.orm import Session

from fuselabel.errors import InputError, describe
from fuselabel.formats.dataset import LabelledObject, Notes
from fuselabel.formats.vocabulary import Classes
from fuselabel.server.batching import batches
from fuselabel.server.database.connection import Database
from fuselabel.server.database.dialects import replace_rows
from fuselabel.server.exports.frames import as_labelled, frame_columns
from fuselabel.server.fields import MAX_BIG_ID
from fuselabel.server.frames.models import Frame
from fuselabel.server.frames.schemas import FrameError
from fuselabel.server.imports.models import ImportedFrame
from fuselabel.server.imports.revisions import lock_undrafted, submit_imported
from fuselabel.server.imports.schemas import ImportOptions, ImportReport
from fuselabel.server.imports.teaching import lie_within, view_of
from fuselabel.server.imports.tracks import TRACK_SHIFT, foreign_tracks, imported_id
from fuselabel.server.imports.vocabulary import Usage, as_name, class_ids_of, declare
from fuselabel.server.labelling.models import Draft, EditedObject, Revision, StoredObject
from fuselabel.server.labelling.objects import check_objects
from fuselabel.server.labelling.revisions import IS_LATEST
from fuselabel.server.labelling.schemas import Save
from fuselabel.server.learning.lessons import relearn
from fuselabel.server.projects.setup import Setup, load_setup, lock_project
from fuselabel.server.scenes.tracks import check_once_each

FRAMES_PER_TRANSACTION = 50
SAME_WITHIN = 1e-3
HAS_DRAFT = exists().where(Draft.frame_id == Frame.id)
IS_AS_IMPORTED = (ImportedFrame.frame_id == Frame.id) & (ImportedFrame.revision == Frame.revision)


class Target(NamedTuple):
    id: int
    name: str
    revision: int


def import_labels(
    database: Database,
    *,
    project_id: int,
    user_id: int,
    classes: Classes | Sequence[str],
    frames: Mapping[str, Sequence[LabelledObject]],
    options: ImportOptions | None = None,
    image_ids: Mapping[str, int] | None = None,
) -> ImportReport:
    """`frames` is by frame name. Safe to repeat, also after it was cut short."""
    classes = classes if isinstance(classes, Classes) else Classes(classes)
    options = options or ImportOptions()
    work = LabelImport(project_id, user_id, classes, frames, options, image_ids or {})
    with database.snapshot() as session:
        work.choose(session)
    if work.by_scene:
        with database.write() as session:
            work.class_ids = declare(
                session, project_id=project_id, classes=classes, usage=work.usage, notes=work.notes
            )
            setup = load_setup(session, project_id=project_id)
            if options.dry_run:
                session.rollback()
    for scene, targets in work.by_scene.items():
        with database.snapshot() as session:
            taken = foreign_tracks(
                session,
                project_id=project_id,
                scene=scene,
                incoming=lambda frame_id: frames.get(work.names.get(frame_id, ""), ()),
                replaced={target.id for target in targets},
            )
        for batch in batches(targets, FRAMES_PER_TRANSACTION):
            # Outside the transaction, so that others get the lock between two of them.
            checked = work.check(setup, batch, taken)
            if checked and not options.dry_run:
                with database.write() as session:
                    checked = work.write(session, checked)
            work.report.imported += len(checked)
            work.report.objects += sum(map(len, checked.values()))
    for frame_ids in batches([] if options.dry_run else work.to_reteach, FRAMES_PER_TRANSACTION):
        with database.write() as session:
            work.reteach(session, frame_ids)
    work.report.notes = list(work.notes)
    return work.report


@dataclass
class LabelImport:
    project_id: int
    user_id: int
    classes: Classes
    frames: Mapping[str, Sequence[LabelledObject]]
    options: ImportOptions
    image_ids: Mapping[str, int]
    class_ids: Sequence[int | None] = ()
    by_scene: dict[str | None, list[Target]] = field(default_factory=lambda: defaultdict(list))
    """The frames to write."""
    to_reteach: list[int] = field(default_factory=list)
    names: dict[int, str] = field(default_factory=dict)
    views: dict[int, list[float]] | None = None
    """By frame id, for scans, as long as no label has been found outside its frame's view."""
    usage: Usage = field(default_factory=Usage)
    report: ImportReport = field(default_factory=ImportReport)
    notes: Notes = field(default_factory=Notes)

    def choose(self, session: Session) -> None:
        """Frames that are not to be written go into the report."""
        setup = load_setup(session, project_id=self.project_id)
        self.class_ids = class_ids_of(setup, self.classes.names)
        self.views = {} if setup.project.kind == "lidar" else None
        state = (Frame.revision, HAS_DRAFT, ImportedFrame.teaches, Revision.objects)
        query = (
            select(*frame_columns(setup.project.kind), *state)
            .outerjoin(Revision, IS_LATEST)
            .outerjoin(ImportedFrame, IS_AS_IMPORTED)
            .where(Frame.project_id == self.project_id)
        )
        for names in batches(list(self.frames)):
            rows = {row.name: row for row in session.execute(query.where(Frame.name.in_(names)))}
            for name in names:
                if name in rows:
                    self._judge(rows[name], self.frames[name])
                elif self.options.dry_run:
                    # The real run will have made this frame from its photo.
                    self.by_scene[None].append(Target(0, name, 0))
                    self.usage.add(self.frames[name])
        if self.views and self.by_scene and self.options.teach:
            self.notes.add(
                "No label lies outside the forward view, so fusion learns nothing from the rest "
                "of these scans"
            )
        self.notes.add(
            f"Labels that were here already {'now' if self.options.teach else 'no longer'} teach",
            "frame",
            len(self.to_reteach),
        )

    def _judge(self, row: Sequence[Any], objects: Sequence[LabelledObject]) -> None:
        frame, (revision, has_draft, teaches, latest) = as_labelled(row), row[-4:]
        self.names[frame.id] = frame.name
        if self.views is not None:
            self.views[frame.id] = view_of(frame)
            if not lie_within(self.views[frame.id], [entry.box for entry in objects]):
                self.views = None
        pairs = self._paired(objects, latest) if revision else None
        brings_tracks = any(
            track is not None and not old["ignore"] and old.get("track") is None
            for track, old in pairs or ()
        )
        if pairs is not None and not (brings_tracks and self.options.overwrite):
            self.report.unchanged += 1
            self.notes.add(
                "Boxes that were here get no track ids without overwrite", "frame", brings_tracks
            )
            if teaches not in (None, self.options.teach):
                self.to_reteach.append(frame.id)
        elif has_draft:
            self.report.kept.append(FrameError(frame.name, "someone has a draft of it"))
        elif revision and not self.options.overwrite:
            self.report.kept.append(FrameError(frame.name, "it was submitted with other labels"))
        else:
            self.by_scene[frame.scene].append(Target(frame.id, frame.name, revision))
            self.usage.add(objects)

    def check(
        self, setup: Setup, targets: Sequence[Target], taken: Collection[int]
    ) -> dict[Target, list[EditedObject]]:
        checked = {}
        for target in targets:
            try:
                body = {"base_revision": target.revision, "objects": self._objects(target, taken)}
                objects = check_objects(setup, Save.model_validate(body).objects)
                check_once_each(objects)
                checked[target] = objects
            except (InputError, ValidationError) as error:
                cause = describe(error.errors()) if isinstance(error, ValidationError) else error
                self.report.errors.append(FrameError(target.name, str(cause)))
        return checked

    def write(
        self, session: Session, checked: Mapping[Target, list[EditedObject]]
    ) -> dict[Target, list[EditedObject]]:
        """Gives those that were written."""
        if self.image_ids:
            # Two imports at once must not both take an id.
            lock_project(session, project_id=self.project_id)
        frames, scene = lock_undrafted(session, frame_ids=[target.id for target in checked])
        written = {}
        for target, objects in checked.items():
            if target.id in frames and frames[target.id].revision == target.revision:
                written[target] = objects
            else:
                self.report.kept.append(FrameError(target.name, "someone has just worked on it"))
        if written:
            self._remember(session, list(written))
            submit_imported(
                session,
                setup=load_setup(session, project_id=self.project_id),
                scene=scene,
                user_id=self.user_id,
                objects={frames[target.id]: objects for target, objects in written.items()},
            )
        return written

    def reteach(self, session: Session, frame_ids: Sequence[int]) -> None:
        query = select(Frame).where(Frame.id.in_(frame_ids)).order_by(Frame.id)
        frames = session.scalars(query.with_for_update(key_share=True)).all()
        marks = update(ImportedFrame).where(ImportedFrame.frame_id.in_(frame_ids))
        session.execute(marks.values(teaches=self.options.teach))
        relearn(session, setup=load_setup(session, project_id=self.project_id), frames=frames)

    def _remember(self, session: Session, targets: Sequence[Target]) -> None:
        """A frame keeps the first image id that it got, and no two frames share one."""
        wanted = {t.id: self.image_ids[t.name] for t in targets if t.name in self.image_ids}
        wanted = {i: number for i, number in wanted.items() if abs(number) < MAX_BIG_ID // 2}
        query = select(ImportedFrame.frame_id, ImportedFrame.image_id).where(
            ImportedFrame.frame_id.in_([target.id for target in targets])
            | (ImportedFrame.project_id == self.project_id)
            & ImportedFrame.image_id.in_(wanted.values())
        )
        numbers = {i: number for i, number in session.execute(query) if number is not None}
        for frame_id, number in wanted.items():
            if frame_id not in numbers and number not in numbers.values():
                numbers[frame_id] = number
            elif numbers.get(frame_id) != number:
                self.notes.add("Image ids that clash with an earlier import's are not kept", "id")
        rows = [
            {
                "frame_id": target.id,
                "project_id": self.project_id,
                "image_id": numbers.get(target.id),
                "revision": target.revision + 1,
                "teaches": self.options.teach,
                "view": self.views[target.id] if self.views else None,
            }
            for target in targets
        ]
        replace_rows(session, ImportedFrame, rows)

    def _objects(self, target: Target, taken: Collection[int]) -> list[dict[str, Any]]:
        objects = []
        for position, (entry, track) in enumerate(_with_tracks(self.frames[target.name])):
            if entry.label is not None and self.class_ids[entry.label] is None:
                name = self.classes.names[entry.label][:200]
                raise InputError(f"{name!r} cannot be a class's name")
            if track != entry.track:
                self.notes.add("Where a track is twice on a frame, the second has none", "object")
            elif track in taken:
                self.notes.add(f"Tracks whose numbers the scene had are raised by {TRACK_SHIFT:,}")
            while track is not None and track in taken:
                track += TRACK_SHIFT
            objects.append(
                {
                    "id": imported_id(target.id, f"#{position}" if track is None else track),
                    "class_id": None if entry.label is None else self.class_ids[entry.label],
                    "ignore": entry.label is None,
                    "box": entry.box,
                    "attributes": entry.attributes,
                    "track": track,
                }
            )
        return objects

    def _paired(
        self, found: Sequence[LabelledObject], stored: Sequence[StoredObject]
    ) -> list[tuple[int | None, StoredObject]] | None:
        """Each found object's track with its stored twin, or None if the labels differ.

        Order does not count: a format of tracks does not keep it.
        """
        if len(found) != len(stored):
            return None
        # Sorted alike, a twin is among the first that are left.
        left, pairs = sorted(stored, key=lambda old: old["box"][0]), []
        for entry, track in sorted(_with_tracks(found), key=lambda pair: pair[0].box[0]):
            twins = (n for n, old in enumerate(left) if self._is_same(entry, track, old))
            if (position := next(twins, None)) is None:
                return None
            pairs.append((track, left.pop(position)))
        return pairs

    def _is_same(self, entry: LabelledObject, track: int | None, old: StoredObject) -> bool:
        return (
            (entry.label is None) == old["ignore"]
            and (entry.label is None or self.class_ids[entry.label] == old["class_id"])
            and _same_track(track, old.get("track"))
            and _same_attributes(entry.attributes, old["attributes"])
            and _same_box(entry.box, old["box"])
        )


def _with_tracks(objects: Sequence[LabelledObject]) -> Iterator[tuple[LabelledObject, int | None]]:
    seen = set()
    for entry in objects:
        yield entry, None if entry.track in seen else entry.track
        seen.add(entry.track)


def _same_track(found: int | None, stored: int | None) -> bool:
    """Some formats must give every object a track, and others can give none."""
    return found is None or stored is None or (stored - found) % TRACK_SHIFT == 0


def _same_attributes(found: Mapping[str, Any], stored: Mapping[str, Any]) -> bool:
    return found == stored or {as_name(name): value for name, value in found.items()} == stored


def _same_box(found: Sequence[float], stored: Sequence[float]) -> bool:
    differences = [new - old for new, old in zip(found, stored, strict=True)]
    if len(differences) == 7 and math.isfinite(differences[6]):
        differences[6] = math.remainder(differences[6], math.tau)
    return all(abs(difference) < SAME_WITHIN for difference in differences)
