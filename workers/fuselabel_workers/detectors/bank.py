"""Run several detectors over a stream of frames."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from fuselabel.formats.images import open_image
from fuselabel_workers.detectors.batches import Key, batch_size, read_in_windows, run_in_batches
from fuselabel_workers.detectors.interface import Detector, Found, Pixels

# A window of several batches gives frames of one shape the chance to meet.
BATCHES_PER_WINDOW = 2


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
    largest_batch = max(map(batch_size, detectors), default=1)
    widest = 1 if largest_batch == 1 else largest_batch * BATCHES_PER_WINDOW
    for window in read_in_windows(((key, partial(_decode, read)) for key, read in images), widest):
        readable = {i: frame for i, (_, frame) in enumerate(window) if not isinstance(frame, str)}
        by_detector = [run_detector(detector, readable) for detector in detectors]
        for index, (key, frame) in enumerate(window):
            if isinstance(frame, str):
                yield key, [Outcome(None, frame, 0.0)] * len(detectors)
            else:
                yield key, [outcomes[index] for outcomes in by_detector]


def run_detector(detector: Detector, frames: Mapping[Key, Pixels]) -> dict[Key, Outcome]:
    # Models resize, so it is the aspect ratio that decides which frames share an input shape.
    keys = sorted(frames, key=lambda key: frames[key].shape[0] / frames[key].shape[1])
    attempts = run_in_batches(detector, detector.detect, [frames[key] for key in keys])
    return {
        key: Outcome(*attempt, (frames[key].shape[1], frames[key].shape[0]))
        for key, attempt in zip(keys, attempts, strict=True)
    }


def _decode(read: Callable[[], bytes]) -> Pixels:
    return np.asarray(open_image(read()))
