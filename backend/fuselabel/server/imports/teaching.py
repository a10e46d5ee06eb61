"""Imported labels teach only if they may, and only about the part of a scan that they cover."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from sqlalchemy import exists, select, tuple_, update
from sqlalchemy.orm import Session

from fuselabel import fusion
from fuselabel.formats.dataset import LabelledFrame
from fuselabel.formats.kitti.calibration import KittiCalibration, main_camera
from fuselabel.geometry import CUBOID, Floats
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.frames.models import Frame
from fuselabel.server.imports.models import ImportedFrame

Example = tuple[fusion.Frame, fusion.Correction]
REACH_METRES = 1000

_HAS_DETECTIONS = exists().where(RawDetections.frame_id == ImportedFrame.frame_id)
# Labels that no detector has met would only push useful frames out of the fit's window.
TEACHES = ~exists().where(
    ImportedFrame.frame_id == Frame.id,
    ImportedFrame.revision == Frame.revision,
    ~(ImportedFrame.teaches & _HAS_DETECTIONS),
)


def as_taught(
    session: Session, *, frames: Sequence[Frame], examples: Sequence[Example]
) -> list[Example]:
    query = select(
        ImportedFrame.frame_id, ImportedFrame.revision, ImportedFrame.teaches, ImportedFrame.view
    ).where(ImportedFrame.frame_id.in_([frame.id for frame in frames]))
    imported = {
        i: (revision, teaches, view) for i, revision, teaches, view in session.execute(query)
    }
    taught = []
    for frame, (evidence, correction) in zip(frames, examples, strict=True):
        revision, teaches, view = imported.get(frame.id, (None, True, None))
        if not teaches and revision == frame.revision:
            evidence, none = replace(evidence, detections={}), correction.boxes[:0]
            correction = fusion.Correction(none, correction.labels[:0], np.empty(0, bool), none)
        # A person who labels anything outside the view has taken on the whole scan.
        elif view and lie_within(view, correction.boxes):
            correction = replace(correction, ignored=np.vstack([correction.ignored, _beside(view)]))
        taught.append((evidence, correction))
    return taught


def keep_from_teaching(session: Session, *, frames: Sequence[Frame]) -> None:
    """After an edit of one track, which vouches for none of these frames' other labels."""
    edited = tuple_(ImportedFrame.frame_id, ImportedFrame.revision).in_(
        [(frame.id, frame.revision - 1) for frame in frames]
    )
    untaught = update(ImportedFrame).where(edited, ~ImportedFrame.teaches)
    session.connection().execute(untaught.values(revision=ImportedFrame.revision + 1))


def view_of(frame: LabelledFrame) -> list[float]:
    """What a scan's forward camera sees; with none, the half ahead."""
    if camera := main_camera(frame):
        intrinsics, axes = camera.calibration.intrinsics, camera.calibration.camera_from_lidar
    elif (kept := KittiCalibration.kept_with(frame)) and "P2" in kept.matrices:
        intrinsics, axes = np.reshape(kept.matrices["P2"], (3, 4)), kept.labels_from_lidar
    else:
        return [0.0, math.pi / 2]
    return [math.atan2(axes[2, 1], axes[2, 0]), math.atan2(intrinsics[0, 2], intrinsics[0, 0])]


def lie_within(view: Sequence[float], boxes: ArrayLike) -> bool:
    """Whether each cuboid is near enough to the view to show in it, if only by a corner."""
    cuboids = np.reshape(boxes, (-1, CUBOID))
    beyond = cuboids[:, :2] @ _outward(view).T
    return bool((beyond <= cuboids[:, 3:5].max(axis=1, keepdims=True)).all())


def _outward(view: Sequence[float]) -> Floats:
    heading, half_angle = view
    angles = heading + np.array([1, -1]) * (half_angle + math.pi / 2)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _beside(view: Sequence[float]) -> Floats:
    """All that a wedge leaves out is two half planes, so two ignore regions cover it."""
    size = [2 * REACH_METRES] * 3
    return np.array(
        [
            [x * REACH_METRES, y * REACH_METRES, 0, *size, math.atan2(y, x)]
            for x, y in _outward(view)
        ]
    )
