"""Transforms and freely turned boxes as files give them, and the upright boxes that we keep."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from fuselabel.errors import InputError
from fuselabel.formats.dataset import Notes
from fuselabel.geometry import Floats
from fuselabel.geometry.cameras import Calibration, move_points

# From axes with x forward, y left and z up to a camera's: x right, y down, z forward.
CAMERA_FROM_BODY = np.array([[0.0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])
UPRIGHT_COSINE = np.cos(np.radians(0.5))


def transform_of(rotation: Floats, translation: Sequence[float] | Floats = (0, 0, 0)) -> Floats:
    transform = np.eye(4)
    transform[:3, :3], transform[:3, 3] = rotation, translation
    return transform


def inverse(transform: Floats) -> Floats:
    return np.linalg.inv(transform).astype(np.float64)


def rigid(values: object, what: str) -> Floats:
    """A 4 × 4 transform from its rows, of which the last may be left out."""
    flat = _flat(values)
    if len(flat) not in (12, 16):
        raise InputError(f"{what} must be 12 or 16 numbers")
    transform = np.vstack([flat[:12].reshape(3, 4), [0, 0, 0, 1]])
    if len(flat) == 16 and np.abs(flat[12:15]).max() > 1e-6:
        raise InputError(f"{what} is transposed: its last row must be 0 0 0 1")
    rotation = transform[:3, :3]
    if np.abs(rotation @ rotation.T - np.eye(3)).max() > 0.05 or np.linalg.det(rotation) < 0:
        raise InputError(f"{what} is not a rotation and a shift")
    return transform


def pinhole(
    intrinsics: object, camera_from_lidar: Floats, distortion: Sequence[float] | None = None
) -> Calibration:
    matrix = _flat(intrinsics)
    if len(matrix) != 9 or not (matrix[0] > 0 and matrix[4] > 0) or matrix[6:8].any():
        raise InputError("a camera's intrinsics are not 3 × 3 by rows, with positive focal lengths")
    terms = list(distortion or ())
    if any(terms[5:]):
        raise InputError("a lens has more distortion terms than k1, k2, p1, p2 and k3")
    padded = tuple((terms + [0.0] * 5)[:5]) if any(terms) else ()
    return Calibration(matrix.reshape(3, 3), camera_from_lidar, padded)


def _flat(values: object) -> Floats:
    """Empty, unless all are finite numbers."""
    try:
        flat = np.asarray(values, float).ravel()
    except (TypeError, ValueError):
        return np.zeros(0)
    return flat if np.isfinite(flat).all() else np.zeros(0)


def quaternion_matrices(quaternions: object, *, scalar_first: bool) -> Floats:
    values = np.asarray(quaternions, float)
    lengths = np.abs(values).max(axis=-1)
    if not np.all((lengths > 1e-6) & (lengths < 1e6)):
        raise InputError("a rotation is zero or not a number")
    return Rotation.from_quat(values, scalar_first=scalar_first).as_matrix()


def euler_matrices(sequence: str, angles: object) -> Floats:
    values = np.asarray(angles, float)
    if not np.isfinite(values).all():
        raise InputError("an angle is not a finite number")
    return Rotation.from_euler(sequence, values).as_matrix()


def quarter_turn(count: int) -> Floats:
    """The transform that turns points `count` times anticlockwise about z."""
    once = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])
    return transform_of(np.linalg.matrix_power(once, count % 4))


def upright_boxes(
    lidar_from_source: Floats, centres: Floats, sizes: Floats, rotations: Floats, notes: Notes
) -> Floats:
    """Stand each box on whichever of its axes is nearest to vertical.

    Its heading is its first axis that is not that one: in a camera's frame, y is the height.
    """
    if not all(np.isfinite(values).all() for values in (centres, sizes, lidar_from_source)):
        raise InputError("a box's place or size is not a finite number")
    axes = lidar_from_source[:3, :3] @ rotations
    rows = np.arange(len(axes))
    up = np.abs(axes[:, 2]).argmax(axis=1)
    along = np.where(up == 0, 1, 0)
    tilted = int(np.sum(np.abs(axes[rows, 2, up]) < UPRIGHT_COSINE))
    notes.add("Pitch and roll are not kept: boxes stand upright in the scan", "object", tilted)
    return np.column_stack(
        [
            move_points(lidar_from_source, centres),
            *(sizes[rows, axis] for axis in (along, 3 - up - along, up)),
            np.arctan2(axes[rows, 1, along], axes[rows, 0, along]),
        ]
    )
