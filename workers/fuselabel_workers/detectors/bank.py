"""Run several detectors over a stream of frames."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import numpy as np

from fuselabel.formats.images import open_image
from fuselabel_workers.detectors.interface import Detector, Found, Pixels, describe
from fuselabel_workers.detectors.settings import thread_count

Key = TypeVar("Key")

# A window of several batches gives frames of one shape the chance to meet.
BATCHES_PER_WINDOW = 2
WINDOW_BYTES = 512 * 2**20
MAX_READERS = 8


@dataclass(frozen=True)
class Outcome:
    """Either `found` or `error` is set. `seconds` is the frame's share of its batch."""

    found: Found | None
    error: str | None
    seconds: float
    image_size: tuple[int, int] | None = None
    """The upright image's width and height, unless it could not be read."""


def run_bank(
    detectors: Sequence[Detector], images: Iterable[tuple[Key, Callable[[], bytes]]]
) -> Iterator[tuple[Key, list[Outcome]]]:
    """Yield each frame, in the order given, with one outcome per detector.

    `images` is advanced in the caller's thread, a little ahead of the results. The functions that
    give the bytes are called in other threads.
    """
    largest_batch = max(map(_batch_size, detectors), default=1)
    widest = 1 if largest_batch == 1 else largest_batch * BATCHES_PER_WINDOW
    for window in _decoded_windows(iter(images), widest):
        readable = {i: frame for i, (_, frame) in enumerate(window) if not isinstance(frame, str)}
        by_detector = [_run_detector(detector, readable) for detector in detectors]
        for index, (key, frame) in enumerate(window):
            if isinstance(frame, str):
                yield key, [Outcome(None, frame, 0.0)] * len(detectors)
            else:
                yield key, [outcomes[index] for outcomes in by_detector]


def _decoded_windows(
    images: Iterator[tuple[Key, Callable[[], bytes]]], widest: int
) -> Iterator[list[tuple[Key, Pixels | str]]]:
    """Decode the next window while this one is in use. The first is one frame, to start soon."""
    pending: deque[tuple[Key, Future[Pixels | str]]] = deque()
    readers = ThreadPoolExecutor(min(thread_count(), MAX_READERS, widest + 1), "frame-reader")

    def read_ahead(count: int) -> None:
        for key, read in islice(images, max(0, count - len(pending))):
            pending.append((key, readers.submit(_decode, read)))

    try:
        width, largest = 1, 1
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


def _decode(read: Callable[[], bytes]) -> Pixels | str:
    try:
        return np.asarray(open_image(read()))
    except Exception as error:
        return describe(error)


def _run_detector(detector: Detector, frames: dict[int, Pixels]) -> dict[int, Outcome]:
    # Models resize, so it is the aspect ratio that decides which frames share an input shape.
    waiting = sorted(frames, key=lambda index: frames[index].shape[0] / frames[index].shape[1])
    outcomes: dict[int, Outcome] = {}
    while waiting:
        size = _batch_size(detector)
        batch, waiting = waiting[:size], waiting[size:]
        outcomes.update(zip(batch, _run_batch(detector, [frames[i] for i in batch]), strict=True))
    return outcomes


def _run_batch(detector: Detector, batch: list[Pixels]) -> list[Outcome]:
    sizes = [(image.shape[1], image.shape[0]) for image in batch]
    started = time.perf_counter()
    try:
        results = detector.detect(batch)
    except Exception as error:
        if len(batch) == 1:
            return [Outcome(None, describe(error), time.perf_counter() - started, sizes[0])]
        if isinstance(error, MemoryError) or "out of memory" in str(error).lower():
            setattr(detector, "batch_size", len(batch) // 2)  # noqa: B010 (not in the protocol)
    else:
        share = (time.perf_counter() - started) / len(batch)
        return [Outcome(f, None, share, size) for f, size in zip(results, sizes, strict=True)]
    # Outside the handler, whose traceback would keep the failed batch's memory alive.
    middle = len(batch) // 2
    return _run_batch(detector, batch[:middle]) + _run_batch(detector, batch[middle:])


def _batch_size(detector: Detector) -> int:
    return getattr(detector, "batch_size", 1)
