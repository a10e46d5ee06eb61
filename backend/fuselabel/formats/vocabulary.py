"""Files name their classes and tracks; the neutral model numbers them."""

import re
from collections.abc import Iterable


class Classes:
    """Class names in the order in which they were met."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names: list[str] = []
        self._labels: dict[str, int] = {}
        for name in names:
            self.label(name)

    def label(self, name: str) -> int:
        if name not in self._labels:
            self._labels[name] = len(self.names)
            self.names.append(name)
        return self._labels[name]


def number_tracks(keys: Iterable[str]) -> dict[str, int]:
    """Ids that are numbers stay; the others follow them, in the order given."""
    distinct = list(dict.fromkeys(keys))
    tracks = {key: int(key) for key in distinct if re.fullmatch("0|[1-9][0-9]{0,8}", key)}
    others = [key for key in distinct if key not in tracks]
    start = max(tracks.values(), default=-1) + 1
    return tracks | {key: track for track, key in enumerate(others, start)}
