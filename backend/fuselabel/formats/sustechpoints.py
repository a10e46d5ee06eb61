"""SUSTechPOINTS' scenes: lidar/, camera/NAME/, calib/camera/NAME.json and label/."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
from scipy.spatial.transform import Rotation

from fuselabel.formats.dataset import LabelledObject, Notes
from fuselabel.formats.files import opening_of, read_json
from fuselabel.formats.poses import pinhole, rigid, upright_boxes
from fuselabel.formats.vocabulary import Classes, number_tracks
from fuselabel.geometry.cameras import Calibration


class Triple(msgspec.Struct):
    x: float
    y: float
    z: float


class Placement(msgspec.Struct):
    position: Triple
    scale: Triple
    rotation: Triple


class Label(msgspec.Struct):
    psr: Placement
    obj_type: str
    obj_id: str | int | None = None
    obj_attr: str | None = None


class CameraFile(msgspec.Struct):
    extrinsic: list[float]
    intrinsic: list[float]


def is_label_file(path: Path) -> bool:
    opening = opening_of(path)
    return b'"psr"' in opening or (path.parent.name == "label" and opening.strip() == b"[]")


def read_labels(path: Path) -> list[Label]:
    return read_json(path, list[Label])


def read_camera(path: Path) -> Calibration:
    camera = read_json(path, CameraFile)
    return pinhole(camera.intrinsic, rigid(camera.extrinsic, "extrinsic"))


def tracks_of(files: Sequence[Sequence[Label]]) -> dict[str, int]:
    ids = (label.obj_id for labels in files for label in labels)
    return number_tracks(str(entry) for entry in ids if entry not in (None, ""))


def to_objects(
    labels: Sequence[Label], tracks: dict[str, int], classes: Classes, notes: Notes
) -> list[LabelledObject]:
    if not labels:
        return []
    centres, sizes, angles = np.array(
        [
            [msgspec.structs.astuple(triple) for triple in msgspec.structs.astuple(label.psr)]
            for label in labels
        ]
    ).transpose(1, 0, 2)
    rotations = Rotation.from_euler("XYZ", angles).as_matrix()
    boxes = upright_boxes(np.eye(4), centres, sizes, rotations, notes)
    return [
        LabelledObject(
            classes.label(label.obj_type),
            box,
            {word.strip(): True for word in (label.obj_attr or "").split(",") if word.strip()},
            tracks.get(str(label.obj_id)),
        )
        for label, box in zip(labels, boxes.tolist(), strict=True)
    ]
