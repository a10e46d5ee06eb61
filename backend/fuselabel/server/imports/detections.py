"""A result file's boxes, as an external detector's."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from pydantic import ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.errors import ConflictError, FuselabelError, InputError, describe
from fuselabel.formats.dataset import LabelledObject, Notes
from fuselabel.geometry import Floats
from fuselabel.server.batches.known import media_by_name
from fuselabel.server.batching import batches
from fuselabel.server.database.connection import Database
from fuselabel.server.detectors.bank import add_detector, change_detector
from fuselabel.server.detectors.models import DetectorStatus, RawDetections
from fuselabel.server.detectors.schemas import DetectorChange, DetectorOut, NewDetector
from fuselabel.server.frames.ingest import add_frames
from fuselabel.server.frames.models import Frame
from fuselabel.server.frames.schemas import FrameError, PushedFrame
from fuselabel.server.imports.schemas import ImportReport
from fuselabel.server.imports.vocabulary import as_name
from fuselabel.server.media.scans import load_points
from fuselabel.server.projects.setup import load_setup, lock_project

FRAMES_PER_TRANSACTION = 100
FRAMES_MEASURED, BOXES_MEASURED_PER_FRAME, FEWEST_BOXES_MEASURED = 20, 10, 5


class Found(NamedTuple):
    """One frame's boxes, as arrays: a result file may hold millions."""

    media: str
    boxes: Floats
    labels: list[int]
    scores: Floats

    @classmethod
    def of(cls, media: str, found: Sequence[LabelledObject], notes: Notes) -> Self:
        objects = [entry for entry in found if entry.label is not None]
        notes.add("Ignore regions are left out", "region", len(found) - len(objects))
        notes.add("Boxes with no score get 1", "detection", sum(e.score is None for e in objects))
        notes.add(
            "Detections keep no attributes or track ids",
            "detection",
            sum(bool(entry.attributes) or entry.track is not None for entry in objects),
        )
        return cls(
            media,
            np.array([entry.box for entry in objects], float),
            [entry.label for entry in objects if entry.label is not None],
            np.array([1 if entry.score is None else entry.score for entry in objects], float),
        )


def import_detections(
    database: Database,
    *,
    project_id: int,
    name: str,
    classes: Sequence[str],
    frames: Mapping[str, Found],
    dry_run: bool = False,
    lift: bool = False,
) -> ImportReport:
    """`frames` is by frame name. A dry run does all of it, and takes each transaction back."""
    report, detector = ImportReport(), None
    for names in batches(list(frames), FRAMES_PER_TRANSACTION):
        batch = {frame_name: frames[frame_name] for frame_name in names}
        with database.read() as session:
            media = media_by_name(session, project_id=project_id, names=list(batch))
        # Only in a dry run are there frames whose photos have yet to be stored.
        pushed = [
            _as_pushed(own, batch[own]._replace(media=media[own]), name, classes, lift)
            for own in batch
            if own in media
        ]
        with database.write() as session:
            if detector is None or dry_run:
                detector = _external_detector(session, project_id, name, classes)
            had = select(Frame.name).join(RawDetections).filter_by(detector_id=detector.id)
            had = had.where(Frame.project_id == project_id, Frame.name.in_(names))
            passed_over = set(session.scalars(had))
            result = add_frames(session, project_id=project_id, frames=pushed)
            if dry_run:
                session.rollback()
        passed_over.update(error.name for error in result.errors)
        report.imported += len(batch.keys() - passed_over)
        report.objects += sum(len(batch[own].labels) for own in batch.keys() - passed_over)
        report.unchanged += result.unchanged
        report.errors += result.errors
    report.notes += _remarks(detector) if detector else []
    return report


def are_sunk(session: Session, *, frames: Mapping[str, Found], notes: Notes) -> bool:
    """Some tools write a box's bottom where its centre belongs. The scans' ground shows it."""
    shares: list[float] = []
    filled = [name for name, found in frames.items() if found.labels]
    for found in map(frames.__getitem__, filled[:: max(len(filled) // FRAMES_MEASURED, 1)]):
        try:
            points = load_points(session, found.media)
        except (FuselabelError, OSError):
            continue
        xyz, heights = points.xyz, points.heights
        for box in found.boxes[np.argsort(-found.scores)[:BOXES_MEASURED_PER_FRAME]]:
            near = (np.abs(xyz[:, :2] - box[:2]) < max(box[3:5])).all(axis=1)
            if near.any() and box[5] > 0:
                shares.append((box[2] - np.median(xyz[near, 2] - heights[near])) / box[5])
    # A centre is half a height above the ground, and a bottom is on it.
    if len(shares) < FEWEST_BOXES_MEASURED or abs(np.median(shares)) >= 0.2:
        return False
    notes.add(
        "The boxes stood half under the scans' ground, so their z is taken as their bottom "
        "and they are raised by half their height"
    )
    return True


def _external_detector(
    session: Session, project_id: int, name: str, classes: Sequence[str]
) -> DetectorOut:
    def find() -> DetectorOut | None:
        bank = load_setup(session, project_id=project_id).project.detectors
        return next((detector for detector in bank if detector.name == name), None)

    lock_project(session, project_id=project_id)
    names, detector = list(dict.fromkeys(filter(None, map(as_name, classes)))), find()
    try:
        if detector is None:
            new = NewDetector(name=name, kind="external", classes=names or None)
            add_detector(session, project_id=project_id, new=new)
        elif detector.kind != "external" or detector.on_cameras:
            raise ConflictError(f"The detector {name!r} takes no such boxes; choose another name.")
        elif not set(names) <= set(detector.classes):
            change = DetectorChange(add_classes=names)
            change_detector(session, project_id=project_id, detector_id=detector.id, change=change)
    except ValidationError as error:
        raise InputError(describe(error.errors())) from None
    detector = find()
    assert detector is not None
    return detector


def _remarks(detector: DetectorOut) -> list[str]:
    remarks, pairs = [], zip(detector.classes, detector.class_map, strict=True)
    if unmapped := [name for name, target in pairs if target is None]:
        remarks.append(
            f"The project has no class for {', '.join(unmapped)}: those boxes are stored, and "
            "count once the class is added or mapped in the settings"
        )
    if detector.status == DetectorStatus.ARCHIVED:
        remarks.append(f"{detector.name} is archived: its boxes count once it is restored")
    return remarks


def _as_pushed(
    name: str, found: Found, detector: str, classes: Sequence[str], lift: bool
) -> PushedFrame | FrameError:
    if lift and found.labels:
        found.boxes[:, 2] += found.boxes[:, 5] / 2
    rows = zip(found.labels, found.boxes.tolist(), found.scores.tolist(), strict=True)
    boxes = [{"label": classes[label], "box": box, "score": score} for label, box, score in rows]
    try:
        frame = {"name": name, "media": found.media, "detections": {detector: boxes}}
        return PushedFrame.model_validate(frame)
    except ValidationError as error:
        return FrameError(name, describe(error.errors()))
