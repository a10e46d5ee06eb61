"""nuScenes' poses and boxes: quaternions with w first, and sizes as width, length, height."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from fuselabel.formats.dataset import FolderCamera, Notes
from fuselabel.formats.files import name_below
from fuselabel.formats.poses import (
    inverse,
    quarter_turn,
    quaternion_matrices,
    transform_of,
    upright_boxes,
)
from fuselabel.geometry import Floats

Vector = tuple[float, float, float]


class Placed(msgspec.Struct, gc=False, kw_only=True):
    translation: Vector
    rotation: tuple[float, float, float, float]

    @property
    def transform(self) -> Floats:
        return transform_of(quaternion_matrices(self.rotation, scalar_first=True), self.translation)


class WorldBox(Placed, gc=False, kw_only=True):
    size: Vector


def to_lidar(boxes: Sequence[WorldBox], world_from_lidar: Floats, notes: Notes) -> Floats:
    if not boxes:
        return np.zeros((0, 7))
    return upright_boxes(
        inverse(world_from_lidar),
        np.array([box.translation for box in boxes]),
        np.array([box.size for box in boxes])[:, [1, 0, 2]],
        quaternion_matrices([box.rotation for box in boxes], scalar_first=True),
        notes,
    )


def facing_forward(ego_from_file: Floats) -> tuple[int, Floats]:
    """The quarter turns that give a scan x forward, and the turned scan's `ego_from_lidar`."""
    turns = round(np.arctan2(ego_from_file[1, 0], ego_from_file[0, 0]) / (np.pi / 2)) % 4
    return turns, ego_from_file @ quarter_turn(-turns)


def origin_of(
    token: str, turns: int, ego_from_lidar: Floats, root: Path, cameras: Sequence[FolderCamera]
) -> dict[str, Any]:
    """A frame's metadata: what it takes to match results to it, and to export it as it came."""
    return {
        "nuscenes": {
            "sample_token": token,
            "quarter_turns": turns,
            "ego_from_lidar": ego_from_lidar.tolist(),
            "photos": {camera.name: name_below(root, camera.photo) for camera in cameras},
        }
    }
