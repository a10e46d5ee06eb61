"""Reading ahead of a model, and running batches in which a bad member fails alone."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Generic, NamedTuple, Protocol, TypeVar

from fuselabel_workers.detectors.interface import describe
from fuselabel_workers.detectors.settings import thread_count

WINDOW_BYTES = 512 * 2**20
MAX_READERS = 8


class Bulky(Protocol):
    @property
    def nbytes(self) -> int: ...


Key = TypeVar("Key")
Read = TypeVar("Read", bound=Bulky)
Item = TypeVar("Item")
Value = TypeVar("Value")


class Attempt(NamedTuple, Generic[Value]):
    """Either `value` or `error` is set. `seconds` is the member's share of its batch."""

    value: Value | None
    error: str | None
    seconds: float


def or_error(make: Callable[[], Value]) -> Value | str:
    try:
        return make()
    except Exception as error:
        return describe(error)


def read_in_windows(
    sources: Iterable[tuple[Key, Callable[[], Read]]], widest: int, first: int = 1
) -> Iterator[list[tuple[Key, Read | str]]]:
    """Read the next window while this one is in use. The `first` is narrow, to start soon.

    `sources` is advanced in the caller's thread, and their functions are called in others. Where
    one fails, its error stands in the window.
    """
    unread = iter(sources)
    pending: deque[tuple[Key, Future[Read | str]]] = deque()
    readers = ThreadPoolExecutor(min(thread_count(), MAX_READERS, widest + 1), "frame-reader")

    def read_ahead(count: int) -> None:
        for key, read in islice(unread, max(0, count - len(pending))):
            pending.append((key, readers.submit(or_error, read)))

    try:
        width, largest = first, 1
        read_ahead(width)
        while pending:
            taken = [pending.popleft() for _ in range(min(width, len(pending)))]
            window = [(key, future.result()) for key, future in taken]
            largest = max([largest, *(f.nbytes for _, f in window if not isinstance(f, str))])
            width = max(1, min(widest, width * 4, WINDOW_BYTES // largest))
            read_ahead(width)
            yield window
    finally:
        readers.shutdown(cancel_futures=True)


def batch_size(model: object) -> int:
    return getattr(model, "batch_size", 1)


def run_in_batches(
    model: object, run: Callable[[list[Item]], Iterable[Value]], items: list[Item]
) -> list[Attempt[Value]]:
    """A batch that fails is split in two. Running out of memory shrinks `model`'s batches."""
    attempts: list[Attempt[Value]] = []
    while batch := items[len(attempts) : len(attempts) + batch_size(model)]:
        attempts += _run_batch(model, run, batch)
    return attempts


def _run_batch(
    model: object, run: Callable[[list[Item]], Iterable[Value]], batch: list[Item]
) -> list[Attempt[Value]]:
    started = time.perf_counter()
    try:
        results = run(batch)
    except Exception as error:
        if len(batch) == 1:
            return [Attempt(None, describe(error), time.perf_counter() - started)]
        if isinstance(error, MemoryError) or "out of memory" in str(error).lower():
            setattr(model, "batch_size", len(batch) // 2)  # noqa: B010 (a model need not have one)
    else:
        share = (time.perf_counter() - started) / len(batch)
        return [Attempt(value, None, share) for _, value in zip(batch, results, strict=True)]
    # Outside the handler, whose traceback would keep the failed batch's memory alive.
    middle = len(batch) // 2
    return _run_batch(model, run, batch[:middle]) + _run_batch(model, run, batch[middle:])
