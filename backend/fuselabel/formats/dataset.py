"""The neutral model through which every label format passes."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from fuselabel.geometry import Floats
from fuselabel.geometry.cameras import Calibration

Kind = Literal["image", "lidar"]
Attributes = Mapping[str, bool | int | float | str]
# The attribute in which an ignore region keeps the class of the crowd that it was made from.
IGNORED_CLASS = "class"


def counted(count: int, unit: str) -> str:
    return f"{count:,} {unit}{'' if count == 1 else 'es' if unit.endswith('x') else 's'}"


class Notes:
    """What could not be kept, for the person who imports or exports. Each is said once."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()

    def add(self, text: str, unit: str = "", count: int = 1) -> None:
        """`unit` names what is counted, in the singular; without it no number is shown."""
        if count:
            self._counts[text, unit] += count

    def __iter__(self) -> Iterator[str]:
        for (text, unit), count in list(self._counts.items()):
            yield f"{text} ({counted(count, unit)})" if unit else text

    def __len__(self) -> int:
        return len(self._counts)


class LabelledObject(msgspec.Struct, frozen=True, gc=False):
    """`label` indexes the data set's classes; an ignore region has none."""

    label: int | None
    box: Sequence[float]
    attributes: Attributes
    track: int | None = None
    """The same for one object throughout its scene."""
    score: float | None = None
    provenance: Mapping[str, Any] | None = None
    """Who or what made the box. Written as it is."""


class Detection(NamedTuple):
    """A detector's raw box, whose class need not be one of the data set's."""

    label: str
    box: Sequence[float]
    score: float


@dataclass(frozen=True, eq=False, slots=True)
class FrameCamera:
    name: str
    media: str
    width: int
    height: int
    calibration: Calibration


@dataclass(eq=False, slots=True)
class LabelledFrame:
    id: int
    name: str
    width: int | None
    height: int | None
    objects: Sequence[LabelledObject]
    media: str = ""
    scene: str | None = None
    index: int | None = None
    timestamp: float | None = None
    cameras: Sequence[FrameCamera] = ()
    world_from_lidar: Floats | None = None
    metadata: Mapping[str, Any] | None = None
    split: str | None = None
    """`train`, `val` or `test`."""
    imported_id: int | None = None
    """The image's id in the COCO file that its labels came from."""
    detections: Mapping[str, Sequence[Detection]] | None = None
    """By detector, for replay sets. One that did not run on the frame has no entry."""

    def origin(self, layout: str) -> Mapping[str, Any]:
        """What was kept from the folder that the frame came from, if it had this layout."""
        kept = (self.metadata or {}).get(layout)
        return kept if isinstance(kept, dict) else {}

    @property
    def quarter_turns(self) -> int:
        """How the scan was turned before it was stored."""
        turns = self.origin("nuscenes").get("quarter_turns")
        return turns if isinstance(turns, int) else 0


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
    notes: Notes = field(default_factory=Notes)
    """Whatever the folder holds that is not kept. It may grow while the frames are read."""
