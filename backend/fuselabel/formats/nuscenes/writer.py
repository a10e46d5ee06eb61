"""All 13 nuScenes tables. Frames that came from nuScenes keep their tokens, files and axes."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from fuselabel.errors import InputError
from fuselabel.formats.dataset import FrameCamera, LabelledFrame, LabelledObject
from fuselabel.formats.files import stem_of
from fuselabel.formats.matching import token_of
from fuselabel.formats.nuscenes.folder import MICROSECONDS
from fuselabel.formats.poses import quarter_turn, rigid
from fuselabel.formats.vocabulary import NO_TRACK
from fuselabel.formats.writing import (
    File,
    Scene,
    Spool,
    Writing,
    cuboids_of,
    media_path,
    photo_path,
)
from fuselabel.geometry import Floats
from fuselabel.geometry.cameras import move_points

VERSION = "v1.0-fuselabel"
TABLES = (
    *("attribute", "calibrated_sensor", "category", "ego_pose", "instance", "log", "map"),
    *("sample", "sample_annotation", "sample_data", "scene", "sensor", "visibility"),
)
LIDAR = "LIDAR_TOP"
VISIBILITY_TOKENS = {"v0-40": "1", "v40-60": "2", "v60-80": "3", "v80-100": "4"}
# The development kit will not load a data set whose map has no file.
MAP_FILE = "maps/blank.png"
MADE_UP_STEP = 100_000
MAX_SECONDS = 2**62 / MICROSECONDS

Record = dict[str, Any]


def write_nuscenes(writing: Writing) -> Iterator[File]:
    writer = TableWriter(writing)
    for scene in writing.sequences():
        yield from writer.write_scene(scene)
    writer.write_vocabulary()
    for name, table in writer.tables.items():
        yield f"{VERSION}/{name}.json", table.chunks(b"[", b"]\n")
    blank = io.BytesIO()
    Image.new("L", (1, 1)).save(blank, "PNG")
    yield MAP_FILE, blank.getvalue()


class Chain:
    """Records linked by `prev` and `next`. Each is written once the next one is known."""

    def __init__(self, table: Spool) -> None:
        self.table, self.first, self.length = table, "", 0
        self.last: Record = {"token": ""}

    def add(self, record: Record) -> None:
        self.close(following=record["token"])
        self.last = record | {"prev": self.last["token"]}
        self.first, self.length = self.first or record["token"], self.length + 1

    def close(self, following: str = "") -> None:
        if self.length:
            self.table.add([self.last | {"next": following}])


class TableWriter:
    def __init__(self, writing: Writing) -> None:
        self.writing, self.notes = writing, writing.notes
        self.tables = {name: Spool() for name in TABLES}
        self.log = token_of("log", writing.name)
        self.sensors: dict[str, Record] = {}
        self.attributes: dict[str, str] = {}
        self.sample_tokens: set[str] = set()
        # Those of the scene in hand.
        self.channels: dict[str, Chain] = {}
        self.instances: dict[str, tuple[Record, Chain]] = {}

    def write_scene(self, scene: Scene) -> Iterator[File]:
        samples, name, token = Chain(self.tables["sample"]), "", ""
        self.channels, self.instances = {}, {}
        for frame in scene.frames():
            name = scene.name or stem_of(frame.name)
            token = token or token_of("scene", scene.name, None if scene.name else frame.name)
            sample = {
                "token": self._sample_token(frame),
                "timestamp": self._timestamp(frame, samples.last.get("timestamp")),
                "scene_token": token,
            }
            samples.add(sample)
            if (world_from_lidar := frame.world_from_lidar) is None:
                world_from_lidar = np.eye(4)
                self.notes.add("Frames with no ego pose lie at the world's origin", "frame")
            yield from self._write_sensors(frame, sample, world_from_lidar)
            self._write_objects(frame, sample, world_from_lidar)
        self.notes.add("A frame in no scene is a scene of its own", "frame", scene.name is None)
        for chain in (samples, *self.channels.values()):
            chain.close()
        for instance_token in list(self.instances):
            self._end_instance(instance_token)
        record = {"token": token, "log_token": self.log, "name": name, "description": ""}
        self.tables["scene"].add([record | _span(samples, "sample")])

    def write_vocabulary(self) -> None:
        tables, classes = self.tables, self.writing.classes
        tables["sensor"].add(list(self.sensors.values()))
        tables["category"].add(
            [_named(token_of("category", n), n) | {"index": i} for i, n in enumerate(classes)]
        )
        tables["attribute"].add([_named(token, name) for name, token in self.attributes.items()])
        tables["visibility"].add(
            [
                {"token": t, "level": level, "description": ""}
                for level, t in VISIBILITY_TOKENS.items()
            ]
        )
        unknown = dict.fromkeys(("vehicle", "date_captured", "location"), "")
        tables["log"].add([{"token": self.log, "logfile": self.writing.name, **unknown}])
        blank = {"token": token_of("map"), "category": "semantic_prior", "filename": MAP_FILE}
        tables["map"].add([blank | {"log_tokens": [self.log]}])

    def _sample_token(self, frame: LabelledFrame) -> str:
        token = frame.origin("nuscenes").get("sample_token")
        if not isinstance(token, str) or token in self.sample_tokens:
            return token_of(frame.name)
        self.sample_tokens.add(token)
        return token

    def _timestamp(self, frame: LabelledFrame, previous: int | None) -> int:
        """Velocities are worked out from these, so they must rise."""
        if frame.timestamp is not None and abs(frame.timestamp) < MAX_SECONDS:
            timestamp = round(frame.timestamp * MICROSECONDS)
            if previous is None or timestamp > previous:
                return timestamp
        self.notes.add("Frames with no rising timestamp are put 0.1 s apart", "frame")
        return 0 if previous is None else previous + MADE_UP_STEP

    def _write_sensors(
        self, frame: LabelledFrame, sample: Record, world_from_lidar: Floats
    ) -> Iterator[File]:
        origin, turns = frame.origin("nuscenes"), frame.quarter_turns
        try:
            ego_from_lidar = rigid(origin.get("ego_from_lidar"), "ego_from_lidar")
        except InputError:
            ego_from_lidar = np.eye(4)
        pose = _placed(world_from_lidar @ np.linalg.inv(ego_from_lidar))
        is_as_it_came = origin and frame.name.endswith(".bin")
        path = media_path(frame) if is_as_it_came else f"samples/{LIDAR}/{frame.id:06d}.pcd.bin"
        lidar: Record = _placed(ego_from_lidar @ quarter_turn(turns)) | {"camera_intrinsic": []}
        self._write_recording(sample, LIDAR, pose, lidar, path, None)
        yield from self.writing.scan_file(path, frame, columns=5, turns=-turns)
        for camera in frame.cameras:
            extension, photo = self.writing.media.upright_photo(camera.media)
            path = photo_path(frame, camera, extension)
            calibration = camera.calibration
            lens = _placed(ego_from_lidar @ np.linalg.inv(calibration.camera_from_lidar))
            lens["camera_intrinsic"] = calibration.intrinsics.tolist()
            if calibration.distortion:
                lens["camera_distortion"] = calibration.distortion
                self.notes.add("Lens distortion is in camera_distortion, which most readers ignore")
            self._write_recording(sample, camera.name, pose, lens, path, camera)
            if self.writing.with_media:
                yield path, photo.read_bytes()

    def _write_recording(
        self,
        sample: Record,
        channel: str,
        pose: Record,
        calibration: Record,
        path: str,
        camera: FrameCamera | None,
    ) -> None:
        """A recording has an ego pose and a calibration of its own, under the same token."""
        modality = "camera" if camera else "lidar"
        sensor = token_of("sensor", channel)
        self.sensors[sensor] = {"token": sensor, "channel": channel, "modality": modality}
        token, timestamp = token_of(sample["token"], channel), sample["timestamp"]
        self.tables["ego_pose"].add([{"token": token, "timestamp": timestamp, **pose}])
        self.tables["calibrated_sensor"].add(
            [{"token": token, "sensor_token": sensor, **calibration}]
        )
        self.channels.setdefault(channel, Chain(self.tables["sample_data"])).add(
            {
                "token": token,
                "sample_token": sample["token"],
                "ego_pose_token": token,
                "calibrated_sensor_token": token,
                "timestamp": timestamp,
                "fileformat": path.rpartition(".")[2] if camera else "pcd",
                "is_key_frame": True,
                "width": camera.width if camera else 0,
                "height": camera.height if camera else 0,
                "filename": path,
            }
        )

    def _write_objects(
        self, frame: LabelledFrame, sample: Record, world_from_lidar: Floats
    ) -> None:
        objects = [entry for entry in frame.objects if entry.label is not None]
        self.notes.add("Ignore regions are left out", "region", len(frame.objects) - len(objects))
        if not objects:
            return
        boxes = cuboids_of(objects)
        headings = Rotation.from_euler("z", boxes[:, 6:])
        rotations = Rotation.from_matrix(world_from_lidar[:3, :3]) * headings
        rows = zip(
            objects,
            move_points(world_from_lidar, boxes[:, :3]).tolist(),
            boxes[:, [4, 3, 5]].tolist(),
            rotations.as_quat(canonical=True, scalar_first=True).tolist(),
            self.writing.media.count_points(frame.media, boxes),
            strict=True,
        )
        for position, (entry, translation, size, rotation, point_count) in enumerate(rows):
            token = token_of(sample["token"], "annotation", position)
            instance, chain = self._instance(entry, token, sample["scene_token"])
            chain.add(
                {
                    "token": token,
                    "sample_token": sample["token"],
                    "instance_token": instance["token"],
                    **self._attribute_fields(entry),
                    "translation": translation,
                    "size": size,
                    "rotation": rotation,
                    "num_lidar_pts": point_count,
                    "num_radar_pts": 0,
                }
            )
            if entry.track is None:
                self._end_instance(instance["token"])

    def _end_instance(self, token: str) -> None:
        instance, chain = self.instances.pop(token)
        chain.close()
        self.tables["instance"].add([instance | _span(chain, "annotation")])

    def _instance(self, entry: LabelledObject, annotation: str, scene: str) -> tuple[Record, Chain]:
        """An instance has one category, so a track whose class changes makes several."""
        assert entry.label is not None
        category = token_of("category", self.writing.classes[entry.label])
        token = token_of(scene, category, annotation if entry.track is None else entry.track)
        if token not in self.instances:
            track = NO_TRACK if entry.track is None else entry.track
            record = {"token": token, "category_token": category, "track": track}
            self.instances[token] = record, Chain(self.tables["sample_annotation"])
        return self.instances[token]

    def _attribute_fields(self, entry: LabelledObject) -> Record:
        """nuScenes' attributes are names that hold or do not; other values get a field of ours."""
        others = dict(entry.attributes)
        visibility = VISIBILITY_TOKENS.get(str(others.get("visibility")), "")
        if visibility:
            del others["visibility"]
        names = [name for name, value in entry.attributes.items() if value is True]
        tokens = [self.attributes.setdefault(name, token_of("attribute", name)) for name in names]
        fields: Record = {"visibility_token": visibility, "attribute_tokens": tokens}
        if others := {name: value for name, value in others.items() if value is not True}:
            fields["attributes"] = others
            self.notes.add("Attributes with values are in an extra field, `attributes`", "object")
        return fields


def _placed(transform: Floats) -> Record:
    rotation = Rotation.from_matrix(transform[:3, :3]).as_quat(canonical=True, scalar_first=True)
    return {"translation": transform[:3, 3].tolist(), "rotation": rotation.tolist()}


def _span(chain: Chain, member: str) -> Record:
    return {
        f"nbr_{member}s": chain.length,
        f"first_{member}_token": chain.first,
        f"last_{member}_token": chain.last["token"],
    }


def _named(token: str, name: str) -> Record:
    return {"token": token, "name": name, "description": ""}
