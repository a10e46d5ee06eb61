"""A data set's frames as detectors take them, with no server."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from fuselabel.earlier_scans import MAX_EARLIER_FRAMES, Moment, place_earlier
from fuselabel.formats.dataset import FolderFrame
from fuselabel.formats.scans import Scan, read_scan
from fuselabel_workers.scans.interface import Camera, LidarFrame, Sweep


def folder_frames(
    frames: Iterable[FolderFrame],
) -> Iterator[tuple[FolderFrame, Callable[[], LidarFrame]]]:
    """A scene's frames come in their order."""
    recent: deque[FolderFrame] = deque(maxlen=MAX_EARLIER_FRAMES)
    for frame in frames:
        earlier = [other for other in recent if frame.scene and other.scene == frame.scene]
        yield frame, partial(_read_frame, frame, frame.sweeps or earlier)
        recent.append(frame)


def _read_frame(frame: FolderFrame, earlier: Sequence[FolderFrame]) -> LidarFrame:
    placed = place_earlier(_moment(frame), [(other, _moment(other)) for other in earlier])
    return LidarFrame(
        _read_scan(frame),
        [Camera(c.name, c.calibration, c.photo.read_bytes) for c in frame.cameras],
        [Sweep(age, move, partial(_read_scan, other)) for other, age, move in placed],
    )


def _read_scan(frame: FolderFrame) -> Scan:
    return read_scan(frame.scan.read_bytes()).turned(frame.quarter_turns)


def _moment(frame: FolderFrame) -> Moment:
    return Moment(frame.timestamp, frame.index, frame.world_from_lidar)
