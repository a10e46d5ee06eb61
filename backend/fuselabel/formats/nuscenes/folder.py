"""A nuScenes folder: one or more version folders of tables, beside the files that they name."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from fuselabel.errors import InputError
from fuselabel.formats.dataset import FolderCamera, FolderFrame, LidarFolder, Notes, UnreadableFrame
from fuselabel.formats.files import file_below, name_below
from fuselabel.formats.nuscenes.boxes import facing_forward, origin_of
from fuselabel.formats.nuscenes.tables import Sample, SampleData, Tables, is_version_folder
from fuselabel.formats.poses import pinhole
from fuselabel.formats.vocabulary import Classes
from fuselabel.geometry import Floats

# With its key frame, the ten scans that nuScenes' detectors are given.
MAX_SWEEPS = 9
MICROSECONDS = 1e6


def recognise_nuscenes(folder: Path) -> LidarFolder | None:
    if is_version_folder(folder):
        root, homes = folder.resolve().parent, [folder]
    else:
        root, homes = folder, [p.parent for p in sorted(folder.glob("*/sample_data.json"))]
    notes = Notes()
    versions = [Tables(home, notes) for home in homes if is_version_folder(home)]
    if not versions:
        return None
    # The mini set repeats scenes of the full one.
    owners = {scene: tables for tables in versions for scene in tables.scene_samples}
    classes = Classes(entry.name for tables in versions for entry in tables.categories.values())
    return LidarFolder(
        layout="nuScenes",
        classes=classes.names,
        frame_count=sum(len(tables.scene_samples[scene]) for scene, tables in owners.items()),
        frames=lambda: (
            frame
            for scene, tables in owners.items()
            for frame in _scene_frames(root, tables, scene, classes)
        ),
        notes=notes,
    )


def _scene_frames(
    root: Path, tables: Tables, scene_token: str, classes: Classes
) -> Iterator[FolderFrame | UnreadableFrame]:
    scene = tables.scenes.get(scene_token)
    tracks = tables.tracks_of(scene_token)
    for index, sample in enumerate(tables.scene_samples[scene_token]):
        name = f"sample {sample.token}"
        try:
            name = tables.main_scan(sample).filename
            scene_name = (scene and scene.name) or scene_token
            yield _frame(root, tables, sample, scene_name, index, tracks, classes)
        except InputError as error:
            yield UnreadableFrame(name, str(error))


def _frame(
    root: Path,
    tables: Tables,
    sample: Sample,
    scene: str,
    index: int,
    tracks: Mapping[str, int],
    classes: Classes,
) -> FolderFrame:
    data = tables.main_scan(sample)
    scan = file_below(root, data.filename)
    if scan is None:
        raise InputError("the tables name this scan, but there is no such file")
    if len(tables.recordings(sample, "lidar")) > 1 or tables.recordings(sample, "radar"):
        tables.notes.add("Radars, and lidars other than the main one, are left out")
    turns, ego_from_lidar = facing_forward(tables.ego_from_sensor(data))
    world_from_lidar = tables.world_from_ego(data) @ ego_from_lidar
    objects = None
    try:
        if tables.has_labels:
            objects = tables.objects_of(sample, world_from_lidar, tracks, classes)
    except InputError as error:
        # With some of its objects missing, the frame must not count as checked.
        tables.notes.add(f"Labels are left out where {error}", "frame")
    cameras = list(_cameras(root, tables, sample, world_from_lidar))
    return FolderFrame(
        name=name_below(root, scan),
        scan=scan,
        quarter_turns=turns,
        scene=scene,
        index=index,
        timestamp=data.timestamp / MICROSECONDS,
        cameras=cameras,
        world_from_lidar=world_from_lidar,
        sweeps=_sweeps(root, tables, data),
        metadata=origin_of(sample.token, turns, ego_from_lidar, root, cameras),
        objects=objects,
    )


def _cameras(
    root: Path, tables: Tables, sample: Sample, world_from_lidar: Floats
) -> Iterator[FolderCamera]:
    """The vehicle moves between scan and photo, so each camera goes through its own ego pose."""
    recordings = tables.recordings(sample, "camera")
    for channel in sorted(recordings, key=lambda name: ("FRONT" not in name, name)):
        data = recordings[channel]
        lens = tables.calibrated_sensors[data.calibrated_sensor_token]
        try:
            photo = file_below(root, data.filename)
            if photo is None:
                raise InputError("the file is missing")
            world_from_camera = tables.world_from_ego(data) @ tables.ego_from_sensor(data)
            camera_from_lidar = np.linalg.inv(world_from_camera) @ world_from_lidar
            calibration = pinhole(lens.camera_intrinsic, camera_from_lidar, lens.camera_distortion)
            yield FolderCamera(channel, photo, calibration)
        except InputError as error:
            tables.notes.add(f"Photos are left out where {error}", "photo")


def _sweeps(root: Path, tables: Tables, key_frame: SampleData) -> Sequence[FolderFrame]:
    sweeps, data = [], key_frame
    for _ in range(MAX_SWEEPS):
        if data.prev not in tables.sample_data:
            break
        data = tables.sample_data[data.prev]
        try:
            turns, ego_from_lidar = facing_forward(tables.ego_from_sensor(data))
            pose = tables.world_from_ego(data) @ ego_from_lidar
        except InputError:
            continue
        if scan := file_below(root, data.filename):
            seconds = data.timestamp / MICROSECONDS
            name = name_below(root, scan)
            sweeps.append(FolderFrame(name, scan, turns, timestamp=seconds, world_from_lidar=pose))
    return sweeps
