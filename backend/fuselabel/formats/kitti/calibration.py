"""KITTI's calibration files, and the move between its labels' frame and the scan's.

Labels lie in the rectified reference camera's frame: x right, y down, z forward. A box is
`[height, width, length, x, y, z, rotation_y]`, placed by the centre of its bottom face.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
from scipy.linalg import rq

from fuselabel.errors import InputError
from fuselabel.formats.dataset import FrameCamera, LabelledFrame
from fuselabel.formats.files import read_rows, to_numbers
from fuselabel.formats.poses import CAMERA_FROM_BODY, inverse, rigid, transform_of
from fuselabel.geometry import Floats
from fuselabel.geometry.cameras import Calibration, move_points

LENGTHS = {f"P{n}": 12 for n in range(4)} | {
    "R0_rect": 9,
    "Tr_velo_to_cam": 12,
    "Tr_imu_to_velo": 12,
}
TRACKING_NAMES = {
    "R0_rect": "R_rect",
    "Tr_velo_to_cam": "Tr_velo_cam",
    "Tr_imu_to_velo": "Tr_imu_velo",
}
SPELLINGS = {name.lower(): name for name in LENGTHS} | {
    other.lower(): name for name, other in TRACKING_NAMES.items()
}
# KITTI's boxes stand upright in the camera's frame, so a camera must be this level to lend it.
LEVEL_COSINE = np.cos(np.radians(3))


@dataclass(frozen=True)
class KittiCalibration:
    matrices: Mapping[str, list[float]]
    """By the object benchmark's names, each as one row."""

    @classmethod
    def read(cls, path: Path) -> Self:
        matrices = {}
        for line, words in read_rows(path):
            key, *values = " ".join(words).replace(":", " ").split() or [""]
            if name := SPELLINGS.get(key.lower()):
                matrices[name] = to_numbers(values, line)
        return cls.checked(matrices)

    @classmethod
    def checked(cls, matrices: Mapping[str, list[float]]) -> Self:
        for name, values in matrices.items():
            if len(values) != LENGTHS[name]:
                raise InputError(f"{name} has {len(values)} numbers instead of {LENGTHS[name]}")
        if "Tr_velo_to_cam" not in matrices:
            raise InputError("there is no Tr_velo_to_cam line")
        calibration = cls(matrices)
        rigid(calibration.labels_from_lidar, "R0_rect times Tr_velo_to_cam")
        if abs(calibration.labels_from_lidar[1, 2]) < 0.5:
            raise InputError("Tr_velo_to_cam does not turn the scan's z into the camera's -y")
        return calibration

    @classmethod
    def of_camera(cls, camera: Calibration | None) -> Self:
        """Labels in the camera's own frame, levelled if need be. With no camera, in ideal axes."""
        if camera is None:
            camera = Calibration(np.eye(3), CAMERA_FROM_BODY)
        labels_from_lidar = camera.camera_from_lidar
        if -labels_from_lidar[1, 2] < LEVEL_COSINE:
            labels_from_lidar = _levelled(labels_from_lidar)
        camera_from_labels = camera.camera_from_lidar @ np.linalg.inv(labels_from_lidar)
        projection = (camera.intrinsics @ camera_from_labels[:3].round(14)).ravel().tolist()
        return cls(
            {f"P{number}": projection for number in range(4)}
            | {
                "R0_rect": np.eye(3).ravel().tolist(),
                "Tr_velo_to_cam": labels_from_lidar[:3].ravel().tolist(),
                "Tr_imu_to_velo": np.eye(4)[:3].ravel().tolist(),
            }
        )

    @classmethod
    def kept_with(cls, frame: LabelledFrame) -> Self | None:
        """The calibration file of the KITTI folder that the frame came from."""
        try:
            kept = frame.origin("kitti")["calibration"]
            return cls.checked(msgspec.convert(kept, dict[str, list[float]]))
        except (KeyError, msgspec.ValidationError, InputError):
            return None

    @cached_property
    def labels_from_lidar(self) -> Floats:
        rectify = np.reshape(self.matrices.get("R0_rect", np.eye(3)), (3, 3))
        unrectified = np.reshape(self.matrices["Tr_velo_to_cam"], (3, 4))
        return np.vstack([rectify @ unrectified, [0, 0, 0, 1]])

    @cached_property
    def lidar_from_labels(self) -> Floats:
        return inverse(self.labels_from_lidar)

    @property
    def imu_from_lidar(self) -> Floats:
        lidar_from_imu = rigid(self.matrices.get("Tr_imu_to_velo", np.eye(4)), "Tr_imu_to_velo")
        return inverse(lidar_from_imu)

    def camera(self, number: int) -> Calibration | None:
        """A projection matrix also holds its camera's place beside the reference camera."""
        projection = np.reshape(self.matrices.get(f"P{number}", np.zeros(12)), (3, 4))
        if np.linalg.det(projection[:, :3]) <= 0:
            return None
        intrinsics, rotation = rq(projection[:, :3])
        signs = np.sign(np.diag(intrinsics))
        intrinsics, rotation = intrinsics * signs, signs[:, None] * rotation
        from_labels = transform_of(rotation, np.linalg.solve(intrinsics, projection[:, 3]))
        return Calibration(
            intrinsics / intrinsics[2, 2] + 0.0, from_labels @ self.labels_from_lidar
        )

    def to_lidar(self, boxes: Floats) -> Floats:
        centres = move_points(self.lidar_from_labels, boxes[:, 3:6])
        centres[:, 2] += boxes[:, 0] / 2
        ahead = np.column_stack([np.cos(boxes[:, 6]), -np.sin(boxes[:, 6])]) @ self._flattening.T
        return np.column_stack([centres, boxes[:, 2::-1], np.arctan2(ahead[:, 1], ahead[:, 0])])

    def from_lidar(self, boxes: Floats) -> Floats:
        bottoms = boxes[:, :3] - np.outer(boxes[:, 5] / 2, [0, 0, 1])
        x, z = np.linalg.solve(self._flattening, [np.cos(boxes[:, 6]), np.sin(boxes[:, 6])])
        places = move_points(self.labels_from_lidar, bottoms)
        return np.column_stack([boxes[:, 5:2:-1], places, np.arctan2(-z, x)])

    def to_text(self, *, tracking: bool) -> str:
        """All seven lines in KITTI's order, since many readers go by position."""
        matrices = self.of_camera(None).matrices
        lines = []
        for name in LENGTHS:
            key = TRACKING_NAMES[name] if tracking and name in TRACKING_NAMES else f"{name}:"
            values = self.matrices.get(name, matrices[name])
            lines.append(" ".join([key, *(f"{value:.12e}" for value in values)]) + "\n")
        return "".join(lines)

    @property
    def _flattening(self) -> Floats:
        """Takes a heading from the labels' x and z to the scan's x and y."""
        return self.lidar_from_labels[:2, [0, 2]]


def main_camera(frame: LabelledFrame) -> FrameCamera | None:
    """KITTI's labels belong to one camera: the first of those that look most nearly ahead."""
    return max(
        frame.cameras,
        key=lambda camera: round(camera.calibration.camera_from_lidar[2, 0], 2),
        default=None,
    )


def _levelled(camera_from_lidar: Floats) -> Floats:
    """A frame at the camera's place that looks the same way, but horizontally."""
    x, y = camera_from_lidar[2, :2]
    heading = np.arctan2(y, x) if np.hypot(x, y) > 0.01 else 0
    cos, sin = np.cos(heading), np.sin(heading)
    rotation = np.array([[sin, -cos, 0], [0, 0, -1], [cos, sin, 0]])
    return transform_of(rotation, -rotation @ np.linalg.inv(camera_from_lidar)[:3, 3])
