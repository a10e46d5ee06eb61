"""Cameras, poses and sweeps as they are pushed, with checks for the usual slips."""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import AfterValidator, Field

from fuselabel.server.fields import Name, Number, StrictModel, UploadedMedia, check_distinct
from fuselabel.server.frames.rig import Camera, Matrix, Sweep
from fuselabel.worker_protocol import MAX_COORDINATE

MAX_CAMERAS = 64
MAX_SWEEPS = 32
PINHOLE_LENSES = ("pinhole", "plumb_bob", "radtan", "brown_conrady")
# Calibration files are often rounded to two or three decimals.
ROTATION_TOLERANCE = 0.03

Entry = Annotated[Number, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Rows = Annotated[list[Annotated[list[Entry], Field(max_length=4)]], Field(max_length=4)]


def _rigid(rows: Matrix) -> Matrix:
    if len(rows) not in (3, 4) or any(len(row) != 4 for row in rows):
        raise ValueError("must be 4 × 4, or 3 × 4, by rows")
    if len(rows) == 4 and not np.allclose(rows[3], (0, 0, 0, 1), atol=1e-6):
        raise ValueError("its last row must be 0, 0, 0, 1; is it transposed?")
    rotation = np.array(rows)[:3, :3]
    if np.abs(rotation @ rotation.T - np.eye(3)).max() > ROTATION_TOLERANCE:
        raise ValueError("must only turn and shift; this one also stretches")
    if np.linalg.det(rotation) < 0:
        raise ValueError("must only turn and shift; this one also mirrors")
    return [*rows[:3], [0.0, 0.0, 0.0, 1.0]]


def _intrinsic(rows: Matrix) -> Matrix:
    if len(rows) != 3 or any(len(row) != 3 for row in rows):
        raise ValueError("must be 3 × 3, by rows")
    if not np.allclose(rows[2], (0, 0, 1), atol=1e-6):
        raise ValueError("its last row must be 0, 0, 1; is it transposed?")
    if min(rows[0][0], rows[1][1]) <= 0:
        raise ValueError("its focal lengths must be above 0")
    return rows


def _five_terms(terms: list[float]) -> list[float]:
    if any(terms[5:]):
        raise ValueError(
            "OpenCV's rational lens model is not supported; undistort the photos first"
        )
    if any(terms) and len(terms) < 4:
        raise ValueError("must be k1, k2, p1, p2 and optionally k3")
    return [*terms, 0.0][:5] if any(terms) else []


def _pinhole(lens: str) -> str:
    if lens.lower() not in PINHOLE_LENSES:
        raise ValueError(f"a {lens!r} lens is not supported; undistort the photos to pinhole first")
    return lens


Pose = Annotated[Rows, AfterValidator(_rigid)]


class KnownMedia(NamedTuple):
    id: str
    kind: str
    width: int | None
    height: int | None


class PushedCamera(StrictModel):
    name: Name
    media: UploadedMedia
    intrinsics: Annotated[Rows, AfterValidator(_intrinsic)] = Field(description="3 × 3, by rows")
    camera_from_lidar: Pose = Field(description="The camera has x right, y down and z forward")
    distortion: Annotated[list[Entry], Field(max_length=14), AfterValidator(_five_terms)] = Field(
        [], description="OpenCV's k1, k2, p1, p2, k3"
    )
    lens: Annotated[Name, AfterValidator(_pinhole)] = "pinhole"

    def stored(self, photo: KnownMedia) -> Camera:
        return {
            "name": self.name,
            "media": self.media,
            "width": photo.width or 0,
            "height": photo.height or 0,
            "intrinsics": self.intrinsics,
            "camera_from_lidar": self.camera_from_lidar,
            "distortion": self.distortion,
        }


class PushedSweep(StrictModel):
    media: UploadedMedia
    timestamp: Number
    ego_pose: Pose

    def stored(self) -> Sweep:
        return {"media": self.media, "timestamp": self.timestamp, "world_from_lidar": self.ego_pose}


def _named_apart(cameras: list[PushedCamera]) -> list[PushedCamera]:
    check_distinct([camera.name for camera in cameras])
    return cameras


Cameras = Annotated[list[PushedCamera], Field(max_length=MAX_CAMERAS), AfterValidator(_named_apart)]
Sweeps = Annotated[list[PushedSweep], Field(max_length=MAX_SWEEPS)]
