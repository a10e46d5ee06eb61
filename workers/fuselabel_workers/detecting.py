"""Claimed frames, of photos or of scans, on their way through a bank."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain

from fuselabel import worker_protocol as protocol
from fuselabel_workers.detectors import Detector, Found, run_bank
from fuselabel_workers.detectors.loading import for_images
from fuselabel_workers.model_loading import as_arrays
from fuselabel_workers.scans import ScanDetector
from fuselabel_workers.scans.bank import fetch_frame, run_scan_bank


def detect_frames(
    detectors: Mapping[int, Detector | ScanDetector],
    frames: Iterator[protocol.FrameWork],
    read: Callable[[str], bytes],
) -> Iterator[tuple[int, Iterable[protocol.Result]]]:
    """Yield each job's id and results. The frames, of which there is at least one, are alike."""
    first = next(frames)
    frames, bank = chain([first], frames), list(detectors.values())
    if first.rig is None:
        images = ((frame.job_id, partial(read, frame.media_id)) for frame in frames)
        for job_id, outcomes in run_bank(list(map(for_images, bank)), images):
            pairs = zip(detectors, outcomes, strict=True)
            yield job_id, [_result(i, o.found, o.error, o.seconds) for i, o in pairs]
    else:
        scans = ((f.job_id, partial(fetch_frame, f.media_id, f.rig, read)) for f in frames if f.rig)
        for job_id, attempts in run_scan_bank(bank, scans):
            yield job_id, [_result(i, *a) for i, a in zip(detectors, attempts, strict=True)]


def _result(
    detector_id: int, found: Found | dict[str, Found] | None, error: str | None, seconds: float
) -> protocol.Result:
    if isinstance(found, dict):
        by_camera = {name: as_arrays(rectangles) for name, rectangles in found.items()}
        return protocol.Result(detector_id, None, error, seconds, by_camera)
    return protocol.Result(detector_id, None if found is None else as_arrays(found), error, seconds)
