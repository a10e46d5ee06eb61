"""One OpenLABEL file for a whole project. Its scenes follow each other in the frames' numbering."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any
from uuid import UUID

import msgspec
import numpy as np

from fuselabel.formats.dataset import FrameCamera, LabelledFrame, LabelledObject
from fuselabel.formats.matching import token_of
from fuselabel.formats.openlabel.reader import IGNORE, SHAPES, STREAMS, TRACK
from fuselabel.formats.photos import upright
from fuselabel.formats.poses import inverse, quarter_turn
from fuselabel.formats.scans import read_scan, write_bin
from fuselabel.formats.vocabulary import NO_TRACK
from fuselabel.formats.writing import (
    CHUNK_BYTES,
    File,
    Scene,
    Spool,
    Writing,
    cuboids_of,
    media_path,
    photo_path,
)
from fuselabel.geometry import Floats
from fuselabel.geometry.cameras import move_cuboids

WORLD = "world"
VALUE_KINDS = {bool: "boolean", int: "num", float: "num", str: "text"}

Record = dict[str, Any]


def write_openlabel(writing: Writing) -> Iterator[File]:
    yield "openlabel.json", DocumentWriter(writing).chunks()
    for frame in writing.frames(with_objects=False) if writing.with_media else ():
        content = writing.media.original(frame.media)
        if frame.quarter_turns:
            content = write_bin(read_scan(content).turned(-frame.quarter_turns), columns=5)
        yield f"media/{media_path(frame)}", upright(content) if writing.kind == "image" else content
        for camera in frame.cameras:
            extension, photo = writing.media.upright_photo(camera.media)
            yield f"media/{photo_path(frame, camera, extension)}", photo.read_bytes()


class DocumentWriter:
    """A scan's coordinates are those of its file as it came, also if it is stored turned."""

    def __init__(self, writing: Writing) -> None:
        self.writing, self.shape, self.stream = writing, SHAPES[writing.kind], STREAMS[writing.kind]
        self.numbers, self.objects = count(), Spool()
        self.streams: dict[str, Record] = {self.stream: _stream(self.stream)}
        self.systems: dict[str, Record] = {self.stream: {"type": "sensor_cs", "parent": ""}}

    def chunks(self) -> Iterator[bytes]:
        held, separator = bytearray(b'{"openlabel":{"frames":{'), b""
        for scene in self.writing.sequences():
            for number, frame in self._frames(scene):
                held += b'%b\n"%d":%b' % (separator, number, msgspec.json.encode(frame))
                separator = b","
                if len(held) > CHUNK_BYTES:
                    yield bytes(held)
                    held.clear()
        yield from self.objects.chunks(bytes(held) + b'},"objects":{', b"},")
        for name, system in self.systems.items():
            system["children"] = [n for n, other in self.systems.items() if other["parent"] == name]
        frame_count = next(self.numbers)
        rest = {
            "frame_intervals": [_interval(0, frame_count - 1)] if frame_count else [],
            "streams": self.streams,
            "coordinate_systems": self.systems,
            "metadata": {"schema_version": "1.0.0", "name": self.writing.name},
        }
        yield msgspec.json.encode(rest)[1:] + b"}\n"

    def _frames(self, scene: Scene) -> Iterator[tuple[int, Record]]:
        elements: dict[str, Record] = {}
        for frame in scene.frames():
            number, sightings, loners = next(self.numbers), {}, {}
            for position, (entry, values) in enumerate(self._shapes(frame)):
                # An object has one type, so a track whose class changes makes several.
                identity = (frame.id, position) if entry.track is None else (entry.track,)
                uid = str(UUID(token_of(frame.scene or [frame.id], entry.label, identity)))
                if uid not in elements:
                    elements[uid] = self._element(entry)
                sightings[uid] = self._sighting(entry, values)
                _extend(elements[uid]["frame_intervals"], number)
                if entry.track is None:
                    loners[uid] = elements.pop(uid)
            self.objects.add(loners)
            yield number, {"frame_properties": self._properties(frame), "objects": sightings}
        self.objects.add(elements)

    def _shapes(self, frame: LabelledFrame) -> Iterator[tuple[LabelledObject, list[float]]]:
        if self.writing.kind == "image":
            corners = np.array([entry.box for entry in frame.objects]).reshape(-1, 2, 2)
            values = np.hstack([corners.mean(axis=1), corners[:, 1] - corners[:, 0]])
        else:
            boxes = move_cuboids(quarter_turn(-frame.quarter_turns), cuboids_of(frame.objects))
            half, zeros = boxes[:, 6:] / 2, np.zeros((len(boxes), 2))
            values = np.hstack([boxes[:, :3], zeros, np.sin(half), np.cos(half), boxes[:, 3:6]])
        return zip(frame.objects, values.tolist(), strict=True)

    def _element(self, entry: LabelledObject) -> Record:
        kind = IGNORE if entry.label is None else self.writing.classes[entry.label]
        intervals: list[Record] = []
        element: Record = {
            "name": kind if entry.track is None else f"{kind} {entry.track}",
            "type": kind,
            "frame_intervals": intervals,
            "object_data_pointers": {"shape": {"type": self.shape, "frame_intervals": intervals}},
        }
        if entry.label is None:
            element["object_data"] = {"boolean": [{"name": IGNORE, "val": True}]}
        else:
            track = NO_TRACK if entry.track is None else entry.track
            element["object_data"] = {"num": [{"name": TRACK, "val": track}]}
        return element

    def _sighting(self, entry: LabelledObject, values: list[float]) -> Record:
        shape: Record = {"name": "shape", "coordinate_system": self.stream, "val": values}
        if entry.attributes:
            shape["attributes"] = defaultdict(list)
            for name, value in entry.attributes.items():
                shape["attributes"][VALUE_KINDS[type(value)]].append({"name": name, "val": value})
        return {"object_data": {self.shape: [shape]}}

    def _properties(self, frame: LabelledFrame) -> Record:
        with_media = self.writing.with_media
        own: Record = {"uri": f"media/{media_path(frame)}" if with_media else frame.name}
        if frame.width:
            own["stream_properties"] = {"width_px": frame.width, "height_px": frame.height}
        streams = {self.stream: own}
        transforms: Record = {}
        stored_from_file = quarter_turn(frame.quarter_turns)
        if frame.world_from_lidar is not None:
            self.systems[WORLD] = {"type": "scene_cs", "parent": ""}
            self.systems[self.stream]["parent"] = WORLD
            transforms |= _transform(self.stream, WORLD, frame.world_from_lidar @ stored_from_file)
        for camera in frame.cameras:
            name = f"{camera.name} camera" if camera.name in (WORLD, self.stream) else camera.name
            extension, _ = self.writing.media.upright_photo(camera.media)
            uri = "media/" * with_media + photo_path(frame, camera, extension)
            streams[name], lens = {"uri": uri}, {"intrinsics_pinhole": _pinhole(camera)}
            pose = inverse(camera.calibration.camera_from_lidar @ stored_from_file)
            # The first frame with this camera speaks for all that do not differ from it.
            general = _stream("camera") | {"stream_properties": lens}
            if self.streams.setdefault(name, general) != general:
                streams[name]["stream_properties"] = lens
            system = {"type": "sensor_cs", "parent": self.stream, "pose_wrt_parent": _matrix(pose)}
            if self.systems.setdefault(name, system) != system:
                transforms |= _transform(name, self.stream, pose)
        properties = {
            "frame_name": frame.name,
            "scene": frame.scene,
            "scene_index": frame.index,
            "timestamp": frame.timestamp,
            "streams": streams,
            "transforms": transforms or None,
        }
        return {name: value for name, value in properties.items() if value is not None}


