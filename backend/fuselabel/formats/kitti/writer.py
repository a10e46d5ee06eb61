"""KITTI object and KITTI tracking folders. Frames that came from one keep its numbers."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np
from PIL import Image

from fuselabel.formats.dataset import LabelledFrame
from fuselabel.formats.files import parts_of, stem_of
from fuselabel.formats.kitti.calibration import KittiCalibration, main_camera
from fuselabel.formats.kitti.lines import Lines
from fuselabel.formats.kitti.oxts import oxts_line
from fuselabel.formats.manifest import MANIFEST, Listed, write_manifest
from fuselabel.formats.poses import transform_of
from fuselabel.formats.writing import File, Scene, Writing

PAST_SIX_DIGITS = 10**6
# oxts has a line for every number up to the last, so larger ones are not kept.
MAX_FRAME_NUMBER = 10**5


def write_kitti_object(writing: Writing) -> Iterator[File]:
    lines = Lines(writing.classes, writing.notes, tracking=False)
    uses = Counter(_own_number(name) for name in writing.frame_names())
    # A new number is never one that another frame has in its name.
    offset = PAST_SIX_DIGITS if any(uses) else 0
    listed, stems = [], defaultdict(list)
    for frame in writing.frames():
        own = _own_number(frame.name)
        number = own[1] if own and uses[own] == 1 else offset + frame.id
        split, stem, calibration = _split_of(frame), f"{number:06d}", _calibration(writing, frame)
        if stem != stem_of(frame.name):
            writing.notes.add(f"Frames are numbered anew; {MANIFEST} has their names", "frame")
        text = "".join(line for _, line in lines.of(frame, calibration))
        yield f"{split}/label_2/{stem}.txt", text.encode()
        yield f"{split}/calib/{stem}.txt", calibration.to_text(tracking=False).encode()
        yield from _media(writing, frame, f"{split}/velodyne/{stem}", f"{split}/image_2/{stem}")
        writing.notes.add("Ego poses are left out", "frame", frame.world_from_lidar is not None)
        listed.append(Listed(f"{split}/label_2/{stem}.txt", number, frame.name))
        stems[split].append(f"{stem}\n")
    for split, names in stems.items():
        yield f"ImageSets/checked_{split}.txt", "".join(sorted(names)).encode()
    yield MANIFEST, write_manifest(listed)


def write_kitti_tracking(writing: Writing) -> Iterator[File]:
    lines = Lines(writing.classes, writing.notes, tracking=True)
    own_names = [scene.name.rpartition("/")[2] for scene in writing.scenes if scene.name]
    taken = set(own_names)
    free_names = (name for number in count() if (name := f"{number:04d}") not in taken)
    listed, used = [], set()
    for scene in writing.sequences():
        first = next(scene.frames(with_objects=False))
        split, name = _split_of(first), (scene.name or "").rpartition("/")[2]
        if not re.fullmatch("[0-9]{4}", name) or (split, name) in used:
            name = next(free_names)
            writing.notes.add(f"Sequences are numbered anew; {MANIFEST} has their frames' names")
        used.add((split, name))
        drive = Drive(writing, scene, first, lines)
        yield f"{split}/label_02/{name}.txt", drive.labels()
        yield f"{split}/calib/{name}.txt", drive.calibration.to_text(tracking=True).encode()
        if drive.writes_poses:
            yield f"{split}/oxts/{name}.txt", drive.poses()
        for number, frame in drive.frames(with_objects=False):
            stem = f"{name}/{number:06d}"
            yield from _media(
                writing, frame, f"{split}/velodyne/{stem}", f"{split}/image_02/{stem}"
            )
            listed.append(Listed(f"{split}/label_02/{name}.txt", number, frame.name))
    yield MANIFEST, write_manifest(listed)


class Drive:
    def __init__(self, writing: Writing, scene: Scene, first: LabelledFrame, lines: Lines) -> None:
        self.writing, self.scene, self.lines, notes = writing, scene, lines, writing.notes
        self.calibration = _calibration(writing, first)
        last_index, last_track, self.keeps_indices, posed = -1, -1, True, set()
        for frame in scene.frames():
            index = -1 if frame.index is None else frame.index
            self.keeps_indices &= last_index < index < MAX_FRAME_NUMBER
            tracks = (entry.track for entry in frame.objects if entry.track is not None)
            last_index, last_track = index, max(last_track, *tracks, -1)
            posed.add(frame.world_from_lidar is not None)
        self.free_tracks = count(last_track + 1)
        # A KITTI folder's own oxts files hold more than ours, and must not be unpacked over.
        self.writes_poses = posed == {True} and (writing.with_media or not first.origin("kitti"))
        notes.add(
            "Poses are left out unless a scene's frames all have one", "scene", len(posed) > 1
        )
        notes.add("A frame in no scene is a sequence of its own", "frame", scene.name is None)
        notes.add(
            f"Unchecked frames have no rows, like empty ones; {MANIFEST} lists the checked ones",
            "unchecked frame",
            scene.unchecked_count,
        )

    def frames(self, *, with_objects: bool) -> Iterator[tuple[int, LabelledFrame]]:
        for position, frame in enumerate(self.scene.frames(with_objects=with_objects)):
            yield (frame.index or 0) if self.keeps_indices else position, frame

    def labels(self) -> Iterator[bytes]:
        for number, frame in self.frames(with_objects=True):
            own = _calibration(self.writing, frame)
            if own.matrices != self.calibration.matrices:
                self.writing.notes.add(
                    "A sequence has one calibration, its first frame's; photos of frames with "
                    "another will not quite line up",
                    "frame",
                )
            rows = []
            for entry, line in self.lines.of(frame, self.calibration):
                track = -1 if entry is None else entry.track
                rows.append(f"{number} {next(self.free_tracks) if track is None else track} {line}")
            yield "".join(rows).encode()

    def poses(self) -> Iterable[bytes]:
        self.writing.notes.add("oxts holds poses only, from latitude and longitude 0")
        lidar_from_imu = np.linalg.inv(self.calibration.imu_from_lidar)
        written, start_from_world = 0, None
        for number, frame in self.frames(with_objects=False):
            assert frame.world_from_lidar is not None
            world_from_imu = frame.world_from_lidar @ lidar_from_imu
            if start_from_world is None:
                start_from_world = transform_of(np.eye(3), -world_from_imu[:3, 3])
            # Line n is frame n, so the frames that are left out get the next one's pose.
            yield oxts_line(start_from_world @ world_from_imu).encode() * (number + 1 - written)
            written = number + 1


def _own_number(name: str) -> tuple[bool, int] | None:
    """KITTI's two halves each count from 0."""
    stem = stem_of(name)
    return ("testing" in parts_of(name), int(stem)) if re.fullmatch("[0-9]{6}", stem) else None


