"""What goes into fusion and what comes out, as parallel arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, IntFlag
from functools import cached_property

import numpy as np

from fuselabel.geometry import CUBOID, RECTANGLE, Floats, Ints, Mask, as_boxes

ALTERNATIVES = 3
MAX_HIDDEN = 30
CUES = ("point_count", "camera_iou", "camera_score")
"""The points in a cuboid, and the image detection that its projection overlaps most."""
FRAMES_BEFORE = 5
FRAMES_AFTER = 3
"""How many of a scene's nearest frames, on each side, fusion reads."""
NO_TRACK = -1


class Vote(Enum):
    """Why a detector names no class for an object."""

    MISSED = -1
    ABSTAINED = -2
    NOT_RUN = -3


MISSED, ABSTAINED, NOT_RUN = (vote.value for vote in Vote)


class Flag(IntFlag):
    """Why a box deserves a look."""

    CLASS = 1
    POSITION = 2
    LONE_VOTE = 4
    DOUBTFUL = 8
    HEADING = 16


def _column(owner: object, name: str, dtype: type, length: int) -> None:
    values = np.require(getattr(owner, name), dtype, ["C", "W"])
    if values.shape != (length,):
        raise ValueError(f"{name} must hold one value for each of the {length} boxes")
    object.__setattr__(owner, name, values)


@dataclass(frozen=True, eq=False)
class Detections:
    """One detector's raw output on one frame. Scores may be on any scale; higher is surer."""

    boxes: Floats
    labels: Ints
    scores: Floats
    distributions: Floats | None = None
    """One row per box, one column per entry of `Detector.classes`."""
    cues: Floats | None = None
    """For cuboids, one row per box and one column per entry of `CUES`; NaN where unknown."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "boxes", as_boxes(self.boxes))
        _column(self, "labels", np.int64, len(self.boxes))
        _column(self, "scores", np.float64, len(self.boxes))
        if self.distributions is not None and len(self.distributions) != len(self.boxes):
            raise ValueError("distributions must hold one row for each box")
        if self.cues is not None and np.shape(self.cues) != (len(self.boxes), len(CUES)):
            raise ValueError("cues must hold one row for each box, and one column for each cue")


@dataclass(frozen=True)
class Detector:
    id: int
    classes: tuple[int, ...]
    min_score: float | None = None
    """The operating point of the published association, vote and counts."""


@dataclass(frozen=True)
class Bank:
    """A project's active detectors and classes. Reuse one: it caches its look-up tables."""

    detectors: tuple[Detector, ...]
    classes: tuple[int, ...]

    @cached_property
    def active(self) -> Mask:
        """By class id."""
        active = np.zeros(max(self.classes, default=0) + 1, np.bool_)
        active[list(self.classes)] = True
        return active

    def is_active(self, labels: Ints) -> Mask:
        return self.active.take(labels, mode="clip") & (labels >= 0) & (labels < len(self.active))

    @cached_property
    def knows(self) -> Mask:
        """By detector position and class id."""
        knows = np.zeros((len(self.detectors), len(self.active)), np.bool_)
        for row, detector in zip(knows, self.detectors, strict=True):
            row[list(set(detector.classes) & set(self.classes))] = True
        return knows

    @cached_property
    def ids(self) -> tuple[int, ...]:
        return tuple(detector.id for detector in self.detectors)

    @cached_property
    def class_set(self) -> frozenset[int]:
        return frozenset(self.classes)

    @cached_property
    def min_scores(self) -> Floats:
        floors = [-np.inf if d.min_score is None else d.min_score for d in self.detectors]
        return np.array(floors, np.float64)


@dataclass(frozen=True, eq=False)
class Frame:
    detections: Mapping[int, Detections]
    """By detector id. A detector that did not run is absent."""
    size: tuple[float, float] | None = None
    """Width and height of an image; None for a scan."""
    neighbours: tuple["Neighbour", ...] = ()
    """The nearest frames of its scene, in any order; none for a lone frame."""

    @property
    def box_columns(self) -> int:
        for detections in self.detections.values():
            return int(detections.boxes.shape[1])
        return CUBOID if self.size is None else RECTANGLE


@dataclass(frozen=True, eq=False)
class Correction:
    """A frame's objects as the annotator submitted them."""

    boxes: Floats
    labels: Ints
    measured: Mask
    """True where a person drew or moved the box; the others are fusion's own output."""
    ignored: Floats
    tracks: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """Unique within a scene, or NO_TRACK, which is also what leaving them out means."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "boxes", as_boxes(self.boxes))
        _column(self, "labels", np.int64, len(self.boxes))
        _column(self, "measured", np.bool_, len(self.boxes))
        regions = np.reshape(self.ignored, (-1, self.boxes.shape[1]))
        object.__setattr__(self, "ignored", as_boxes(regions))
        if not len(self.tracks):
            object.__setattr__(self, "tracks", np.full(len(self.boxes), NO_TRACK))
        _column(self, "tracks", np.int64, len(self.boxes))


@dataclass(frozen=True, eq=False)
class Neighbour:
    """Another frame of the same scene."""

    detections: Mapping[int, Detections]
    """Pass the same object wherever a frame appears, and a fit fuses it only once."""
    correction: Correction | None
    """None unless it has been checked."""
    gap: int
    """Its index in the scene less this frame's: negative for an earlier frame, never 0."""
    seconds: float | None = None
    """Its timestamp less this frame's."""
    here_from_there: Floats | None = None
    """For scans with ego poses, the 4 x 4 transform from its coordinates to this frame's."""


@dataclass(frozen=True, eq=False)
class Proposal:
    """A frame's candidates. Those not shown lost, and are offered faintly."""

    boxes: Floats
    labels: Ints
    shown: Mask
    confidence: Floats
    flags: Ints
    """Bit sets of `Flag`."""
    members: Ints
    """By candidate and position in the bank: the row in that detector's detections, or -1."""
    alternatives: Ints
    """The likeliest other classes, padded with -1."""
    alternative_probabilities: Floats
    tracks: Ints
    """The track that the candidate continues, or NO_TRACK. None appears twice."""
    carried: Mask
    """Whether it continues an object of a checked neighbour. It may then have no members."""

    def __len__(self) -> int:
        return len(self.boxes)
