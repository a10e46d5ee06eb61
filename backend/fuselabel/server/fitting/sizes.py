"""Each class's usual size: from checked boxes, else from the detectors', else by its name."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.errors import InputError
from fuselabel.geometry import CUBOID, Floats
from fuselabel.points.sizes import common_size
from fuselabel.server.database.connection import process_cache
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.fitting.schemas import ClassSize, SizeSource
from fuselabel.server.frames.models import IS_CHECKED, Frame
from fuselabel.server.labelling.models import Revision
from fuselabel.server.labelling.revisions import IS_LATEST
from fuselabel.server.projects.setup import Setup

LATEST_FRAMES = 1000
FIRST_RUNS = 200


@dataclass(frozen=True)
class Known:
    """What a process has read. Neither revisions nor detections change, so it reads each once."""

    revisions: dict[int, Floats] = field(default_factory=dict)
    """By id, a row of class, length, width and height for each object."""
    checked: dict[int, ClassSize] = field(default_factory=dict)
    fallback_basis: object = None
    fallback: dict[int, ClassSize] = field(default_factory=dict)


def class_sizes(session: Session, *, setup: Setup) -> dict[int, ClassSize]:
    """By class id, archived classes included. A class of unknown size is absent."""
    if setup.box_length != CUBOID:
        raise InputError("Only lidar projects have cuboids to size and fit.")
    cache: dict[int, Known] = process_cache(session, "class sizes")
    old = cache.get(setup.id, Known())
    revisions = _checked_rows(session, setup, old.revisions)
    same = revisions.keys() == old.revisions.keys()
    checked = old.checked if same else _medians(revisions.values(), "checked")
    runs = select(RawDetections.frame_id, RawDetections.detector_id).join(Frame)
    runs = runs.where(Frame.project_id == setup.id, RawDetections.detector_id.in_(setup.bank.ids))
    runs = runs.order_by(Frame.id, RawDetections.detector_id).limit(FIRST_RUNS)
    basis, fallback = (setup.stamp, session.execute(runs).all()), old.fallback
    if basis != old.fallback_basis:
        found = session.execute(runs.add_columns(RawDetections.packed))
        rows = [_surer_half(setup, detector_id, packed) for _, detector_id, packed in found]
        fallback = _by_name(setup) | _medians(rows, "detected")
    cache[setup.id] = Known(revisions, checked, basis, fallback)
    return dict(sorted((fallback | checked).items()))


def _checked_rows(session: Session, setup: Setup, known: dict[int, Floats]) -> dict[int, Floats]:
    latest = select(Revision.id).join(Frame, IS_LATEST).where(IS_CHECKED)
    latest = latest.where(Revision.project_id == setup.id)
    ids = session.scalars(latest.order_by(Revision.id.desc()).limit(LATEST_FRAMES)).all()
    rows = {i: known[i] for i in ids if i in known}
    if new := [i for i in ids if i not in known]:
        query = select(Revision.id, Revision.objects).where(Revision.id.in_(new))
        for revision_id, objects in session.execute(query):
            real = [[o["class_id"], *o["box"][3:6]] for o in objects if not o["ignore"]]
            rows[revision_id] = np.array(real, float).reshape(-1, 4)
    return rows


def _surer_half(setup: Setup, detector_id: int, packed: bytes) -> Floats:
    found = setup.mappers[detector_id].unpack(packed, CUBOID)
    surer = (-found.scores).argsort()[: (len(found.scores) + 1) // 2]
    return np.column_stack([found.labels[surer], found.boxes[surer, 3:6]])


def _by_name(setup: Setup) -> dict[int, ClassSize]:
    return {
        class_id: ClassSize(class_id=class_id, size=size, source="common", count=0)
        for class_id, name in enumerate(setup.class_names)
        if (size := common_size(name))
    }


def _medians(parts: Iterable[Floats], source: SizeSource) -> dict[int, ClassSize]:
    rows = np.vstack([np.empty((0, 4)), *parts])
    sizes = {}
    for class_id in np.unique(rows[:, 0]).astype(int).tolist():
        own = rows[rows[:, 0] == class_id, 1:]
        # A parked car, carried through a thousand frames, is still one car.
        distinct = own[np.unique(own.prod(axis=1), return_index=True)[1]]
        size = np.median(distinct, axis=0).tolist()
        sizes[class_id] = ClassSize(class_id=class_id, size=size, source=source, count=len(own))
    return sizes
