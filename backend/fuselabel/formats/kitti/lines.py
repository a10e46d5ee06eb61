"""A frame's objects as the lines of a KITTI label file."""

import re
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from fuselabel.formats.dataset import Attributes, LabelledFrame, LabelledObject, Notes
from fuselabel.formats.kitti.calibration import KittiCalibration, main_camera
from fuselabel.formats.kitti.rows import (
    DONT_CARE,
    LARGELY_OCCLUDED,
    PARTLY_OCCLUDED,
    TRUNCATION_NAMES,
    UNKNOWN_OCCLUSION,
)
from fuselabel.formats.writing import cuboids_of
from fuselabel.geometry import Floats
from fuselabel.geometry.cameras import cuboids_to_rectangles

KEPT_ATTRIBUTES = {"occluded", "occlusion", *TRUNCATION_NAMES.values()}
# The shares of an object outside the photo from which tracking's levels 1 and 2 begin.
TRUNCATION_LEVELS = (0.05, 0.5)
DONT_CARE_LINE = "DontCare -1 -1 -10 {} -1 -1 -1 -1000 -1000 -1000 -10\n"


class Lines:
    def __init__(self, classes: Sequence[str], notes: Notes, *, tracking: bool) -> None:
        self.notes, self.tracking = notes, tracking
        self.types = single_words(classes)

        self._renamed = {
            label: f"The class {name!r} is written as {self.types[label]}"
            for label, name in enumerate(classes)
            if name != self.types[label]
        }

    def of(
        self, frame: LabelledFrame, calibration: KittiCalibration
    ) -> Iterator[tuple[LabelledObject | None, str]]:
        """Each line with its object; a DontCare line has none."""
        boxes = cuboids_of(frame.objects)
        placed = calibration.from_lidar(boxes)
        # The heading as seen along the ray to the object, between -π and π.
        alphas = np.angle(np.exp(1j * (placed[:, 6] - np.arctan2(placed[:, 3], placed[:, 5]))))
        rectangles, outside = _in_photo(frame, boxes)
        regions = _kept_regions(frame)
        rows = np.column_stack([outside, alphas, rectangles, placed]).round(6) + 0.0
        for entry, (share, *values) in zip(frame.objects, rows.tolist(), strict=True):
            if entry.label is None:
                regions += [values[1:5]] if share < 1 else []
                self.notes.add("Ignore regions become DontCare boxes if they are in view", "region")
                continue
            self._note_losses(entry, entry.label, seen=share < 1 or not frame.cameras)
            levels = f"{self._truncation(entry.attributes, share)} {occlusion(entry.attributes)}"
            yield entry, f"{self.types[entry.label]} {levels} {_numbers(values)}\n"
        for region in regions:
            yield None, DONT_CARE_LINE.format(_numbers(region))

    def _note_losses(self, entry: LabelledObject, label: int, *, seen: bool) -> None:
        if label in self._renamed:
            self.notes.add(self._renamed[label])
        if not seen:
            self.notes.add("Objects outside the camera's view have a 2D box of zeros", "object")
        if entry.attributes.keys() - KEPT_ATTRIBUTES:
            self.notes.add("Attributes other than occlusion and truncation are left out", "object")
        if entry.track is not None and not self.tracking:
            self.notes.add("Track ids are left out; KITTI tracking keeps them", "object")

    def _truncation(self, attributes: Attributes, outside: float) -> str:
        given = attributes.get(TRUNCATION_NAMES[self.tracking])
        if isinstance(given, bool) or not isinstance(given, int | float):
            given = (
                sum(outside >= level for level in TRUNCATION_LEVELS) if self.tracking else outside
            )
        return str(round(given)) if self.tracking else f"{given:.2f}"


def _in_photo(frame: LabelledFrame, boxes: Floats) -> tuple[Floats, Floats]:
    """Each cuboid's 2D box, cut to the photo, and the share of it that was cut off."""
    camera = main_camera(frame)
    if camera is None:
        return np.zeros((len(boxes), 4)), np.zeros(len(boxes))
    whole = np.nan_to_num(cuboids_to_rectangles(camera.calibration, boxes))
    cut = whole.clip(0, [camera.width - 1, camera.height - 1] * 2)
    areas = [np.prod(box[:, 2:] - box[:, :2], axis=1) for box in (cut, whole)]
    return cut * (areas[0] > 0)[:, None], 1 - areas[0] / np.maximum(areas[1], 1e-9)


def _kept_regions(frame: LabelledFrame) -> list[Sequence[float]]:
    try:
        kept = frame.origin("kitti").get("dont_care", [])
        return list(msgspec.convert(kept, list[tuple[float, float, float, float]]))
    except msgspec.ValidationError:
        return []


def occlusion(attributes: Attributes) -> int:
    """The editor's switch overrules the level that was imported with it."""
    level = attributes.get("occlusion")
    if attributes.get("occluded"):
        return LARGELY_OCCLUDED if level == LARGELY_OCCLUDED else PARTLY_OCCLUDED
    return UNKNOWN_OCCLUSION if level == UNKNOWN_OCCLUSION else 0


def _numbers(values: Sequence[float]) -> str:
    return " ".join([f"{value:.6f}" for value in values])


def single_words(classes: Sequence[str]) -> list[str]:
    """Spaces separate KITTI's columns. No two classes may end up with one name."""
    words, taken = [], set(classes)
    for name in classes:
        word = re.sub(r"\s+|^#", "_", name)
        if word != name or name.lower() == DONT_CARE:
            while word in taken:
                word += "_"
            taken.add(word)
        words.append(word)
    return words
