"""The tables of a nuScenes version folder. Lyft and TIER IV write the same ones."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from types import GenericAlias
from typing import Any, TypeVar

import msgspec

from fuselabel.errors import InputError
from fuselabel.formats.dataset import LabelledObject, Notes
from fuselabel.formats.files import read_json
from fuselabel.formats.nuscenes.boxes import Placed, WorldBox, to_lidar
from fuselabel.formats.rectangles import plain_attributes
from fuselabel.formats.vocabulary import NO_TRACK, Classes, number_tracks
from fuselabel.geometry import Floats

# nuScenes' own name for the roof lidar, and TIER IV's for all of its lidars merged.
MAIN_LIDARS = ("LIDAR_TOP", "LIDAR_CONCAT")


class Named(msgspec.Struct, gc=False):
    token: str
    name: str = ""
    level: str = ""


class Sensor(msgspec.Struct, gc=False):
    token: str
    channel: str
    modality: str


class CalibratedSensor(Placed, gc=False, kw_only=True):
    token: str
    sensor_token: str
    camera_intrinsic: list[list[float]] | None = None
    camera_distortion: list[float] | None = None


class EgoPose(Placed, gc=False, kw_only=True):
    token: str


class Sample(msgspec.Struct, gc=False):
    token: str
    timestamp: float
    scene_token: str


class SampleData(msgspec.Struct, gc=False):
    token: str
    sample_token: str
    ego_pose_token: str
    calibrated_sensor_token: str
    timestamp: float
    is_key_frame: bool
    filename: str
    prev: str = ""


class Instance(msgspec.Struct, gc=False):
    token: str
    category_token: str
    track: int | None = None


class Annotation(WorldBox, gc=False, kw_only=True):
    token: str
    sample_token: str
    instance_token: str
    attribute_tokens: list[str] = []
    visibility_token: str | int | None = None
    attributes: dict[str, Any] | None = None


Record = TypeVar(
    "Record", Named, Sensor, CalibratedSensor, EgoPose, Sample, SampleData, Instance, Annotation
)


def is_version_folder(folder: Path) -> bool:
    return all((folder / f"{name}.json").is_file() for name in ("scene", "sample", "sample_data"))


class Tables:
    def __init__(self, folder: Path, notes: Notes) -> None:
        self.folder, self.notes = folder, notes
        self.scenes = self._table("scene", Named)
        self.sensors = self._table("sensor", Sensor)
        self.calibrated_sensors = self._table("calibrated_sensor", CalibratedSensor)
        self.sample_data = self._table("sample_data", SampleData)
        self.categories = self._table("category", Named)
        self.instances = self._table("instance", Instance)
        self.attributes = self._table("attribute", Named)
        self.visibilities = self._table("visibility", Named)
        self.annotations: dict[str, list[Annotation]] = defaultdict(list)
        for annotation in self._table("sample_annotation", Annotation).values():
            self.annotations[annotation.sample_token].append(annotation)
        self.key_frames: dict[str, list[SampleData]] = defaultdict(list)
        for data in self.sample_data.values():
            if data.is_key_frame:
                self.key_frames[data.sample_token].append(data)
        self.scene_samples: dict[str, list[Sample]] = defaultdict(list)
        for sample in self._table("sample", Sample).values():
            self.scene_samples[sample.scene_token].append(sample)
        for samples in self.scene_samples.values():
            samples.sort(key=lambda sample: sample.timestamp)
        for name in ("object_ann", "surface_ann", "lidarseg", "panoptic"):
            if self._table(name, Named):
                notes.add(f"{name}.json is left out: only cuboids are kept")

    @cached_property
    def ego_poses(self) -> dict[str, EgoPose]:
        return self._table("ego_pose", EgoPose)

    @property
    def has_labels(self) -> bool:
        """A test set has none; in any other, a sample with no annotation was found empty."""
        return bool(self.annotations)

    def sensor_of(self, data: SampleData) -> Sensor | None:
        calibrated = self.calibrated_sensors.get(data.calibrated_sensor_token)
        return self.sensors.get(calibrated.sensor_token) if calibrated else None

    def recordings(self, sample: Sample, modality: str) -> dict[str, SampleData]:
        """By channel."""
        return {
            sensor.channel: data
            for data in self.key_frames.get(sample.token, ())
            if (sensor := self.sensor_of(data)) and sensor.modality == modality
        }

    def main_scan(self, sample: Sample) -> SampleData:
        lidars = self.recordings(sample, "lidar")
        if not lidars:
            raise InputError("sample_data.json has no lidar key frame for this sample")
        return lidars[next((name for name in MAIN_LIDARS if name in lidars), min(lidars))]

    def ego_from_sensor(self, data: SampleData) -> Floats:
        return _look_up(self.calibrated_sensors, data.calibrated_sensor_token, "calibrated_sensor")

    def world_from_ego(self, data: SampleData) -> Floats:
        return _look_up(self.ego_poses, data.ego_pose_token, "ego_pose")

    def tracks_of(self, scene_token: str) -> dict[str, int]:
        """By instance token, numbered as they appear in the scene."""
        tokens = dict.fromkeys(
            annotation.instance_token
            for sample in self.scene_samples[scene_token]
            for annotation in self.annotations.get(sample.token, ())
        )
        given = {
            token: instance.track
            for token in tokens
            if (instance := self.instances.get(token)) and instance.track is not None
        }
        return {t: track for t, track in number_tracks(tokens, given).items() if track != NO_TRACK}

    def objects_of(
        self, sample: Sample, world_from_lidar: Floats, tracks: Mapping[str, int], classes: Classes
    ) -> list[LabelledObject]:
        annotations = self.annotations.get(sample.token, [])
        boxes = to_lidar(annotations, world_from_lidar, self.notes)
        return [
            LabelledObject(
                classes.label(self._class_name(entry)),
                box,
                self._attributes(entry),
                tracks.get(entry.instance_token),
            )
            for entry, box in zip(annotations, boxes.tolist(), strict=True)
        ]

    def _class_name(self, annotation: Annotation) -> str:
        instance = self.instances.get(annotation.instance_token)
        if instance is None:
            raise InputError("an annotation's instance is missing from instance.json")
        if instance.category_token not in self.categories:
            raise InputError("an annotation's category is missing from category.json")
        return self.categories[instance.category_token].name

    def _attributes(self, annotation: Annotation) -> dict[str, Any]:
        known = [self.attributes[t] for t in annotation.attribute_tokens if t in self.attributes]
        missing = len(annotation.attribute_tokens) - len(known)
        self.notes.add("Attributes missing from attribute.json are left out", "attribute", missing)
        attributes: dict[str, Any] = {attribute.name: True for attribute in known}
        if visibility := self.visibilities.get(str(annotation.visibility_token)):
            attributes["visibility"] = visibility.level
        return attributes | plain_attributes(annotation.attributes or {}, self.notes)

    def _table(self, name: str, record: type[Record]) -> dict[str, Record]:
        path = self.folder / f"{name}.json"
        shape: Any = GenericAlias(list, record)
        try:
            rows: list[Record] = read_json(path, shape) if path.is_file() else []
        except InputError as error:
            raise InputError(f"{self.folder.name}/{path.name}: {error}") from None
        return {row.token: row for row in rows}


def _look_up(table: Mapping[str, Placed], token: str, name: str) -> Floats:
    if token not in table:
        raise InputError(f"a record is missing from {name}.json")
    return table[token].transform
