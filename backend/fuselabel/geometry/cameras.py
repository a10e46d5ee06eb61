"""Calibrated cameras and rigid moves. A transform is named by both frames: `camera_from_lidar`."""

from dataclasses import dataclass

import numpy as np

from fuselabel.geometry.arrays import Floats

# Nearer than this a point's projection is meaningless, so edges are cut here.
NEAR_METRES = 0.1
CORNER_SIGNS = np.array([[x, y, z] for x in (1, -1) for y in (1, -1) for z in (1, -1)], float)
EDGES = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])


@dataclass(frozen=True, eq=False)
class Calibration:
    """A pinhole camera, with x right, y down and z forward."""

    intrinsics: Floats
    camera_from_lidar: Floats
    distortion: tuple[float, ...] = ()
    """OpenCV's k1, k2, p1, p2 and k3; empty for a rectified photo."""


def move_points(new_from_old: Floats, points: Floats) -> Floats:
    return points @ new_from_old[:3, :3].T + new_from_old[:3, 3]


def move_cuboids(new_from_old: Floats, boxes: Floats) -> Floats:
    """Both frames have z up. The heading goes through the rotation; the boxes stay upright."""
    ahead = np.column_stack([np.cos(boxes[:, 6]), np.sin(boxes[:, 6])]) @ new_from_old[:2, :2].T
    yaws = np.arctan2(ahead[:, 1], ahead[:, 0])
    return np.column_stack([move_points(new_from_old, boxes[:, :3]), boxes[:, 3:6], yaws])


def cuboid_corners(boxes: Floats) -> Floats:
    """By box, eight corners in the order of `CORNER_SIGNS`; the first four are the front."""
    along, across, up = (CORNER_SIGNS * boxes[:, None, 3:6] / 2).transpose(2, 0, 1)
    cos, sin = np.cos(boxes[:, 6:]), np.sin(boxes[:, 6:])
    turned = np.stack([along * cos - across * sin, along * sin + across * cos, up], axis=-1)
    corners: Floats = turned + boxes[:, None, :3]
    return corners


def to_pixels(calibration: Calibration, in_camera: Floats) -> Floats:
    """Project points that lie in front of the camera."""
    x, y = in_camera[..., 0] / in_camera[..., 2], in_camera[..., 1] / in_camera[..., 2]
    if calibration.distortion:
        k1, k2, p1, p2, k3 = calibration.distortion
        # Far outside the photo the polynomial folds back, and would put points inside it.
        shrink = np.sqrt(np.minimum(1, _fold_radius_squared(k1, k2, k3) / (x * x + y * y + 1e-12)))
        x, y = x * shrink, y * shrink
        r2 = x * x + y * y
        radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
        x, y = (
            x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
            y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y),
        )
    return np.stack([x, y, np.ones_like(x)], axis=-1) @ calibration.intrinsics[:2].T


def cuboids_to_rectangles(calibration: Calibration, boxes: Floats) -> Floats:
    """The bounds of each cuboid's image, not clipped to the photo; NaN if it is wholly behind."""
    corners = move_points(calibration.camera_from_lidar, cuboid_corners(boxes))
    start, end = corners[:, EDGES[:, 0]], corners[:, EDGES[:, 1]]
    crosses = (start[..., 2] < NEAR_METRES) != (end[..., 2] < NEAR_METRES)
    share = (NEAR_METRES - start[..., 2]) / np.where(crosses, end[..., 2] - start[..., 2], 1)
    points = np.concatenate([corners, start + share[..., None] * (end - start)], axis=1)
    seen = np.concatenate([corners[..., 2] >= NEAR_METRES, crosses], axis=1)
    pixels = to_pixels(calibration, np.where(seen[..., None], points, np.nan))
    return np.hstack([np.fmin.reduce(pixels, axis=1), np.fmax.reduce(pixels, axis=1)])


def _fold_radius_squared(k1: float, k2: float, k3: float) -> float:
    """Where the distorted radius stops growing."""
    roots = np.roots([7 * k3, 5 * k2, 3 * k1, 1])
    return float(min((r.real for r in roots if r.imag == 0 and r.real > 0), default=np.inf))
