"""mmdet3d's info layout for nuScenes, saved as JSON. Its boxes lie in the scan file's frame."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from fuselabel.errors import InputError
from fuselabel.formats.dataset import (
    FolderCamera,
    FolderFrame,
    LabelledObject,
    LidarFolder,
    Notes,
    UnreadableFrame,
)
from fuselabel.formats.files import file_below, name_below, opening_of, parts_of, read_json
from fuselabel.formats.nuscenes.boxes import facing_forward, origin_of
from fuselabel.formats.nuscenes.folder import MAX_SWEEPS
from fuselabel.formats.poses import pinhole, quarter_turn, rigid
from fuselabel.formats.vocabulary import Classes
from fuselabel.geometry.cameras import move_cuboids

Matrix = list[list[float]]


class Points(msgspec.Struct):
    lidar_path: str
    lidar2ego: Matrix


class Photo(msgspec.Struct):
    img_path: str
    cam2img: Matrix
    lidar2cam: Matrix


class Instance(msgspec.Struct):
    bbox_3d: tuple[float, float, float, float, float, float, float]
    bbox_label_3d: int


class Sweep(msgspec.Struct):
    lidar_points: Points
    ego2global: Matrix
    timestamp: float


class Entry(Sweep):
    token: str
    images: dict[str, Photo] = {}
    instances: list[Instance] | None = None
    lidar_sweeps: list[Sweep] = []


class Meta(msgspec.Struct):
    categories: dict[str, int] = {}


class Info(msgspec.Struct):
    metainfo: Meta
    data_list: list[Entry]

    @property
    def is_labelled(self) -> bool:
        """A test split lists no instances at all; its frames are unlabelled, not empty."""
        return any(entry.instances for entry in self.data_list)

    @property
    def class_names(self) -> dict[int, str]:
        return dict(sorted((number, name) for name, number in self.metainfo.categories.items()))


def is_info(path: Path) -> bool:
    opening = opening_of(path, ".json")
    return b'"data_list"' in opening and b'"lidar2ego"' in opening


def recognise_info(folder: Path) -> LidarFolder | None:
    infos = []
    for path in filter(is_info, sorted(folder.glob("*.json"))):
        try:
            infos.append(read_json(path, Info))
        except InputError as error:
            raise InputError(f"{path.name}: {error}") from None
    if not infos:
        return None
    notes = Notes()
    classes = Classes(name for info in infos for name in info.class_names.values())

    def frames() -> Iterator[FolderFrame | UnreadableFrame]:
        for info in infos:
            is_labelled = info.is_labelled
            for entry in info.data_list:
                try:
                    frame = _frame(folder, info, entry, classes, notes)
                    yield frame if is_labelled else replace(frame, objects=None)
                except InputError as error:
                    yield UnreadableFrame(entry.lidar_points.lidar_path, str(error))

    count = sum(len(info.data_list) for info in infos)
    return LidarFolder("nuScenes (mmdet3d info)", classes.names, count, frames, notes)


def objects_of(
    info: Info, instances: Sequence[Instance], turns: int, classes: Classes, notes: Notes
) -> list[LabelledObject]:
    names = info.class_names
    named = [entry for entry in instances if entry.bbox_label_3d in names]
    notes.add("Objects of no listed class are left out", "object", len(instances) - len(named))
    boxes = move_cuboids(quarter_turn(turns), np.array([e.bbox_3d for e in named]).reshape(-1, 7))
    return [
        LabelledObject(classes.label(names[entry.bbox_label_3d]), box, {})
        for entry, box in zip(named, boxes.tolist(), strict=True)
    ]


def _frame(folder: Path, info: Info, entry: Entry, classes: Classes, notes: Notes) -> FolderFrame:
    scan = _find(folder, entry.lidar_points.lidar_path, "LIDAR_TOP")
    if scan is None:
        raise InputError("the info file names this scan, but there is no such file")
    turns, ego_from_lidar = facing_forward(rigid(entry.lidar_points.lidar2ego, "lidar2ego"))
    cameras = []
    for channel, image in entry.images.items():
        if photo := _find(folder, image.img_path, channel):
            camera_from_lidar = rigid(image.lidar2cam, "lidar2cam") @ quarter_turn(-turns)
            cameras.append(FolderCamera(channel, photo, pinhole(image.cam2img, camera_from_lidar)))
        else:
            notes.add("Photos are left out where the file is missing", "photo")
    instances = entry.instances
    return FolderFrame(
        name=name_below(folder, scan),
        scan=scan,
        quarter_turns=turns,
        timestamp=entry.timestamp,
        cameras=cameras,
        world_from_lidar=rigid(entry.ego2global, "ego2global") @ ego_from_lidar,
        sweeps=list(_sweeps(folder, entry)),
        metadata=origin_of(entry.token, turns, ego_from_lidar, folder, cameras),
        objects=None if instances is None else objects_of(info, instances, turns, classes, notes),
    )


def _sweeps(folder: Path, entry: Entry) -> Iterator[FolderFrame]:
    for sweep in entry.lidar_sweeps[:MAX_SWEEPS]:
        if scan := _find(folder, sweep.lidar_points.lidar_path, "LIDAR_TOP"):
            turns, ego_from_lidar = facing_forward(rigid(sweep.lidar_points.lidar2ego, "lidar2ego"))
            pose = rigid(sweep.ego2global, "ego2global") @ ego_from_lidar
            name = name_below(folder, scan)
            yield FolderFrame(name, scan, turns, timestamp=sweep.timestamp, world_from_lidar=pose)


def _find(folder: Path, name: str, channel: str) -> Path | None:
    """mmdet3d keeps only a file's last name, or the path on the machine that made the info."""
    last = "".join(parts_of(name)[-1:])
    places = (f"samples/{channel}/{last}", f"sweeps/{channel}/{last}", name)
    return next(filter(None, (file_below(folder, place) for place in places)), None)