def _stream(kind: str) -> Record:
    return {"type": kind, "uri": "", "description": ""}


def _pinhole(camera: FrameCamera) -> Record:
    """Under the schema's names, and under those that VCD, the reference library, reads."""
    matrix = np.pad(camera.calibration.intrinsics, ((0, 0), (0, 1))).ravel().tolist()
    distortion = camera.calibration.distortion or (0.0,) * 5
    return {
        "width_px": camera.width,
        "height_px": camera.height,
        "camera_matrix": matrix,
        "camera_matrix_3x4": matrix,
        "distortion_coeffs": distortion,
        "distortion_coeffs_1xN": distortion,
    }


def _matrix(transform: Floats) -> Record:
    return {"matrix4x4": transform.ravel().tolist()}


def _transform(source: str, target: str, target_from_source: Floats) -> Record:
    transform = {"src": source, "dst": target, "transform_src_to_dst": _matrix(target_from_source)}
    return {f"{source}_to_{target}": transform}


def _interval(start: int, end: int) -> Record:
    return {"frame_start": start, "frame_end": end}


def _extend(intervals: list[Record], number: int) -> None:
    if intervals and intervals[-1]["frame_end"] == number - 1:
        intervals[-1]["frame_end"] = number
    else:
        intervals.append(_interval(number, number))
