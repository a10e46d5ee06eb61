"""OpenLABEL's cuboids and 2D boxes, matched to a project's frames."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from fuselabel.errors import InputError
from fuselabel.formats.dataset import LabelledFrame, LabelledObject
from fuselabel.formats.openlabel.document import (
    Data,
    Document,
    Element,
    Frame,
    Sighting,
    Systems,
    read_document,
)
from fuselabel.formats.poses import euler_matrices, quarter_turn, quaternion_matrices, upright_boxes
from fuselabel.formats.reading import Reading
from fuselabel.formats.vocabulary import NO_TRACK, number_tracks
from fuselabel.geometry import Floats

SHAPES = {"image": "bbox", "lidar": "cuboid"}
STREAMS = {"image": "camera", "lidar": "lidar"}
PLAIN_VALUES = ("boolean", "num", "text")
# Static data of our own exports: an object's number within its scene, and ignore regions.
TRACK, IGNORE = "track", "ignore_region"


class Shape(NamedTuple):
    uid: str
    data: Data
    system: str | None
    attributes: dict[str, Any]


class Found(NamedTuple):
    frame: LabelledFrame
    is_labelled: bool
    number: int
    source: Frame
    stream: str | None


def read_openlabel(reading: Reading, paths: Sequence[Path]) -> Iterator[LabelledFrame]:
    """Files that hold one frame each share their tracks."""
    shared_tracks: dict[str, int] = {}
    for path in paths:
        with reading.of(path):
            file = OpenLabelFile(reading, path, read_document(path), shared_tracks)
            yield from (found.frame for found in file.frames(unlabelled_too=False))


class OpenLabelFile:
    def __init__(
        self, reading: Reading, path: Path, document: Document, tracks: dict[str, int]
    ) -> None:
        self.reading, self.path, self.document = reading, path, document
        self.notes, self.shape = reading.notes, SHAPES[reading.kind]
        self.tracks = number_tracks(document.objects, tracks if len(document.frames) < 2 else {})
        self.timeless = {
            uid: Sighting()
            for uid, element in document.objects.items()
            if self.shape in element.object_data and not element.frame_intervals
        }
        titles = (path.stem, document.metadata.name, document.metadata.tagged_file)
        names = [*titles, path.parent.name, *re.split(r"[\W_]+", " ".join(titles))]
        self.scene_names = [name for name in names if name]
        self.numbered: Mapping[int, int] | None = None

    def frames(self, *, unlabelled_too: bool) -> Iterator[Found]:
        """The project's frames that the file describes."""
        self._check_contents()
        frames = self.document.frames or {0: Frame(objects={})}
        for number, source in sorted(frames.items()):
            is_labelled = source.objects is not None or bool(self.timeless)
            if not (is_labelled or unlabelled_too):
                continue
            with self.reading.of(self.path, f"frame {number}"):
                matches = self._matches(number, source)
                self.reading.no_frame_for(self.path, is_labelled and not matches)
                for stream, frame in matches:
                    objects = self._objects(source, stream, frame)
                    yield Found(
                        replace(frame, objects=objects), is_labelled, number, source, stream
                    )

    def _check_contents(self) -> None:
        document = self.document
        sightings = (
            s for frame in document.frames.values() for s in (frame.objects or {}).values()
        )
        kinds = {
            kind
            for sighting in (*document.objects.values(), *sightings)
            for kind, entries in sighting.object_data.items()
            if entries and kind not in PLAIN_VALUES
        }
        if kinds and self.shape not in kinds:
            raise InputError(f"it has no {self.shape}, only {', '.join(sorted(kinds))}")
        others = kinds - {self.shape}
        others |= {
            name
            for name in ("actions", "events", "contexts", "relations", "tags")
            if getattr(document, name)
        }
        if others:
            self.notes.add(f"Only {self.shape} is kept, not {', '.join(sorted(others))}")

    def _matches(self, number: int, source: Frame) -> list[tuple[str | None, LabelledFrame]]:
        finder, document = self.reading.frames, self.document
        streams = document.streams_of(source, STREAMS[self.reading.kind])
        first = next(iter(streams), None)
        if (name := source.frame_properties.frame_name) and (frame := finder.of_media(name)):
            return [(first, frame)]
        files = {name: stream.uri for name, stream in streams.items() if stream.uri}
        found = {name: frame for name, uri in files.items() if (frame := finder.of_media(uri))}
        if found:
            return list(found.items())
        if len(document.frames) < 2 and not name:
            names = filter(None, (document.metadata.tagged_file, self.path.as_posix()))
            if frame := next(filter(None, map(finder.of_file, names)), None):
                return [(first, frame)]
        if files or not document.frames:
            return []
        if self.numbered is None:
            self.numbered = finder.of_scene(self.scene_names, self.path.as_posix())
        if number in self.numbered and len(streams) > 1:
            self.notes.add(f"The file names no media, so the frames are taken to be {first}'s")
        return [(first, finder.load(self.numbered[number]))] if number in self.numbered else []

    def _objects(
        self, source: Frame, stream: str | None, frame: LabelledFrame
    ) -> list[LabelledObject]:
        shapes = list(self._shapes(source, stream))
        if self.reading.kind == "image":
            boxes = [_rectangle(shape.data) for shape in shapes]
        else:
            boxes = self._cuboids(shapes, source, stream, frame.quarter_turns)
        return [self._object(shape, box) for shape, box in zip(shapes, boxes, strict=True)]

    def _shapes(self, source: Frame, stream: str | None) -> Iterator[Shape]:
        others = (self.document.streams.keys() | source.frame_properties.streams.keys()) - {stream}
        for uid, sighting in (self.timeless | (source.objects or {})).items():
            element = self.document.objects.get(uid)
            if element is None:
                raise InputError(f"the object {uid} is not among the file's objects")
            general = _values(element.object_data) | _values(sighting.object_data)
            shapes = []
            entries = sighting.object_data.get(self.shape) or element.object_data.get(self.shape)
            for data in entries or ():
                system = data.coordinate_system or element.coordinate_system
                attributes = general | _values(data.attributes)
                seen_in = attributes.pop("stream", system)
                if self.reading.kind == "image" and stream and seen_in in others:
                    continue
                if self._has_size(data):
                    shapes.append(Shape(uid, data, system, attributes))
                else:
                    self.notes.add("Boxes with no values or no size are left out", "object")
            if len(shapes) > 1 and not _is_ignored(element):
                self.notes.add("Of an object's boxes in one frame, one is kept", "object")
                shapes = [min(shapes, key=lambda shape: shape.system != stream)]
            yield from shapes

    def _has_size(self, data: Data) -> bool:
        if data.val is None:
            return False
        lengths, sizes = ((4,), 2) if self.shape == "bbox" else ((9, 10), 3)
        try:
            data.val = msgspec.convert(data.val, list[float], strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"{self.shape} {data.name!r}: {error}") from None
        if len(data.val) not in lengths:
            raise InputError(f"{self.shape} {data.name!r} has {len(data.val)} numbers")
        return bool(min(data.val[-sizes:]) > 0)

    def _cuboids(
        self, shapes: Sequence[Shape], source: Frame, stream: str | None, turns: int
    ) -> list[list[float]]:
        systems = Systems(self.document, source, self.notes)
        boxes = np.zeros((len(shapes), 7))
        for system in {shape.system for shape in shapes}:
            rows = [row for row, shape in enumerate(shapes) if shape.system == system]
            values = [shapes[row].data.val for row in rows]
            boxes[rows] = upright_boxes(
                quarter_turn(turns) @ self._lidar_from(systems, system, stream),
                np.array([value[:3] for value in values]),
                np.array([value[-3:] for value in values]),
                _rotations(values),
                self.notes,
            )
        result: list[list[float]] = boxes.tolist()
        return result

    def _lidar_from(self, systems: Systems, system: str | None, stream: str | None) -> Floats:
        known = self.document.coordinate_systems
        like_lidar = (name for name in known if re.search("lidar|velo", name, re.IGNORECASE))
        lidar = stream if stream in known else next(like_lidar, None)
        if system is None or system in (lidar, stream):
            return np.eye(4)
        if lidar is None:
            self.notes.add(f"The file places no lidar, so {system} is taken as the scan's frame")
            return np.eye(4)
        transform = systems.between(system, lidar)
        if transform is None:
            raise InputError(f"no transform leads from {system} to {lidar}")
        return transform

    def _object(self, shape: Shape, box: list[float]) -> LabelledObject:
        element, attributes = self.document.objects[shape.uid], shape.attributes
        if _is_ignored(element):
            return LabelledObject(None, box, {})
        track = _values(element.object_data).get(TRACK)
        if type(track) is int:
            attributes.pop(TRACK)
            track = None if track == NO_TRACK else track
        else:
            track = self.tracks[shape.uid]
        score = attributes.get("score", attributes.get("confidence"))
        score = score if self.reading.wants_scores and isinstance(score, int | float) else None
        return LabelledObject(
            self.reading.classes.label(element.type), box, attributes, track, score
        )


def _values(data: Mapping[str, list[Data]]) -> dict[str, Any]:
    return {
        entry.name: entry.val
        for kind in PLAIN_VALUES
        for entry in data.get(kind, ())
        if entry.name and isinstance(entry.val, bool | int | float | str)
    }


def _is_ignored(element: Element) -> bool:
    return element.type.lower() == "dontcare" or _values(element.object_data).get(IGNORE) is True


def _rectangle(data: Data) -> list[float]:
    x, y, width, height = data.val
    return [x - width / 2, y - height / 2, x + width / 2, y + height / 2]


def _rotations(values: Sequence[Sequence[float]]) -> Floats:
    """Ten values hold a quaternion with w last; nine hold angles about x, y and z."""
    rotations = np.zeros((len(values), 3, 3))
    if rows := [row for row, value in enumerate(values) if len(value) == 10]:
        rotations[rows] = quaternion_matrices([values[r][3:7] for r in rows], scalar_first=False)
    if rows := [row for row, value in enumerate(values) if len(value) == 9]:
        rotations[rows] = euler_matrices("xyz", [values[row][3:6] for row in rows])
    return rotations
