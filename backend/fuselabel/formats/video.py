"""Video files as photos, taken at a chosen rate."""

import io
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from fuselabel.errors import InputError, TooLargeError
from fuselabel.formats.images import MAX_PIXELS

if TYPE_CHECKING:
    from av import VideoFrame
    from av.container import InputContainer

DEFAULT_RATE = 5.0
MAX_RATE = 1000.0
MAX_STILLS = 200_000
SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".m2ts", ".wmv"}
)
# FFmpeg also opens playlists, which would let a file name other files and addresses.
ONLY_THIS_FILE = {"format_whitelist": "mov,matroska,avi,mpeg,mpegts,asf", "protocol_whitelist": "-"}
# Containers round times to milliseconds.
TIME_TOLERANCE = 0.002


@dataclass(frozen=True)
class Still:
    number: int
    """Among all of the video's frames, from 0, so that it is the same at any rate."""
    seconds: float
    jpeg: bytes


def read_stills(path: Path, rate: float) -> Iterator[Still]:
    """Yield the first frame of every 1/rate seconds, upright as a player shows it."""
    import av

    if not path.stat().st_size:
        raise InputError("the file is empty")
    number = -1
    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", container_options=ONLY_THIS_FILE) as container,
        ):
            last_interval, taken = -1, 0
            for number, (seconds, frame) in enumerate(_timed_frames(container)):
                interval = math.floor((seconds + TIME_TOLERANCE) * rate)
                if interval != last_interval:
                    last_interval, taken = interval, taken + 1
                    if taken > MAX_STILLS:
                        raise TooLargeError(f"one video gives at most {MAX_STILLS:,} frames")
                    yield Still(number, round(seconds, 6), _as_jpeg(frame))
    except av.FFmpegError as error:
        if number >= 0:
            raise InputError(f"the video is damaged after its frame {number}") from error
    if number < 0:
        raise InputError("not a whole video in a supported format (MP4, MOV, MKV, WebM, AVI, MPEG)")


def _timed_frames(container: "InputContainer") -> Iterator[tuple[float, "VideoFrame"]]:
    if not container.streams.video:
        return
    stream = container.streams.video[0]
    stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
    period = 1 / float(stream.guessed_rate or 25)
    start, seconds = None, -period
    for frame in container.decode(stream):
        if start is None:
            start = frame.time or 0
        # Old files have frames with no time, and joined recordings start their clock again.
        timed = frame.time is not None and frame.time - start > seconds
        seconds = frame.time - start if timed else seconds + period
        yield seconds, frame


def _as_jpeg(frame: "VideoFrame") -> bytes:
    buffer = io.BytesIO()
    frame.to_image().rotate(frame.rotation, expand=True).save(buffer, "JPEG", quality=92)
    return buffer.getvalue()
