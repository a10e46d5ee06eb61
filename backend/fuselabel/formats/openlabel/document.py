"""The parts of an OpenLABEL file that are read, and the moves between its coordinate systems."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from fuselabel.formats.dataset import Notes
from fuselabel.formats.files import opening_of, read_json
from fuselabel.formats.poses import euler_matrices, quaternion_matrices, rigid, transform_of
from fuselabel.geometry import Floats

Vector = tuple[float, float, float]


class Data(msgspec.Struct, gc=False):
    """A shape, or an attribute."""

    name: str = ""
    val: Any = None
    coordinate_system: str | None = None
    attributes: "dict[str, list[Data]]" = {}


class Sighting(msgspec.Struct, gc=False):
    object_data: dict[str, list[Data]] = {}


class Element(Sighting):
    type: str = ""
    coordinate_system: str | None = None
    frame_intervals: list[Any] = []


class Pose(msgspec.Struct):
    matrix4x4: list[float] | None = None
    quaternion: tuple[float, float, float, float] | None = None
    euler_angles: Vector | None = None
    sequence: str = "ZYX"
    translation: Vector = (0, 0, 0)

    @property
    def transform(self) -> Floats:
        if self.quaternion:
            rotation = quaternion_matrices(self.quaternion, scalar_first=False)
        elif self.euler_angles and re.fullmatch(r"(?!.*(.)\1)[XYZ]{3}", self.sequence.upper()):
            rotation = euler_matrices(self.sequence.upper(), self.euler_angles)
        else:
            return rigid(self.matrix4x4, "a transform")
        return transform_of(rotation, self.translation)


class System(msgspec.Struct):
    type: str = ""
    parent: str | None = None
    pose_wrt_parent: Pose | None = None


class Transform(msgspec.Struct):
    src: str
    dst: str
    transform_src_to_dst: Pose


class Stream(msgspec.Struct):
    type: str = ""
    uri: str = ""
    stream_properties: dict[str, Any] = {}


class Properties(msgspec.Struct):
    timestamp: str | float | None = None
    streams: dict[str, Stream] = {}
    transforms: dict[str, Transform] = {}
    frame_name: str | None = None
    scene: str | None = None
    scene_index: int | None = None


class Frame(msgspec.Struct):
    frame_properties: Properties = msgspec.field(default_factory=Properties)
    objects: dict[str, Sighting] | None = None


class Metadata(msgspec.Struct):
    name: str = ""
    tagged_file: str = ""


class Document(msgspec.Struct):
    metadata: Metadata = msgspec.field(default_factory=Metadata)
    coordinate_systems: dict[str, System] = {}
    streams: dict[str, Stream] = {}
    objects: dict[str, Element] = {}
    frames: dict[int, Frame] = {}
    actions: dict[str, Any] = {}
    events: dict[str, Any] = {}
    contexts: dict[str, Any] = {}
    relations: dict[str, Any] = {}
    tags: dict[str, Any] = {}

    def streams_of(self, frame: Frame, kind: str) -> dict[str, Stream]:
        """The streams of one type. A frame may give each its own file and properties."""
        streams = {}
        for name, own in (self.streams | frame.frame_properties.streams).items():
            general = self.streams.get(name, own)
            if (general.type or own.type) == kind:
                properties = general.stream_properties | own.stream_properties
                # With several frames, a file-wide address is a folder or a video.
                uri = own.uri if own is not general or name not in self.streams else ""
                streams[name] = Stream(kind, uri if len(self.frames) > 1 else own.uri, properties)
        return streams


class File(msgspec.Struct):
    openlabel: Document


def is_openlabel(path: Path) -> bool:
    return b'"openlabel"' in opening_of(path, ".json")


def read_document(path: Path) -> Document:
    return read_json(path, File).openlabel


class Systems:
    """A document's coordinate systems as they stand in one frame."""

    def __init__(self, document: Document, frame: Frame, notes: Notes) -> None:
        self.notes = notes
        self.links: dict[str, dict[str, tuple[Pose | None, bool]]] = defaultdict(dict)
        for name, system in document.coordinate_systems.items():
            if system.parent and (system.pose_wrt_parent or system.type.startswith("sensor")):
                self._link(name, system.parent, system.pose_wrt_parent)
        for transform in frame.frame_properties.transforms.values():
            self._link(transform.src, transform.dst, transform.transform_src_to_dst)

    def between(self, source: str, target: str) -> Floats | None:
        """`target_from_source`, or None if nothing connects the two."""
        routes: dict[str, list[tuple[str, str]]] = {source: []}
        reached = [source]
        for here in reached:
            for there in self.links[here].keys() - routes.keys():
                routes[there] = [*routes[here], (here, there)]
                reached.append(there)
        if target not in routes:
            return None
        transform = np.eye(4)
        for here, there in routes[target]:
            pose, forwards = self.links[here][there]
            if pose is None:
                self.notes.add(f"The file gives no pose between {here} and {there}; taken as one")
            else:
                step = pose.transform
                transform = (step if forwards else np.linalg.inv(step)) @ transform
        return transform

    def has_pose(self, system: str) -> bool:
        return any(pose for pose, _ in self.links[system].values())

    def _link(self, source: str, target: str, pose: Pose | None) -> None:
        self.links[source][target], self.links[target][source] = (pose, True), (pose, False)
