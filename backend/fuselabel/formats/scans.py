"""Point clouds as people have them: .bin, PCD, PLY, LAS and LAZ, each known by its content."""

import codecs
import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fuselabel.errors import InputError, TooLargeError
from fuselabel.formats.folders import find_files
from fuselabel.geometry import Floats
from fuselabel.worker_protocol import MAX_COORDINATE

MAX_POINTS = 20_000_000
MAX_UNPACKED_BYTES = 2**30
MAX_HEADER_BYTES = 2**16
SUFFIXES = frozenset({".bin", ".pcd", ".ply", ".las", ".laz"})
INTENSITY_NAMES = ("intensity", "i", "scalar_intensity", "reflectance", "reflectivity", "signal")
# KITTI has four values a point and nuScenes five; the commonest come first, and win a tie.
BIN_WIDTHS = (4, 5, 6, 3, 7)
LAS_CHUNK_BYTES = 2**26

Columns = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Scan:
    xyz: Floats
    intensity: NDArray[np.float32] | None = None
    """On the file's own scale."""
    ring: NDArray[np.float32] | None = None
    dropped: int = 0
    """How many of the file's points had no usable position."""

    def turned(self, quarter_turns: int) -> Self:
        """Turn anticlockwise about z, without rounding."""
        x, y, z = self.xyz.T
        for _ in range(quarter_turns % 4):
            x, y = -y, x
        return replace(self, xyz=np.column_stack([x, y, z]))


def find_scans(folder: Path) -> list[Path]:
    return find_files(folder, SUFFIXES)


def has_scan_header(content: bytes) -> bool:
    return _reader(content) is not _read_bin


def read_scan(content: bytes) -> Scan:
    if not content:
        raise InputError("the file is empty")
    try:
        columns = _reader(content)(content)
        return _usable({name.lower(): column for name, column in columns.items()})
    except InputError:
        raise
    except Exception as error:
        # Decoders raise errors of every kind on damaged data.
        raise InputError(f"the scan is damaged: {' '.join(str(error).split())[:300]}") from error


def write_bin(scan: Scan, columns: int = 4) -> bytes:
    """KITTI's four float32 values a point, or nuScenes' five."""
    table = np.zeros((len(scan.xyz), columns), "<f4")
    table[:, :3] = scan.xyz
    for place, column in enumerate((scan.intensity, scan.ring)[: columns - 3], start=3):
        table[:, place] = 0 if column is None else column
    return table.tobytes()


def _reader(content: bytes) -> Callable[[bytes], Columns]:
    head = content[:MAX_HEADER_BYTES].removeprefix(codecs.BOM_UTF8)
    if head.startswith(b"LASF"):
        return _read_las
    if re.match(rb"\s*ply\s", head):
        return _read_ply
    return _read_pcd if re.search(rb"^[ \t]*FIELDS\s", head, re.MULTILINE) else _read_bin


def _usable(columns: Columns) -> Scan:
    if missing := [axis for axis in "xyz" if axis not in columns]:
        raise InputError(f"the scan's points have no {' or '.join(missing)}")
    with np.errstate(invalid="ignore"):
        xyz = np.column_stack([columns[axis].astype(np.float64) for axis in "xyz"])
    # NaN fails this too, and so do the huge numbers that some drivers write for "no return".
    placed = np.abs(xyz) <= MAX_COORDINATE
    keep = placed[:, 0] & placed[:, 1] & placed[:, 2]
    if not keep.any():
        raise InputError(f"the scan has no point within {MAX_COORDINATE:,} m of its origin")

    def first_of(*names: str) -> NDArray[np.float32] | None:
        column = next((columns[name] for name in names if name in columns), None)
        if column is None:
            return None
        return np.nan_to_num(column.reshape(-1)[keep].astype(np.float32), posinf=0, neginf=0)

    dropped = len(keep) - int(keep.sum())
    return Scan(
        xyz[keep] if dropped else xyz, first_of(*INTENSITY_NAMES), first_of("ring"), dropped
    )


def _check_size(points: int, unpacked_bytes: int = 0) -> None:
    if points <= 0:
        raise InputError("the scan has no points")
    if points > MAX_POINTS:
        raise TooLargeError(f"the scan has {points:,} points; the limit is {MAX_POINTS:,}")
    if unpacked_bytes > MAX_UNPACKED_BYTES:
        raise TooLargeError(f"the scan unpacks to more than {MAX_UNPACKED_BYTES // 2**30} GiB")


def _check_whole(promised: int, found: int) -> None:
    if found != promised:
        raise InputError(f"the scan's header promises {promised:,} points, but it has {found:,}")


