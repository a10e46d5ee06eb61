"""A scan as the editor gets it: about four bytes a point.

Inside gzip, little-endian: the `HEADER`, then fourteen planes of one byte a point. Twelve hold
x, y and z as zigzag-coded differences from the point before, lowest byte first; neighbours in a
scan lie close, so most planes are nearly empty. Then come intensity, and height above the ground.
"""

import gzip
import struct
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fuselabel.formats.scans import Scan
from fuselabel.geometry import Floats

HEADER = struct.Struct("<4I4d")
"""Version, points, dropped points, whether there is an intensity; the origin, and the step."""
VERSION = 1
COARSEST_STEP = 0.004
HEIGHT_STEP = 0.02


@dataclass(frozen=True, eq=False)
class Points:
    xyz: Floats
    heights: Floats
    """Above the ground, from 0 to about 5 m."""


def pack_scan(scan: Scan, heights: Floats) -> bytes:
    # An origin among the points keeps them exact in a graphics card's float32.
    origin = np.median(scan.xyz[:: max(len(scan.xyz) // 1000, 1)], axis=0).round()
    offsets = np.ascontiguousarray(scan.xyz.T) - origin[:, None]
    reach = float(np.abs(offsets).max())
    step = max(min(COARSEST_STEP, reach / 2**14), reach / 2**30, 1e-9)
    differences = np.diff(np.rint(offsets / step).astype("<i4"), prepend=np.int32(0))
    zigzag = (differences << 1) ^ (differences >> 31)
    planes = zigzag.view(np.uint8).reshape(3, -1, 4).transpose(0, 2, 1)
    brightness = _brightness(scan)
    header = HEADER.pack(
        VERSION, len(scan.xyz), scan.dropped, bool(brightness.any()), *origin, step
    )
    levels = np.rint(heights / HEIGHT_STEP).clip(0, 255).astype(np.uint8)
    content = b"".join([header, planes.tobytes(), brightness.tobytes(), levels.tobytes()])
    return gzip.compress(content, compresslevel=1, mtime=0)


def unpack_scan(packed: bytes) -> Points:
    content = gzip.decompress(packed)
    _, count, _, _, *origin, step = HEADER.unpack_from(content)
    planes = np.frombuffer(content, np.uint8, offset=HEADER.size).reshape(14, count)
    zigzag = np.stack([planes[byte:12:4] for byte in range(4)], axis=-1).view("<u4")[..., 0]
    steps = ((zigzag >> 1) ^ -(zigzag & 1)).view(np.int32).cumsum(axis=1, dtype=np.int32)
    xyz = np.column_stack([axis * step + start for axis, start in zip(steps, origin, strict=True)])
    return Points(xyz, planes[13] * HEIGHT_STEP)


def _brightness(scan: Scan) -> NDArray[np.uint8]:
    """Sensors use 0 to 1, 255 or 65,535, and a few reflectors outshine everything else."""
    if scan.intensity is None:
        return np.zeros(len(scan.xyz), np.uint8)
    darkest, brightest = np.quantile(scan.intensity[:: max(len(scan.xyz) // 10_000, 1)], (0, 0.99))
    spread = (scan.intensity - darkest) / (brightest - darkest or 1)
    brightness: NDArray[np.uint8] = np.rint(spread.clip(0, 1) * 255).astype(np.uint8)
    return brightness
