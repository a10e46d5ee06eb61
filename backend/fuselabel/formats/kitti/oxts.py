"""KITTI's GPS and IMU records, as poses in a frame with x east, y north and z up."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from fuselabel.errors import InputError
from fuselabel.formats.files import read_rows, to_numbers
from fuselabel.formats.poses import euler_matrices
from fuselabel.geometry import Floats

EARTH_RADIUS = 6_378_137
VALUES_PER_RECORD = 30


def read_oxts(path: Path) -> Floats:
    """By frame, `world_from_imu`. The drive starts at the origin."""
    records = []
    for line, words in read_rows(path):
        if len(words) < 6:
            raise InputError(f"line {line}: expected latitude, longitude, altitude and 3 angles")
        records.append(to_numbers(words[:6], line))
        if abs(records[-1][0]) >= 90:
            raise InputError(f"line {line}: {words[0]} is not a latitude")
    if not records:
        return np.zeros((0, 4, 4))
    table = np.array(records)
    latitudes, longitudes = np.radians(table[:, :2].T)
    # Mercator, at the scale of the first latitude, as in KITTI's development kit.
    scale = EARTH_RADIUS * np.cos(latitudes[0])
    places = np.column_stack(
        [scale * longitudes, scale * np.arcsinh(np.tan(latitudes)), table[:, 2]]
    )
    poses = np.tile(np.eye(4), (len(table), 1, 1))
    poses[:, :3, :3] = euler_matrices("xyz", table[:, 3:])
    poses[:, :3, 3] = places - places[0]
    return poses


def oxts_line(world_from_imu: Floats) -> str:
    """The world's origin is put at latitude and longitude 0; speeds and accuracies are 0."""
    x, y, z = world_from_imu[:3, 3]
    place = np.degrees([np.arctan(np.sinh(y / EARTH_RADIUS)), x / EARTH_RADIUS])
    angles = Rotation.from_matrix(world_from_imu[:3, :3]).as_euler("xyz")
    values = [f"{value:.13f}" for value in (*place, z, *angles)]
    return " ".join(values + ["0"] * (VALUES_PER_RECORD - len(values))) + "\n"
