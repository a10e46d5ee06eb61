from collections.abc import Iterator, Sequence
from typing import TypeVar

FRAMES_PER_READ = 500

Item = TypeVar("Item")


def batches(items: Sequence[Item], size: int = FRAMES_PER_READ) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))
