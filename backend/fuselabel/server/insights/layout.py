"""What each cell of the sums counts. The numbers here are stored."""

from enum import IntEnum
from typing import NamedTuple

from fuselabel.fusion import Flag

HOUR, DAY = 3600, 86400
ACTIVE_EDGES = (2, 5, 10, 20, 30, 60, 120, 300, 600)
"""Seconds, between the bars of active time."""
CONFIDENCE_BINS, CONFIDENCE_UNIT = 10, 10_000
FLAG_ROWS = ("none", "any", *(str(flag.name).lower() for flag in Flag))
FIRST_PERIOD, PERIODS_PER_DOUBLING = 10, 8


class Table(IntEnum):
    """The comments give the rows, then the columns."""

    FRAMES = 0  # Source; checked frames
    CLASSES = 1  # class; objects
    CHECKED = 2  # 0; the minute in which the frame was first checked
    PEOPLE = 3  # user; Work
    HOURLY = 4  # user; the hour of a submission
    ACTIVE = 5  # bar; submissions, milliseconds
    CONFIDENCE = 6  # bin; boxes, right ones, the sum of their confidences
    FLAGS = 7  # FLAG_ROWS; boxes, right ones
    SPEED = 8  # detector; timed frames, microseconds
    # From here on, each period has its own sums.
    SHOWN = 16  # 0; frames, then Outcome
    RAN = 17  # detector; shown frames, their objects
    ALONE = 18  # detector; rank of the score, with verdicts as layers
    AGREEMENT = 19  # whether blind; shares.Sample
    PACE = 20  # whether blind; objects of timed frames, milliseconds


class Source(IntEnum):
    """Where a frame's labels began."""

    SHOWN = 0
    BLIND = 1
    IMPORTED = 2
    UNOPENED = 3


class Work(NamedTuple):
    frames: int = 0
    submissions: int = 0
    objects: int = 0
    timed: int = 0
    milliseconds: int = 0
    rejected: int = 0
    fixed: int = 0


def period_of(place: int) -> int:
    """Periods lengthen as the project grows, so 200,000 frames make about a hundred."""
    step = place // FIRST_PERIOD
    doublings = max(step.bit_length() - PERIODS_PER_DOUBLING.bit_length(), 0)
    return (step >> doublings) + PERIODS_PER_DOUBLING * doublings
