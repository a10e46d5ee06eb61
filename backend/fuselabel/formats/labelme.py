"""LabelMe: a JSON file for each photo."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from fuselabel.formats.dataset import LabelledFrame, LabelledObject
from fuselabel.formats.json_files import json_opening, read_large_json
from fuselabel.formats.placing import Placer, size_of
from fuselabel.formats.reading import Reading
from fuselabel.formats.rectangles import NO_AREA, POLYGONS, around, fault, plain_attributes

IGNORE = "__ignore__"
OUTLINES = ("polygon", "mask", "rotation", "oriented_rectangle")


class Shape(msgspec.Struct):
    label: str | int
    points: list[tuple[float, float]]
    shape_type: str | None = None
    group_id: int | str | None = None
    description: str | None = None
    flags: dict[str, Any] | None = None


class Document(msgspec.Struct, rename="camel"):
    shapes: list[Shape]
    flags: dict[str, Any] | None = None
    image_path: str | None = None
    image_width: float | None = None
    image_height: float | None = None


def is_labelme(path: Path) -> bool:
    opening = json_opening(path)
    marks = (b'"shapes"', b'"imagePath"', b'"imageData"')
    return opening.startswith(b"{") and any(mark in opening for mark in marks)


def read_labelme(reading: Reading, paths: Sequence[Path]) -> Iterator[LabelledFrame]:
    placer = Placer(reading, paths)
    for path in paths:
        with reading.of(path):
            document = read_large_json(path, Document)
            if frame := placer.beside(path, document.image_path or ""):
                if any((document.flags or {}).values()):
                    reading.notes.add("Flags of a whole image are left out", "frame")
                size = size_of(document.image_width, document.image_height)
                yield placer.labelled(frame, _objects(reading, document.shapes), size)


def _objects(reading: Reading, shapes: Sequence[Shape]) -> list[LabelledObject]:
    """The polygons of one label and group are the pieces of one object."""
    pieces: dict[object, tuple[int, Shape, list[float]]] = {}
    for position, shape in enumerate(shapes, start=1):
        kind, values = shape.shape_type or "polygon", [v for point in shape.points for v in point]
        if kind == "circle":
            if len(shape.points) != 2:
                raise fault(f"shape {position}", "a circle needs its centre and one more point")
            (x, y), radius = shape.points[0], math.dist(*shape.points)
            values = [x - radius, y - radius, x + radius, y + radius]
        elif kind != "rectangle" and kind not in OUTLINES:
            reading.notes.add(NO_AREA, "shape")
            continue
        reading.notes.add(POLYGONS, "shape", kind != "rectangle")
        is_piece = kind == "polygon" and shape.group_id is not None
        key = (shape.label, shape.group_id) if is_piece else position
        pieces.setdefault(key, (position, shape, []))[2].extend(values)
    objects = []
    for position, shape, values in pieces.values():
        # A rectangle's corners come in the order in which they were clicked.
        box = around(values, f"shape {position}")
        own = {"group_id": shape.group_id, "description": shape.description or None}
        attributes = plain_attributes((shape.flags or {}) | own, reading.notes)
        label = None if shape.label == IGNORE else reading.classes.label(str(shape.label))
        objects.append(LabelledObject(label, box, attributes))
    return objects
