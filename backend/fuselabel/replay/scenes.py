"""What the server keeps of a scene while it is labelled: corrections, and the tracks it numbers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from fuselabel import fusion
from fuselabel.formats.replay_set import ReplaySet


class Scenes:
    """Frames know their scene and their index in it, but no time and no pose."""

    def __init__(self, data: ReplaySet, order: Sequence[int]) -> None:
        self._frames = data.frames
        self._corrections: dict[int, fusion.Correction] = {}
        self._next_track = 0
        members = defaultdict(list)
        for index in sorted(order):
            members[data.keys[index][0]].append(index)
        self._gaps: dict[int, dict[int, int]] = {}
        for indices in members.values():
            numbers = _frame_numbers([data.keys[index][1] for index in indices])
            row = list(zip(numbers, indices, strict=True))
            for place, (number, index) in enumerate(row):
                near = row[max(place - fusion.FRAMES_BEFORE, 0) : place + 1 + fusion.FRAMES_AFTER]
                self._gaps[index] = {other: n - number for n, other in near if other != index}

    def frame(self, index: int) -> fusion.Frame:
        neighbours = tuple(
            fusion.Neighbour(self._frames[other].detections, self._corrections.get(other), gap)
            for other, gap in self._gaps[index].items()
        )
        return replace(self._frames[index], neighbours=neighbours)

    def submit(
        self, index: int, frame: fusion.Frame, correction: fusion.Correction
    ) -> fusion.Correction:
        """Link the objects that have no track, and number those that are new."""
        tracks = fusion.link_tracks(frame, correction)
        new = np.flatnonzero(tracks == fusion.NO_TRACK)
        tracks[new] = self._next_track + np.arange(len(new))
        self._next_track += len(new)
        self._corrections[index] = replace(correction, tracks=tracks)
        return self._corrections[index]


def _frame_numbers(names: Sequence[str]) -> Sequence[int]:
    """The names if they are rising numbers, or else the places in the list."""
    numbers = [int(name) for name in names if name.isdecimal() and len(name) < 19]
    rising = len(numbers) == len(names) and all(a < b for a, b in pairwise(numbers))
    return numbers if rising else range(len(names))
