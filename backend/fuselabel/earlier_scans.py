"""Where and when earlier scans lie, as seen from a frame whose detector takes sweeps."""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

import numpy as np

from fuselabel.geometry import Floats

MAX_EARLIER_FRAMES = 10
# Most lidars turn ten times a second.
SECONDS_PER_INDEX = 0.1

Source = TypeVar("Source")


class Moment(NamedTuple):
    timestamp: float | None
    scene_index: int | None
    world_from_lidar: Floats | list[list[float]] | None


def place_earlier(
    here: Moment, others: Iterable[tuple[Source, Moment]]
) -> list[tuple[Source, float, Floats]]:
    """Those known to be earlier, newest first, with their age in seconds and `here_from_there`."""
    if here.world_from_lidar is None:
        return []
    here_from_world = np.linalg.inv(here.world_from_lidar)
    placed = [
        (source, age, here_from_world @ there.world_from_lidar)
        for source, there in others
        if there.world_from_lidar is not None and (age := _age(here, there)) > 0
    ]
    return sorted(placed, key=lambda each: each[1])


def _age(here: Moment, there: Moment) -> float:
    if here.timestamp is not None and there.timestamp is not None:
        return here.timestamp - there.timestamp
    if here.scene_index is not None and there.scene_index is not None:
        return (here.scene_index - there.scene_index) * SECONDS_PER_INDEX
    return 0
