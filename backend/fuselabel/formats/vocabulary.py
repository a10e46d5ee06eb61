"""Files name their classes and tracks; the neutral model numbers them."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import count

from fuselabel.errors import InputError

# Written where a format gives every object an identity, for one that belongs to no track.
NO_TRACK = -1


class Classes:
    """Class names in the order in which they were met."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names: list[str] = []
        self._labels: dict[str, int] = {}
        for name in filter(str.strip, names):
            self.label(name)

    def label(self, name: str) -> int:
        if name not in self._labels:
            tidy = unicodedata.normalize("NFC", name.strip())
            if not tidy:
                raise InputError("an object has no class")
            if tidy not in self._labels:
                self._labels[tidy] = len(self.names)
                self.names.append(tidy)
            self._labels[name] = self._labels[tidy]
        return self._labels[name]


def number_tracks(keys: Iterable[str], tracks: dict[str, int]) -> dict[str, int]:
    """Add to `tracks`. Ids that are numbers stay; the others follow them, in the order given."""
    new = [key for key in dict.fromkeys(keys) if key not in tracks]
    tracks.update({key: int(key) for key in new if re.fullmatch("0|[1-9][0-9]{0,8}", key)})
    if others := [key for key in new if key not in tracks]:
        tracks.update(zip(others, count(max(tracks.values(), default=-1) + 1), strict=False))
    return tracks
