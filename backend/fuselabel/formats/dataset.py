"""The neutral model through which every label format passes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fuselabel.geometry import Floats
from fuselabel.geometry.cameras import Calibration


@dataclass(frozen=True, slots=True)
class LabelledObject:
    """`label` indexes the data set's classes; an ignore region has none."""

    label: int | None
    box: Sequence[float]
    attributes: Mapping[str, bool | int | float | str]
    track: int | None = None
    """The same for one object throughout its scene."""


@dataclass(frozen=True, slots=True)
class LabelledFrame:
    id: int
    name: str
    width: int | None
    height: int | None
    objects: Sequence[LabelledObject]


@dataclass(frozen=True, eq=False)
class FolderCamera:
    name: str
    photo: Path
    calibration: Calibration


@dataclass(frozen=True, eq=False)
class FolderFrame:
    """A scan in someone's folder. Poses, calibration and boxes are already in our axes."""

    name: str
    scan: Path
    quarter_turns: int = 0
    """How often the file's points must turn anticlockwise about z to have x forward."""
    scene: str | None = None
    index: int | None = None
    timestamp: float | None = None
    cameras: Sequence[FolderCamera] = ()
    world_from_lidar: Floats | None = None
    sweeps: Sequence["FolderFrame"] = ()
    """Earlier scans that are not labelled themselves, newest first."""
    metadata: Mapping[str, Any] | None = None
    objects: Sequence[LabelledObject] | None = None
    """None if the frame has no labels, which differs from having been found empty."""


@dataclass(frozen=True)
class UnreadableFrame:
    name: str
    message: str


@dataclass(frozen=True)
class LidarFolder:
    layout: str
    """As shown to people, such as "KITTI tracking"."""
    classes: Sequence[str]
    frame_count: int
    frames: Callable[[], Iterator[FolderFrame | UnreadableFrame]]
    notes: list[str] = field(default_factory=list)
    """Whatever the folder holds that is not kept. It may grow while the frames are read."""
