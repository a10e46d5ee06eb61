"""From someone's files to a project's frames. All are read before anything is written."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import bindparam, or_, select
from sqlalchemy.orm import Session

from fuselabel.errors import InputError
from fuselabel.formats.archives import LABEL_SUFFIXES, unpack
from fuselabel.formats.catalogue import READERS, Reader
from fuselabel.formats.dataset import Kind, LabelledFrame
from fuselabel.formats.folders import find_files
from fuselabel.formats.matching import AmbiguousError, FrameEntry, FrameFinder
from fuselabel.formats.reading import Reading
from fuselabel.server.database.connection import Database
from fuselabel.server.exports.frames import as_labelled, frame_columns
from fuselabel.server.frames.models import Frame
from fuselabel.server.frames.schemas import FrameError
from fuselabel.server.imports.detections import Found, import_detections, lift_if_sunk
from fuselabel.server.imports.labels import import_labels
from fuselabel.server.imports.schemas import ImportOptions, ImportReport
from fuselabel.server.projects.setup import load_setup

# Some labelling tools fill KITTI's score column with one of these.
NO_SCORES = (None, -1, 0, 1)


def import_path(
    database: Database,
    *,
    project_id: int,
    user_id: int,
    source: Path,
    options: ImportOptions,
    folder: Path,
) -> ImportReport:
    """`source` is a folder, an archive or a label file; only what is below `folder` is opened."""
    with tempfile.TemporaryDirectory() as scratch:
        if source.is_dir():
            files = find_files(source, LABEL_SUFFIXES)
        elif unpack(source, Path(scratch)):
            folder, files = Path(scratch), find_files(Path(scratch), LABEL_SUFFIXES)
        else:
            files = [source]
        with database.snapshot() as session:
            kind = load_setup(session, project_id=project_id).project.kind
            finder = _finder(session, project_id, kind, options.within)
            reading = Reading(folder, files, finder, kind, wants_scores=bool(options.detector))
            reader, paths = _recognise(source.name, reading)
            frames = _once_each(reader.read(reading, paths))
            if options.detector:
                found = [Found.of(frame, reading.notes) for frame in frames]
                if reader.is_results:
                    lift_if_sunk(session, frames=found, notes=reading.notes)
            else:
                labels = {frame.name: _unscored(frame).objects for frame in frames}
    classes = reading.classes.names
    if options.detector:
        report = import_detections(
            database, project_id=project_id, name=options.detector, classes=classes, frames=found
        )
    else:
        report = import_labels(
            database,
            project_id=project_id,
            user_id=user_id,
            classes=classes,
            frames=labels,
            overwrite=options.overwrite,
        )
    report.format = reader.title
    report.notes = [*reading.notes, *report.notes]
    report.errors = [*(FrameError(*error) for error in reading.errors), *report.errors]
    report.unmatched = [
        FrameError(name, "no frame matches it" if count == 1 else f"no match for {count:,} frames")
        for name, count in reading.unmatched.items()
    ]
    return report


def _recognise(name: str, reading: Reading) -> tuple[Reader, list[Path]]:
    """The first format that claims any of the files. The others are named, not passed over."""
    claims: dict[str, list[Path]] = defaultdict(list)
    for path in reading.files:
        if key := next((key for key, reader in READERS.items() if reader.claims(path)), None):
            claims[key].append(path)
    if not claims:
        known = ", ".join(r.title for r in READERS.values() if reading.kind in r.kinds)
        raise InputError(f"{name} holds no labels in a format that this project reads: {known}.")
    first, *others = sorted(
        (key for key in READERS if key in claims),
        key=lambda key: READERS[key].is_results != reading.wants_scores,
    )
    if reading.kind not in READERS[first].kinds:
        raise InputError(f"{READERS[first].title} is imported only into lidar projects.")
    for key in others:
        reading.notes.add(
            f"{READERS[key].title} is left for an import of its own", "file", len(claims[key])
        )
    return READERS[first], claims[first]


def _finder(session: Session, project_id: int, kind: Kind, within: str | None) -> FrameFinder:
    token = Frame.extra["nuscenes"]["sample_token"].as_string()
    query = select(Frame.id, Frame.name, Frame.scene, Frame.scene_index, token)
    query = query.where(Frame.project_id == project_id)
    if within:
        query = query.where(
            or_(Frame.scene == within, Frame.name.startswith(within, autoescape=True))
        )
    entries = [FrameEntry(*row) for row in session.execute(query)]
    if not entries:
        raise InputError(
            f"No frame is in the scene {within!r} or has a name that begins so."
            if within
            else "The project has no frames yet. Add its scans or photos first."
        )
    one = select(*frame_columns(kind)).where(Frame.id == bindparam("frame_id"))

    def load(frame_id: int) -> LabelledFrame:
        return as_labelled(session.execute(one, {"frame_id": frame_id}).one(), ())

    return FrameFinder(entries, load, chosen=bool(within))


def _once_each(frames: Iterator[LabelledFrame]) -> Iterator[LabelledFrame]:
    """nuScenes' mini set repeats samples of the full one; any other repeat is a mix-up."""
    seen: dict[int, int] = {}
    try:
        for frame in frames:
            fingerprint = hash(tuple((entry.label, *entry.box) for entry in frame.objects))
            if frame.id not in seen:
                seen[frame.id] = fingerprint
                yield frame
            elif seen[frame.id] != fingerprint:
                raise InputError(
                    f"Two files give different boxes for {frame.name}, so nothing was imported. "
                    "Import one set of labels or results at a time."
                )
    except AmbiguousError as error:
        raise InputError(
            f"{error}, so nothing was imported. Say within which frames to look, as in `training` "
            "or a scene's name. For files that follow an export's numbers, add its frames.csv."
        ) from None


def _unscored(frame: LabelledFrame) -> LabelledFrame:
    if any(entry.score not in NO_SCORES for entry in frame.objects):
        raise InputError(
            "These boxes have scores, so they are a detector's and nobody has checked them. "
            "Import them as detections, under the detector's name."
        )
    return frame
