"""The rows of KITTI's label and result files."""

from collections import defaultdict
from collections.abc import Collection, Container, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fuselabel.errors import InputError
from fuselabel.formats.dataset import Attributes, LabelledObject, Notes
from fuselabel.formats.files import read_rows, to_numbers
from fuselabel.formats.kitti.calibration import KittiCalibration
from fuselabel.formats.vocabulary import Classes

NUMBERS_PER_ROW = 14
DONT_CARE = "dontcare"
PARTLY_OCCLUDED, LARGELY_OCCLUDED, UNKNOWN_OCCLUSION = 1, 2, 3
# One column holds a share of the object in the object layout, and a level up to 2 in tracking.
TRUNCATION_NAMES = {False: "truncated", True: "truncation"}


class Row(NamedTuple):
    name: str
    is_tracking: bool
    track: int | None
    truncated: float
    occlusion: float
    rectangle: list[float]
    cuboid: list[float]
    score: float | None
    line: int

    @property
    def is_dont_care(self) -> bool:
        return self.name.lower() == DONT_CARE


def read_object_rows(path: Path) -> list[Row]:
    return _whole([_row(words, line, None) for line, words in read_rows(path)])


def read_tracking_rows(path: Path) -> dict[int, list[Row]]:
    """By frame number."""
    frames = defaultdict(list)
    for line, words in read_rows(path):
        frame, track = to_numbers([*words, "0"][:2], line)
        if frame < 0 or not frame.is_integer() or not track.is_integer():
            raise InputError(f"line {line}: a row must begin with a frame number and a track id")
        frames[int(frame)].append(_row(words[2:], line, int(track)))
    _whole([row for rows in frames.values() for row in rows])
    return dict(frames)


def covered_frames(by_frame: Collection[int], listed: Collection[int]) -> Container[int]:
    """The frames that a tracking file labels, if only as empty.

    An export lists them. In any other file, they are all up to the last that has a row.
    """
    return {*listed, *by_frame} if listed else range(max(by_frame, default=-1) + 1)


def is_number(word: str) -> bool:
    try:
        float(word.replace(",", "."))
    except ValueError:
        return False
    return True


def dont_care_rectangles(rows: Sequence[Row]) -> list[list[float]]:
    return [row.rectangle for row in rows if row.is_dont_care]


def to_objects(
    rows: Sequence[Row], calibration: KittiCalibration, classes: Classes, notes: Notes
) -> list[LabelledObject]:
    rows = [row for row in rows if not row.is_dont_care]
    solid = [row for row in rows if min(row.cuboid[:3]) > 0]
    if rows and not solid:
        raise InputError("its objects have only 2D boxes, and a lidar project takes cuboids")
    notes.add("Rows with only a 2D box are left out", "row", len(rows) - len(solid))
    if any(row.score is None for row in solid):
        notes.add("KITTI's 2D boxes and alpha are not kept; an export computes them from cuboids")
    boxes = calibration.to_lidar(np.array([row.cuboid for row in solid]).reshape(-1, 7))
    return [
        LabelledObject(classes.label(row.name), box, attributes_of(row), row.track, row.score)
        for row, box in zip(solid, boxes.tolist(), strict=True)
    ]


def _row(words: list[str], line: int, track: int | None) -> Row:
    # A class name may hold spaces, though KITTI's own do not.
    start = 1
    while len(words) - start > NUMBERS_PER_ROW and not is_number(words[start]):
        start += 1
    count = len(words) - start
    if count not in (NUMBERS_PER_ROW, NUMBERS_PER_ROW + 1):
        raise InputError(
            f"line {line}: expected a class and {NUMBERS_PER_ROW} numbers, with spaces between "
            f"them and a score after them in a result; found {max(count, 0)} after the class"
        )
    values = to_numbers(words[start:], line)
    score = values[-1] if count > NUMBERS_PER_ROW else None
    name = " ".join(words[:start])
    known = None if track is None or track < 0 else track
    rectangle, cuboid = values[3:7], values[7:14]
    return Row(name, track is not None, known, values[0], values[1], rectangle, cuboid, score, line)


def _whole(rows: list[Row]) -> list[Row]:
    """A row of a result that lacks one value would pass for a label, with its columns shifted."""
    if len({row.score is None for row in rows if not row.is_dont_care}) > 1:
        raise InputError("some rows have one number more than others; all or none need a score")
    return rows


def attributes_of(row: Row) -> Attributes:
    """`occluded` is what the editor shows by default; `occlusion` keeps KITTI's level."""
    attributes: dict[str, bool | int | float] = {}
    if row.truncated >= 0:
        attributes[TRUNCATION_NAMES[row.is_tracking]] = row.truncated
    if row.occlusion > 0:
        attributes["occlusion"] = round(row.occlusion)
    if row.occlusion in (PARTLY_OCCLUDED, LARGELY_OCCLUDED):
        attributes["occluded"] = True
    return attributes
