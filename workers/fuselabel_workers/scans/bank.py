"""Run a lidar project's bank, image detectors included, over a stream of frames."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from fuselabel import worker_protocol as protocol
from fuselabel.formats.scans import Scan, read_scan
from fuselabel.geometry.cameras import Calibration
from fuselabel_workers.detectors import Detector, Found
from fuselabel_workers.detectors.bank import run_detector
from fuselabel_workers.detectors.batches import (
    Attempt,
    Key,
    or_error,
    read_in_windows,
    run_in_batches,
)
from fuselabel_workers.scans.interface import Camera, LidarFrame, ScanDetector, Sweep

ScanOutcome = Attempt[Found | dict[str, Found]]
"""Cuboids, or an image detector's rectangles by camera."""


def fetch_frame(media_id: str, rig: protocol.Rig, read: Callable[[str], bytes]) -> LidarFrame:
    def scan(media_id: str) -> Scan:
        return read_scan(read(media_id))

    return LidarFrame(
        scan(media_id),
        [Camera(c.name, _calibration(c), partial(read, c.media_id)) for c in rig.cameras],
        [
            Sweep(s.seconds_before, np.array(s.frame_from_sweep), partial(scan, s.media_id))
            for s in rig.sweeps
        ],
    )


def _calibration(camera: protocol.RigCamera) -> Calibration:
    return Calibration(
        np.array(camera.intrinsics), np.array(camera.camera_from_lidar), tuple(camera.distortion)
    )


def run_scan_bank(
    detectors: Sequence[Detector | ScanDetector],
    frames: Iterable[tuple[Key, Callable[[], LidarFrame]]],
) -> Iterator[tuple[Key, list[ScanOutcome]]]:
    """Yield each frame, in the order given, with one outcome per detector."""
    needs_photos = not all(isinstance(detector, ScanDetector) for detector in detectors)

    def with_photos(read: Callable[[], LidarFrame]) -> LidarFrame:
        frame = read()
        if needs_photos:
            # Only to have them ready. A bad one is reported by the detectors that need it.
            or_error(lambda: [camera.pixels for camera in frame.cameras])
        return frame

    for [(key, frame)] in read_in_windows(((k, partial(with_photos, r)) for k, r in frames), 1):
        if isinstance(frame, str):
            yield key, [Attempt(None, frame, 0.0)] * len(detectors)
        else:
            yield key, [_run(detector, frame) for detector in detectors]


def _run(detector: Detector | ScanDetector, frame: LidarFrame) -> ScanOutcome:
    if not isinstance(detector, ScanDetector):
        return _run_on_cameras(detector, frame.cameras)
    [outcome] = run_in_batches(detector, lambda _: [detector.detect_scan(frame)], [frame])
    return Attempt(*outcome)


def _run_on_cameras(detector: Detector, cameras: Sequence[Camera]) -> ScanOutcome:
    photos = or_error(lambda: {camera.name: camera.pixels for camera in cameras})
    if isinstance(photos, str):
        return Attempt(None, photos, 0.0)
    outcomes = run_detector(detector, photos)
    seconds = sum(outcome.seconds for outcome in outcomes.values())
    for name, outcome in outcomes.items():
        if outcome.error:
            return Attempt(None, f"{name}: {outcome.error}", seconds)
    return Attempt({n: o.found for n, o in outcomes.items() if o.found is not None}, None, seconds)
