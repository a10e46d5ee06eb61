"""What every lidar detector takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fuselabel.formats.images import open_image
from fuselabel.formats.scans import Scan
from fuselabel.geometry import Floats
from fuselabel.geometry.cameras import Calibration
from fuselabel_workers.detectors.interface import Found, Pixels


class Cuboids(Found):
    """`boxes` are x, y, z, length, width, height, yaw, about the centre, in the scan's axes."""

    BOX_LENGTH = 7
    # In map coordinates, float32 would round a position to half a metre.
    BOX_TYPE = np.float64


@dataclass(frozen=True, eq=False)
class Camera:
    name: str
    calibration: Calibration
    read: Callable[[], bytes]

    @cached_property
    def pixels(self) -> Pixels:
        return np.asarray(open_image(self.read()))


@dataclass(frozen=True, eq=False)
class Sweep:
    seconds_before: float
    frame_from_sweep: Floats
    read: Callable[[], Scan]

    @cached_property
    def scan(self) -> Scan:
        """In the sweep's own coordinates."""
        return self.read()


@dataclass(frozen=True, eq=False)
class LidarFrame:
    """Photos and sweeps are fetched when first used. The bank shares them: change nothing."""

    scan: Scan
    cameras: Sequence[Camera] = ()
    sweeps: Sequence[Sweep] = ()
    """The newest first."""

    @property
    def nbytes(self) -> int:
        return self.scan.xyz.nbytes


class ScanDetector(ABC):
    classes: list[str]
    version: str
    uses_prompts = False

    @abstractmethod
    def detect_scan(self, frame: LidarFrame) -> Cuboids: ...
