"""Frames that are read one by one, and join the queue as they come."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

LARGEST_BATCH = 128
LARGEST_PACED_BATCH = 1024
LONGEST_WAIT_SECONDS = 2

Item = TypeVar("Item")


def growing_batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    """The first frame should not wait for a hundred others to be read."""
    batch, size, started = [], 1, time.monotonic()
    for item in items:
        batch.append(item)
        if len(batch) >= size or time.monotonic() - started > LONGEST_WAIT_SECONDS:
            yield batch
            batch, size, started = [], min(2 * size, LARGEST_BATCH), time.monotonic()
    if batch:
        yield batch


def paced_batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    """For work that is done on a batch as a whole: each is as large as is quickly dealt with."""
    rest, size = iter(items), 1
    while batch := list(islice(rest, size)):
        started = time.monotonic()
        yield batch
        quick = time.monotonic() - started < LONGEST_WAIT_SECONDS / 2
        size = min(2 * size, LARGEST_PACED_BATCH) if quick else max(size // 2, 1)
