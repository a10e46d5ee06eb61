"""A lidar frame's cameras, pose and earlier sweeps, as stored."""

from typing import Annotated

import numpy as np
from pydantic import Field
from typing_extensions import TypedDict

from fuselabel.geometry.cameras import Calibration

Matrix = list[list[float]]


class Camera(TypedDict):
    name: str
    media: str
    width: int
    height: int
    intrinsics: Annotated[Matrix, Field(description="3 × 3, by rows")]
    camera_from_lidar: Annotated[
        Matrix, Field(description="4 × 4, by rows; the camera has x right, y down, z forward")
    ]
    distortion: Annotated[list[float], Field(description="OpenCV's k1, k2, p1, p2, k3, or empty")]


class Sweep(TypedDict):
    media: str
    timestamp: float
    world_from_lidar: Matrix


def calibration_of(camera: Camera) -> Calibration:
    return Calibration(
        np.array(camera["intrinsics"]),
        np.array(camera["camera_from_lidar"]),
        tuple(camera["distortion"]),
    )
