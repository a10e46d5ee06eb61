"""How a data set's scans lie, and how to make one of ours look like them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np

from fuselabel.formats.scans import Scan
from fuselabel.geometry import Floats
from fuselabel.geometry.cameras import move_points
from fuselabel.points.ground import heights_above_ground
from fuselabel_workers.detectors.interface import LoadError

# A scan whose points lie around a place this far from the origin is in a map's coordinates.
MAX_SENSOR_DISTANCE = 200
GROUND_RADIUS = 20
GROUND_TOLERANCE = 0.5
INTENSITY_SCALES = (255, 4095, 65535)
Positive = Annotated[float, msgspec.Meta(gt=0)]


class Conventions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    quarter_turns: int = 0
    """How often our points, with x forward, turn anticlockwise about z to become the model's."""
    intensity: Positive | None = None
    """The value of a full return. None leaves the file's values as they are."""
    ground: float | None = None
    """The z of the ground under the sensor. None leaves the scan at its height."""
    sweep_seconds: Positive = 0.1


@dataclass(frozen=True)
class Dataset:
    conventions: Conventions
    floor: float
    """Where the range of mmdet3d's own configs begins in z."""
    camera: str | None = None
    """The one camera that its models look through, if they do not take them all."""


DATASETS = {
    "KittiDataset": Dataset(Conventions(0, 1, -1.73, 0.1), floor=-3, camera="CAM2"),
    "NuScenesDataset": Dataset(Conventions(1, 255, -1.84, 0.05), floor=-5),
    "LyftDataset": Dataset(Conventions(2, 255, -1.83, 0.2), floor=-5),
    "WaymoDataset": Dataset(Conventions(0, 1, 0, 0.1), floor=-2),
}


def conventions_of(dataset: str, floor: float | None, chosen: Mapping[str, Any]) -> Conventions:
    """`chosen` is the config's own `fuselabel = dict(...)`."""
    known = DATASETS.get(dataset)
    usual = msgspec.structs.asdict(known.conventions) if known else {}
    if known and floor not in (None, known.floor):
        # The range was changed to suit another sensor's data, stored in this data set's layout.
        del usual["ground"]
    try:
        return msgspec.convert(usual | dict(chosen), Conventions)
    except msgspec.ValidationError as error:
        raise LoadError(f"the config's `fuselabel` setting is wrong: {error}") from error


def model_from_scan(xyz: Floats, conventions: Conventions) -> Floats:
    """The rigid move that puts the sensor where the model expects it."""
    # Points are densest near the sensor, so their median is near it too.
    middle = np.median(xyz, axis=0)
    origin = middle if np.hypot(*middle[:2]) > MAX_SENSOR_DISTANCE else np.zeros(3)
    if conventions.ground is not None:
        near = xyz[np.abs(xyz[:, :2] - origin[:2]).max(axis=1) < GROUND_RADIUS]
        if len(near):
            too_high = np.median(near[:, 2] - heights_above_ground(near)) - conventions.ground
            origin[2] = too_high if abs(too_high) > GROUND_TOLERANCE else 0
    move = np.eye(4)
    move[:2, :2] = np.linalg.matrix_power([[0, -1], [1, 0]], conventions.quarter_turns % 4)
    move[:3, 3] = -move[:3, :3] @ origin
    return move


def intensity_gain(scan: Scan, conventions: Conventions) -> float:
    """Files do not state their scale, so it is the smallest usual one that holds the values."""
    if conventions.intensity is None or scan.intensity is None:
        return 1
    # On a scale of 0 to 1, some sensors let reflectors go far past the end.
    if np.percentile(scan.intensity, 95) <= 1:
        return conventions.intensity
    brightest = float(scan.intensity.max())
    return conventions.intensity / next((s for s in INTENSITY_SCALES if brightest <= s), brightest)


def as_table(scan: Scan, move: Floats, gain: float, columns: int) -> bytes:
    """Float32 rows of x, y, z and intensity. What a model takes beyond them is unknown, so 0."""
    table = np.zeros((len(scan.xyz), columns), "<f4")
    table[:, :3] = move_points(move, scan.xyz)
    if scan.intensity is not None and columns > 3:
        table[:, 3] = scan.intensity * gain
    return table.tobytes()
