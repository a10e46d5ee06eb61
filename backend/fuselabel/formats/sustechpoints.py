"""SUSTechPOINTS' scenes: lidar/, camera/NAME/, calib/camera/NAME.json and label/."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import msgspec
import numpy as np

from fuselabel.formats.dataset import LabelledFrame, LabelledObject, Notes
from fuselabel.formats.files import name_below, opening_of, read_json
from fuselabel.formats.poses import euler_matrices, pinhole, quarter_turn, rigid, upright_boxes
from fuselabel.formats.reading import Reading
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
    opening = opening_of(path, ".json")
    return b'"psr"' in opening or (path.parent.name == "label" and opening.strip() == b"[]")


def read_labels(path: Path) -> list[Label]:
    return read_json(path, list[Label])


def read_camera(path: Path) -> Calibration:
    camera = read_json(path, CameraFile)
    return pinhole(camera.intrinsic, rigid(camera.extrinsic, "extrinsic"))


def read_label_files(reading: Reading, paths: Sequence[Path]) -> Iterator[LabelledFrame]:
    for _, in_scene in groupby(paths, key=lambda path: path.parent):
        files = {}
        for path in in_scene:
            with reading.of(path):
                files[path] = read_labels(path)
        tracks = tracks_of(list(files.values()))
        for path, labels in files.items():
            scan = re.sub("(^|/)label/(?=[^/]*$)", r"\1lidar/", name_below(reading.folder, path))
            frame = reading.frames.of_media(scan)
            if frame is None:
                reading.no_frame_for(path)
                continue
            with reading.of(path):
                turns = frame.quarter_turns
                objects = to_objects(labels, tracks, reading.classes, reading.notes, turns)
                yield replace(frame, objects=objects)


def tracks_of(files: Sequence[Sequence[Label]]) -> dict[str, int]:
    ids = (label.obj_id for labels in files for label in labels)
    return number_tracks((str(entry) for entry in ids if entry not in (None, "")), {})


def to_objects(
    labels: Sequence[Label], tracks: dict[str, int], classes: Classes, notes: Notes, turns: int = 0
) -> list[LabelledObject]:
    if not labels:
        return []
    centres, sizes, angles = np.array(
        [
            [msgspec.structs.astuple(triple) for triple in msgspec.structs.astuple(label.psr)]
            for label in labels
        ]
    ).transpose(1, 0, 2)
    rotations = euler_matrices("XYZ", angles)
    boxes = upright_boxes(quarter_turn(turns), centres, sizes, rotations, notes)
    return [
        LabelledObject(
            classes.label(label.obj_type),
            box,
            {word.strip(): True for word in (label.obj_attr or "").split(",") if word.strip()},
            tracks.get(str(label.obj_id)),
        )
        for label, box in zip(labels, boxes.tolist(), strict=True)
    ]
