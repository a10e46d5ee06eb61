"""What the client sends and gets. Fields that a newer server adds are passed over."""

import os
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from msgspec import Struct, field

Kind = Literal["image", "lidar"]
PathLike = str | os.PathLike[str]
OnProgress = Callable[[int, int | None], None]
"""Gets how much is done, and how much there is if that is known."""


class Detection(Struct, omit_defaults=True):
    label: str
    box: Sequence[float]
    """[x1, y1, x2, y2] in pixels, or [x, y, z, length, width, height, yaw]."""
    score: float
    distribution: Mapping[str, float] | None = None
    camera: str | None = None


class NewFrame(Struct, omit_defaults=True):
    name: str
    file: PathLike | bytes
    """A photo or a scan: where it is, or its content."""
    scene: str | None = None
    index: int | None = None
    timestamp: float | None = None
    ego_pose: Sequence[Sequence[float]] | None = None
    metadata: Mapping[str, Any] | None = None
    detections: Mapping[str, Sequence[Detection]] | None = None
    """By detector. One that is left out did not run; an empty list found nothing."""


class Problem(Struct):
    name: str
    message: str


class ImportReport(Struct):
    format: str
    dry_run: bool
    created: int
    imported: int
    objects: int
    unchanged: int
    kept: list[Problem]
    unmatched: list[Problem]
    errors: list[Problem]
    notes: list[str]


class PushReport(Struct):
    created: int = 0
    unchanged: int = 0
    updated: int = 0
    uploaded: int = 0
    """Files that were sent, since the server lacked them."""
    videos_unchanged: int = 0
    imports: dict[str, ImportReport] = {}
    """By detector, or under "labels" for those that lie in a folder of scans."""
    errors: list[Problem] = []
    notes: list[str] = []

    def add(self, other: "PushReport") -> None:
        self.created += other.created
        self.unchanged += other.unchanged
        self.updated += other.updated
        self.errors += other.errors


class ExportReport(Struct):
    frames: int
    splits: dict[str, int]
    notes: list[str]
    path: str = ""


class Class(Struct):
    id: int
    name: str
    archived: bool


class Detector(Struct):
    id: int
    name: str
    kind: str
    status: str
    classes: list[str]


class ProjectSummary(Struct):
    id: int
    name: str
    kind: Kind
    frames: dict[str, int] = {}
    """How many have each status, and the `total`."""


class ProjectDetails(Struct):
    id: int
    name: str
    kind: Kind
    classes: list[Class]
    detectors: list[Detector]


class Frame(Struct):
    id: int
    name: str
    status: str
    revision: int
    media: str
    width: int | None
    height: int | None
    scene: str | None


class Object(Struct, omit_defaults=True):
    label: str | None
    """None for an ignore region."""
    box: Sequence[float]
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    ignore: bool = False
    attributes: dict[str, bool | int | float | str] = {}
    confirmed: bool = False
    track: int | None = None
    confidence: float | None = None
    flags: list[str] = []


class Task(Struct):
    frame: Frame
    objects: list[Object]
    """The last revision, or else fusion's proposal."""
    candidates: list[Object]
    """What fusion chose not to show."""