def _split_of(frame: LabelledFrame) -> str:
    is_test = "testing" in parts_of(frame.name) or frame.origin("kitti").get("split") == "testing"
    return "testing" if is_test else "training"


def _calibration(writing: Writing, frame: LabelledFrame) -> KittiCalibration:
    camera = main_camera(frame)
    if camera is None:
        writing.notes.add("Frames with no camera have a 2D box of zeros for every object")
    elif len(frame.cameras) > 1:
        writing.notes.add(f"Of several cameras, only {camera.name} is exported")
    if camera and camera.calibration.distortion:
        writing.notes.add("Lens distortion is left out of the calibration")
    if frame.quarter_turns:
        writing.notes.add("The calibration is for scans with x forward, as exported with media")
    return KittiCalibration.kept_with(frame) or KittiCalibration.of_camera(
        camera.calibration if camera else None
    )


def _media(writing: Writing, frame: LabelledFrame, scan: str, photo: str) -> Iterator[File]:
    yield from writing.scan_file(f"{scan}.bin", frame, columns=4, turns=0)
    if writing.with_media and (camera := main_camera(frame)):
        extension, path = writing.media.upright_photo(camera.media)
        content = path.read_bytes()
        if extension != "png":
            converted = io.BytesIO()
            Image.open(io.BytesIO(content)).save(converted, "PNG", compress_level=1)
            content = converted.getvalue()
        yield f"{photo}.png", content
