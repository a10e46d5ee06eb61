"""Files name their classes and tracks; the neutral model numbers them."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import count
from typing import Any

from fuselabel.errors import InputError

# Written where a format gives every object an identity, for one that belongs to no track.
NO_TRACK = -1
# Formats in which every box has a class get this one for ignore regions.
IGNORE_CLASS = "ignore_region"
MAX_CLASSES = 50_000


class Classes:
    """Class names in the order in which they were met."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names: list[str] = []
        self._labels: dict[str, int] = {}
        self.declared: set[int] = set()
        """Labels that a file lists ahead of its boxes. They count even if no box has them."""
        self.ids: dict[int, int] = {}
        """By label, COCO's category id. No two are the same."""
        self.colors: dict[int, str] = {}
        self.attributes: dict[int, list[dict[str, Any]]] = {}
        """By label, each with `name`, `kind` (boolean, choice or text) and `options`."""
        for name in filter(str.strip, names):
            self.label(name)

    def declare(self, name: str) -> int:
        label = self.label(name)
        self.declared.add(label)
        return label

    def label(self, name: str) -> int:
        if name not in self._labels:
            tidy = unicodedata.normalize("NFC", name.strip()).replace("\xa0", " ")
            if not tidy:
                raise InputError("an object has no class")
            if re.search("[\0\ud800-\udfff]", tidy):
                raise InputError(f"{tidy[:200]!a} cannot be a class's name")
            if tidy not in self._labels:
                if len(self.names) == MAX_CLASSES:
                    raise InputError(f"there are more than the limit of {MAX_CLASSES:,} classes")
                self._labels[tidy] = len(self.names)
                self.names.append(tidy)
            self._labels[name] = self._labels[tidy]
        return self._labels[name]


def is_ignore_class(name: str) -> bool:
    return name == IGNORE_CLASS


def number_tracks(keys: Iterable[str], tracks: dict[str, int]) -> dict[str, int]:
    """Add to `tracks`. Ids that are numbers stay; the others follow them, in the order given."""
    new = [key for key in dict.fromkeys(keys) if key not in tracks]
    tracks.update({key: int(key) for key in new if re.fullmatch("0|[1-9][0-9]{0,8}", key)})
    if others := [key for key in new if key not in tracks]:
        tracks.update(zip(others, count(max(tracks.values(), default=-1) + 1), strict=False))
    return tracks
