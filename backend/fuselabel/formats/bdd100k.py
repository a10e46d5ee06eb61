"""BDD100K and Scalabel: detection and tracking labels, and results in the same form."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from fuselabel.formats.dataset import LabelledFrame, LabelledObject
from fuselabel.formats.json_files import decode, json_opening, read_large_json
from fuselabel.formats.placing import Placer, size_of
from fuselabel.formats.reading import Reading
from fuselabel.formats.rectangles import (
    NO_AREA,
    POLYGONS,
    Rectangle,
    around,
    fault,
    ignore_region,
    plain_attributes,
    rectangle,
    track_of,
)
from fuselabel.formats.vocabulary import number_tracks

SWITCHES = ("occluded", "truncated", "crowd", "ignored")
NOT_OBJECTS = ("lane", "drivable area", "area/")


class Corners(msgspec.Struct, gc=False):
    x1: float
    y1: float
    x2: float
    y2: float


class Outline(msgspec.Struct):
    vertices: list[tuple[float, float]]
    closed: bool = True


class Label(msgspec.Struct):
    category: str = ""
    id: str | int | None = None
    attributes: dict[str, Any] | None = None
    box2d: Corners | None = None
    poly2d: list[Outline | list[Any]] | None = None
    score: float | None = None


class Dimensions(msgspec.Struct):
    width: float | None = None
    height: float | None = None


class Moment(msgspec.Struct):
    objects: list[Label] | None = None


class Frame(msgspec.Struct, rename="camel"):
    name: str
    video_name: str | None = None
    frame_index: int | None = None
    size: Dimensions | None = None
    attributes: dict[str, Any] | None = None
    labels: list[Label] | None = None
    frames: Sequence[Moment] = ()
    """The first release has a file for each photo, with its objects here."""


class Export(msgspec.Struct):
    frames: list[msgspec.Raw] = []
    name: str | None = None


def is_bdd100k(path: Path) -> bool:
    opening = json_opening(path)
    marks = (b'"box2d"', b'"poly2d"', b'"videoName"')
    return b'"name"' in opening and any(mark in opening for mark in marks)


def read_bdd100k(reading: Reading, paths: Sequence[Path]) -> Iterator[LabelledFrame]:
    placer, tracks = Placer(reading, paths), defaultdict[str, dict[str, int]](dict)
    for path in paths:
        with reading.of(path):
            for position, raw in enumerate(_records(path), start=1):
                with reading.of(path, f"frame {position}"):
                    source = decode(raw, Frame)
                    video = source.video_name or ""
                    name = source.name if Path(source.name).suffix else f"{source.name}.jpg"
                    if frame := placer.named(path, name, video):
                        objects = _objects(reading, source, tracks[video] if video else None)
                        size = source.size and size_of(source.size.width, source.size.height)
                        frame = placer.labelled(frame, objects, size or None)
                        if video and frame.scene is None:
                            frame.scene, frame.index = video, track_of(source.frame_index)
                        yield frame


def _records(path: Path) -> list[msgspec.Raw]:
    if json_opening(path).startswith(b"["):
        return read_large_json(path, list[msgspec.Raw])
    export = read_large_json(path, Export)
    return export.frames if export.name is None else [read_large_json(path, msgspec.Raw)]


def _objects(reading: Reading, frame: Frame, tracks: dict[str, int] | None) -> list[LabelledObject]:
    """Outside a video, an id only counts the boxes."""
    labels = frame.labels or [label for moment in frame.frames for label in moment.objects or ()]
    reading.notes.add("Attributes of a whole image are left out", "frame", bool(frame.attributes))
    keys = [None if label.id is None else str(label.id).lstrip("0") or "0" for label in labels]
    numbers = {} if tracks is None else number_tracks(filter(None, keys), tracks)
    objects = []
    for label, key in zip(labels, keys, strict=True):
        if (box := _box(reading, label, f"{frame.name}, label {label.id}")) is None:
            reading.notes.add(NO_AREA, "shape")
            continue
        given = (label.attributes or {}).items()
        attributes = {n.lower() if n.lower() in SWITCHES else n: value for n, value in given}
        if any([attributes.pop("crowd", None), attributes.pop("ignored", None)]):
            reading.notes.add("Crowds become ignore regions", "region")
            objects.append(ignore_region(box, label.category))
        else:
            own = plain_attributes(attributes, reading.notes)
            class_label = reading.classes.label(label.category)
            objects.append(
                LabelledObject(class_label, box, own, numbers.get(key or ""), label.score)
            )
    return objects


def _box(reading: Reading, label: Label, place: str) -> Rectangle | None:
    if not math.isfinite(label.score or 0):
        raise fault(place, "its score is not a finite number")
    if corners := label.box2d:
        return rectangle(corners.x1, corners.y1, corners.x2, corners.y2, place)
    outlines = [
        entry for entry in label.poly2d or () if isinstance(entry, Outline) and entry.closed
    ]
    if not outlines or label.category.startswith(NOT_OBJECTS):
        return None
    reading.notes.add(POLYGONS, "shape")
    return around([v for outline in outlines for point in outline.vertices for v in point], place)