def _read_bin(content: bytes) -> Columns:
    values = np.frombuffer(content, "<f4", len(content) // 4)
    width = _values_per_point(values, len(content))
    if len(content) % (4 * width):
        raise InputError(f"the scan is cut short: it ends inside a point of {width} float32 values")
    _check_size(len(values) // width)
    names = ("x", "y", "z", "intensity", "ring") if width == 5 else ("x", "y", "z", "intensity")
    return dict(zip(names, values.reshape(-1, width).T, strict=False))


def _values_per_point(values: NDArray[np.float32], byte_count: int) -> int:
    """A .bin has no header, but each column has its own range of sizes, which repeats."""
    # Blocks start on a point whatever the width; they are spread over the file.
    block = int(np.lcm.reduce(BIN_WIDTHS))
    blocks = values[: len(values) // block * block].reshape(-1, block)
    sample = blocks[:: max(len(blocks) // 50, 1)].ravel() if len(blocks) else values
    with np.errstate(invalid="ignore"):
        sizes = np.abs(np.nan_to_num(sample.astype(np.float64), posinf=0, neginf=0))
    if not len(sizes) or np.mean((sizes > 1e12) | ((sizes < 1e-12) & (sizes > 0))) > 0.2:
        raise InputError("not a point cloud (PCD, PLY, LAS, LAZ, or float32 values as in KITTI)")
    logs = np.log(sizes + 0.01)
    logs -= logs.mean()
    explained = {
        width: float(np.mean(logs.reshape(-1, width).mean(axis=0) ** 2)) if len(blocks) else 0
        for width in BIN_WIDTHS
    }
    best = max(explained.values())
    if best * len(logs) > 50 * logs.var() + 1e-9:
        return min(width for width in BIN_WIDTHS if explained[width] > 0.9 * best)
    return next((width for width in BIN_WIDTHS if byte_count % (4 * width) == 0), BIN_WIDTHS[0])


def _split_header(content: bytes, last_line: bytes) -> tuple[list[list[str]], bytes]:
    """Return the header's lines as words, without comments, and what follows it."""
    end = re.search(rb"^[ \t]*%b[^\n]*\n" % last_line, content[:MAX_HEADER_BYTES], re.MULTILINE)
    if end is None:
        raise InputError(f"the scan's header has no {last_line.decode()} line")
    lines = content[: end.end()].decode("utf-8-sig", errors="replace").splitlines()
    words = [line.split() for line in lines]
    return [w for w in words if w and not w[0].startswith(("#", "comment"))], content[end.end() :]


def _read_pcd(content: bytes) -> Columns:
    from pypcd4.pypcd4 import MetaData, PointCloud

    lines, body = _split_header(content, b"DATA")
    header = {key: values for key, *values in lines}
    if missing := [key for key in ("SIZE", "TYPE", "POINTS") if key not in header]:
        raise InputError(f"the scan's header has no {missing[0]} line")
    counts = map(int, header.get("COUNT", ["1"] * len(header["FIELDS"])))
    described = zip(header["FIELDS"], map(int, header["SIZE"]), header["TYPE"], counts, strict=True)
    # PCL writes padding fields with a count of 0, which pypcd4 refuses.
    names, sizes, types, repeats = zip(*(field for field in described if field[3]), strict=True)
    points, encoding = int(header["POINTS"][0]), header["DATA"][0].lower()
    if sum(repeats) > MAX_HEADER_BYTES:
        raise TooLargeError(f"the scan has more than {MAX_HEADER_BYTES:,} values a point")
    point_bytes = int(np.dot(sizes, repeats))
    _check_size(points, points * point_bytes)
    if encoding == "ascii":
        # pypcd4 takes only single spaces between numbers.
        starts = np.cumsum((0, *repeats[:-1])).tolist()
        if not body.strip():
            _check_whole(points, 0)
        table = np.loadtxt(io.BytesIO(body), usecols=starts, ndmin=2)
        _check_whole(points, len(table))
        kinds = [
            np.float32 if s == 4 and t == "F" else float for s, t in zip(sizes, types, strict=True)
        ]
        return {n: c.astype(k) for n, c, k in zip(names, table.T, kinds, strict=True)}
    stored = len(body) if encoding == "binary" else int.from_bytes(body[4:8], "little")
    whole = stored // point_bytes
    _check_whole(points, min(whole, points) if encoding == "binary" else whole)
    layout = {"fields": names, "size": sizes, "type": types, "count": repeats, "data": encoding}
    tidy = MetaData.model_validate({**layout, "points": points, "width": points}).compose_header()
    cloud = PointCloud.from_fileobj(io.BufferedReader(io.BytesIO(tidy.encode() + body))).pc_data
    return {name: cloud[name] for name in names if name in (cloud.dtype.names or ())}


def _read_ply(content: bytes) -> Columns:
    from trimesh.exchange.ply import load_ply

    lines, body = _split_header(content, b"end_header")
    elements = [index for index, line in enumerate(lines) if line[0] == "element"]
    if not elements or lines[elements[0]][1] != "vertex":
        raise InputError("this PLY does not begin with its vertices")
    points = int(lines[elements[0]][2])
    _check_size(points)
    if "ascii" in lines[1]:
        # Faces are of no use, and trimesh would count a blank line as a point.
        rows = [row for row in body.splitlines() if row.strip()][:points]
        _check_whole(points, len(rows))
        lines, body = [*lines[: (*elements, -1)[1]], lines[-1]], b"\n".join(rows)
    header = "".join(" ".join(line) + "\n" for line in lines).encode()
    loaded = load_ply(io.BytesIO(header + body), fix_texture=False, skip_materials=True)
    vertices = loaded["metadata"]["_ply_raw"]["vertex"]
    return {name: vertices["data"][name] for name in vertices["properties"]}


def _read_las(content: bytes) -> Columns:
    import laspy

    with laspy.open(
        io.BytesIO(content), laz_backend=laspy.LazBackend.Lazrs, read_evlrs=False
    ) as file:
        points, point_bytes = file.header.point_count, file.header.point_format.size
        _check_size(points, points * point_bytes)
        parts = [
            np.array([chunk.x, chunk.y, chunk.z, chunk.intensity])
            for chunk in file.chunk_iterator(LAS_CHUNK_BYTES // point_bytes)
        ]
    _check_whole(points, sum(part.shape[1] for part in parts))
    return dict(zip(("x", "y", "z", "intensity"), np.hstack(parts), strict=True))
