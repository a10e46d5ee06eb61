"""All files are read before anything is written, and what they hold waits on disk meanwhile."""

import os
import pickle
from collections.abc import Iterator, Mapping
from typing import IO, TypeVar

Item = TypeVar("Item")


class Shelf(Mapping[str, Item]):
    """By frame name. The file is an unnamed temporary one, which several shelves may share."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets: dict[str, int] = {}

    def __setitem__(self, name: str, item: Item) -> None:
        self._offsets[name] = self._file.seek(0, os.SEEK_END)
        pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)

    def __getitem__(self, name: str) -> Item:
        self._file.seek(self._offsets[name])
        item: Item = pickle.load(self._file)
        return item

    def __iter__(self) -> Iterator[str]:
        return iter(self._offsets)

    def __len__(self) -> int:
        return len(self._offsets)

    def discard(self, name: str) -> None:
        self._offsets.pop(name, None)
