"""How a folder's files become frames, alike for `fuselabel up`, a push and an import."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from fuselabel.formats.dataset import FolderFrame
from fuselabel.formats.files import name_below, readable
from fuselabel.formats.scans import read_scan, write_bin

Place = tuple[str | None, int | None]
"""A frame's scene, and its index there."""
Store = Callable[[Path, str, int], str]
"""From a file, what to call it in errors, and its quarter turns, to its media id."""


def folder_name(folder: Path) -> str:
    return readable(folder.resolve().name)[:200] or "Frames"


def places(root: Path, paths: Sequence[Path]) -> dict[Path, Place]:
    """Each folder is a scene."""
    found = places_by_name([name_below(root, path) for path in paths], top=folder_name(root))
    return {path: found[name_below(root, path)] for path in paths}


def places_by_name(names: Sequence[str], *, top: str) -> dict[str, Place]:
    """Numbered files keep their numbers, so that gaps show and later files find their place."""
    by_scene = defaultdict(list)
    for name in names:
        by_scene[name.rpartition("/")[0]].append(name)
    found: dict[str, Place] = {}
    for scene, members in by_scene.items():
        numbers = [_last_number(name) for name in members]
        known = [number for number in numbers if number is not None]
        rising = len(known) == len(members) and known == sorted(set(known))
        for name, number in zip(members, numbers, strict=True):
            found[name] = scene or top, number if rising else None
    return found


def scan_fields(found: FolderFrame, store: Store, *, sweeps: bool) -> dict[str, Any]:
    """A scan's frame, as it is pushed."""

    def placed(scan: FolderFrame, name: str) -> dict[str, Any]:
        pose = scan.world_from_lidar
        return {
            "media": store(scan.scan, name, scan.quarter_turns),
            "timestamp": scan.timestamp,
            "ego_pose": None if pose is None else pose.tolist(),
        }

    name = readable(found.name)
    own = placed(found, name)
    cameras = [
        {
            "name": camera.name,
            "media": store(camera.photo, f"the photo of {camera.name}", 0),
            "intrinsics": camera.calibration.intrinsics.tolist(),
            "camera_from_lidar": camera.calibration.camera_from_lidar.tolist(),
            "distortion": list(camera.calibration.distortion),
        }
        for camera in found.cameras
    ]
    return {
        **own,
        "name": name,
        "scene": found.scene and readable(found.scene),
        "index": found.index,
        "metadata": found.metadata,
        "cameras": cameras or None,
        "sweeps": [placed(sweep, sweep.scan.name) for sweep in found.sweeps if sweeps] or None,
    }


def scan_bytes(path: Path, quarter_turns: int) -> bytes:
    """A file as it is stored: a scan has x forward."""
    content = path.read_bytes()
    if quarter_turns % 4:
        return write_bin(read_scan(content).turned(quarter_turns), columns=5)
    return content


def _last_number(name: str) -> int | None:
    """None also for one too large to count frames, such as a time."""
    numbers = re.findall("[0-9]+", Path(name).stem)
    return int(numbers[-1]) if numbers and int(numbers[-1]) < 10**8 else None
