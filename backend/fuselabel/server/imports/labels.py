"""Imported labels become submitted revisions. People's work is replaced only when they ask."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import ValidationError
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from fuselabel.errors import InputError, describe
from fuselabel.formats.dataset import LabelledObject, Notes
from fuselabel.server.batching import batches
from fuselabel.server.database.connection import Database
from fuselabel.server.frames.models import Frame
from fuselabel.server.frames.schemas import FrameError
from fuselabel.server.imports.revisions import lock_undrafted, submit_imported
from fuselabel.server.imports.schemas import ImportReport
from fuselabel.server.imports.tracks import TRACK_SHIFT, foreign_tracks, imported_id
from fuselabel.server.imports.vocabulary import as_name, class_ids_of, declare
from fuselabel.server.labelling.models import Draft, Revision, StoredObject
from fuselabel.server.labelling.objects import check_objects
from fuselabel.server.labelling.revisions import IS_LATEST
from fuselabel.server.labelling.schemas import Save
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.scenes.tracks import check_once_each

FRAMES_PER_TRANSACTION = 50
SAME_WITHIN = 1e-3
HAS_DRAFT = exists().where(Draft.frame_id == Frame.id)


class Target(NamedTuple):
    id: int
    name: str
    revision: int


def import_labels(
    database: Database,
    *,
    project_id: int,
    user_id: int,
    classes: Sequence[str],
    frames: Mapping[str, Sequence[LabelledObject]],
    overwrite: bool = False,
) -> ImportReport:
    """`frames` is by frame name. Safe to repeat, also after it was cut short."""
    work = LabelImport(project_id, user_id, classes, frames)
    with database.snapshot() as session:
        by_scene = work.choose(session, overwrite=overwrite)
    if by_scene:
        names = (target.name for targets in by_scene.values() for target in targets)
        objects = (entry for name in names for entry in frames[name])
        with database.write() as session:
            work.class_ids = declare(
                session, project_id=project_id, classes=classes, objects=objects, notes=work.notes
            )
    for scene, targets in by_scene.items():
        with database.snapshot() as session:
            taken = foreign_tracks(
                session,
                project_id=project_id,
                scene=scene,
                incoming=work.incoming,
                replaced={target.id for target in targets},
            )
        for batch in batches(targets, FRAMES_PER_TRANSACTION):
            with database.write() as session:
                work.write(session, batch, taken)
    work.report.notes = list(work.notes)
    return work.report


@dataclass
class LabelImport:
    project_id: int
    user_id: int
    classes: Sequence[str]
    frames: Mapping[str, Sequence[LabelledObject]]
    class_ids: Sequence[int | None] = ()
    incoming: dict[int, Sequence[LabelledObject]] = field(default_factory=dict)
    report: ImportReport = field(default_factory=ImportReport)
    notes: Notes = field(default_factory=Notes)

    def choose(self, session: Session, *, overwrite: bool) -> dict[str | None, list[Target]]:
        """The frames to write, by scene. The others go into the report."""
        self.class_ids = class_ids_of(load_setup(session, project_id=self.project_id), self.classes)
        by_scene, report = defaultdict(list), self.report
        for names in batches(list(self.frames)):
            query = (
                select(
                    Frame.id, Frame.name, Frame.revision, Frame.scene, HAS_DRAFT, Revision.objects
                )
                .outerjoin(Revision, IS_LATEST)
                .where(Frame.project_id == self.project_id, Frame.name.in_(names))
                .order_by(Frame.id)
            )
            for frame_id, name, revision, scene, has_draft, latest in session.execute(query):
                self.incoming[frame_id] = self.frames[name]
                if revision and self._are_same(self.frames[name], latest):
                    report.unchanged += 1
                elif has_draft:
                    report.kept.append(FrameError(name, "someone has a draft of it"))
                elif revision and not overwrite:
                    report.kept.append(FrameError(name, "it was submitted with other labels"))
                else:
                    by_scene[scene].append(Target(frame_id, name, revision))
        return by_scene

    def write(self, session: Session, targets: Sequence[Target], taken: Collection[int]) -> None:
        frames, scene = lock_undrafted(session, frame_ids=[target.id for target in targets])
        setup, objects = load_setup(session, project_id=self.project_id), {}
        for target in targets:
            if target.id not in frames or frames[target.id].revision != target.revision:
                self.report.kept.append(FrameError(target.name, "someone has just worked on it"))
                continue
            try:
                body = {"base_revision": target.revision, "objects": self._objects(target, taken)}
                checked = check_objects(setup, Save.model_validate(body).objects)
                check_once_each(checked)
                objects[frames[target.id]] = checked
            except (InputError, ValidationError) as error:
                cause = describe(error.errors()) if isinstance(error, ValidationError) else error
                self.report.errors.append(FrameError(target.name, str(cause)))
        if objects:
            submit_imported(
                session, setup=setup, scene=scene, user_id=self.user_id, objects=objects
            )
        self.report.imported += len(objects)
        self.report.objects += sum(map(len, objects.values()))

    def _objects(self, target: Target, taken: Collection[int]) -> list[dict[str, Any]]:
        objects = []
        for position, (entry, track) in enumerate(_with_tracks(self.frames[target.name])):
            if entry.label is not None and self.class_ids[entry.label] is None:
                raise InputError(f"{self.classes[entry.label][:200]!r} cannot be a class's name")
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

    def _are_same(self, found: Sequence[LabelledObject], stored: Sequence[StoredObject]) -> bool:
        return len(found) == len(stored) and all(
            (entry.label is None) == old["ignore"]
            and (entry.label is None or self.class_ids[entry.label] == old["class_id"])
            and _same_track(track, old.get("track"))
            and _same_attributes(entry.attributes, old["attributes"])
            and _same_box(entry.box, old["box"])
            for (entry, track), old in zip(_with_tracks(found), stored, strict=True)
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
