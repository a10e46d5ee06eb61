import gzip
import io
import struct
from pathlib import Path

import laspy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pypcd4 import Encoding, PointCloud

from fuselabel.errors import InputError, TooLargeError
from fuselabel.formats.scan_packing import pack_scan, unpack_scan
from fuselabel.formats.scans import Scan, read_scan, write_bin
from fuselabel.points.ground import heights_above_ground
from tests.support.scans import road

SHARED = Path(__file__).parents[3] / "shared" / "data"
POINTS = road(500)
PCD = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH {0}\nPOINTS {0}\nDATA {1}\n"


def pcd(encoding):
    buffer = io.BytesIO()
    PointCloud.from_xyzi_points(POINTS).save(buffer, encoding)
    return buffer.getvalue()


def ply(encoding):
    fields = "".join(f"property float {name}\n" for name in ("x", "y", "z", "Intensity"))
    header = f"ply\nformat {encoding} 1.0\nelement vertex {len(POINTS)}\n{fields}end_header\n"
    if encoding == "ascii":
        return (header + "".join(" ".join(map(str, row)) + "\n" for row in POINTS)).encode()
    return header.encode() + POINTS.astype(">f4" if "big" in encoding else "<f4").tobytes()


def las(compress, shift=(0, 0, 0)):
    header = laspy.LasHeader()
    header.scales, header.offsets = np.full(3, 1e-4), np.array(shift, float)
    data = laspy.LasData(header)
    data.xyz = POINTS[:, :3].astype(float) + shift
    data.intensity = (POINTS[:, 3] * 1000).astype(int)
    buffer = io.BytesIO()
    data.write(buffer, do_compress=compress)
    return buffer.getvalue()


FILES = {
    "bin": POINTS.tobytes(),
    **{f"pcd-{encoding.value}": pcd(encoding) for encoding in list(Encoding)[:3]},
    **{f"ply-{e}": ply(e) for e in ("ascii", "binary_little_endian", "binary_big_endian")},
    "las": las(False),
    "laz": las(True),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_points(name):
    scan = read_scan(FILES[name])
    assert scan.xyz == pytest.approx(POINTS[:, :3], abs=1e-4)
    assert np.corrcoef(scan.intensity, POINTS[:, 3])[0, 1] > 0.999


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_is_cut_short_is_refused(name):
    with pytest.raises(InputError, match=r"cut short|promises|damaged"):
        read_scan(FILES[name][:-1004])


@pytest.mark.parametrize("name", ["pcd-ascii", "ply-ascii"])
@pytest.mark.parametrize(
    "change",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b" ", b"\t"),
        lambda text: text.replace(b"\n", b" \n\n"),
        lambda text: text.rstrip(),
    ],
    ids=["bom", "crlf", "tabs", "blank-lines", "no-last-newline"],
)
def test_text_as_people_save_it(name, change):
    assert np.array_equal(read_scan(change(FILES[name])).xyz, read_scan(FILES[name]).xyz)


@pytest.mark.parametrize("width", [3, 4, 5, 6, 7])
def test_the_values_a_point_are_found_whatever_the_size_divides_by(width):
    extra = np.tile(np.arange(35), (3, 12)).T * [1, 0.001, 100]
    table = np.hstack([road(420), extra]).astype("<f4")[:, :width]
    assert np.array_equal(read_scan(table.tobytes()).xyz, table[:, :3])


@pytest.mark.parametrize("content", [POINTS.astype(float).tobytes(), b"just some words " * 200])
def test_other_bytes_are_not_taken_for_points(content):
    with pytest.raises(InputError, match="not a point cloud"):
        read_scan(content)


def test_padding_and_integer_fields_are_read_and_lost_points_counted():
    header = b"FIELDS x y _ z intensity _\nSIZE 4 2 1 4 1 1\nTYPE F I U F U U\nCOUNT 1 1 2 1 1 0\n"
    rows = [(3000.5, -2, 1.0, 7), (float("nan"), 0, 0.0, 8), (3e38, 0, 0.0, 9)]
    body = b"".join(struct.pack("<fh2xfB", *row) for row in rows)
    scan = read_scan(header + b"POINTS 3\nDATA binary\n" + body)
    assert (scan.xyz.tolist(), scan.intensity.tolist()) == ([[3000.5, -2, 1]], [7])
    assert scan.dropped == 2


def test_a_header_past_the_limit_is_refused_before_anything_is_unpacked():
    with pytest.raises(TooLargeError, match="the limit is 20,000,000"):
        read_scan(PCD.format(10**9, "binary_compressed").encode())
    with pytest.raises(InputError, match="promises 5 points"):
        read_scan(PCD.format(5, "binary_compressed").encode() + struct.pack("<II", 1, 2**32 - 1))


def test_a_quarter_turn_takes_x_to_y():
    turned = read_scan(write_bin(read_scan(FILES["bin"]).turned(1), columns=5))
    assert np.array_equal(turned.xyz, POINTS[:, [1, 0, 2]] * [-1, 1, 1])
    assert np.array_equal(turned.intensity, POINTS[:, 3])


def test_map_coordinates_keep_their_millimetres():
    shift = np.array([636_000, 5_849_000, 400])
    scan = read_scan(las(True, shift))
    shown = unpack_scan(pack_scan(scan, np.zeros(len(POINTS))))
    assert shown.xyz - shift == pytest.approx(POINTS[:, :3], abs=0.0021)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(*[st.floats(-1e6, 1e6)] * 3), min_size=1, max_size=20))
def test_packing_moves_no_point_by_more_than_two_millimetres(rows):
    xyz = np.array(rows)
    assert np.abs(unpack_scan(pack_scan(Scan(xyz), np.zeros(len(xyz)))).xyz - xyz).max() < 0.00201


def test_120_000_points_in_no_order_travel_in_under_a_megabyte():
    rng = np.random.default_rng(0)
    scan = Scan(rng.uniform(-80, 80, (120_000, 3)) * [1, 1, 0.05], rng.random(120_000, np.float32))
    assert len(pack_scan(scan, heights_above_ground(scan.xyz))) < 1_000_000


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the shared data")
def test_files_written_by_other_tools():
    def read(name):
        content = (SHARED / name).read_bytes()
        return read_scan(gzip.decompress(content) if name.endswith(".gz") else content)

    for kind in ("pcd", "ply", "las"):
        for path in (SHARED / "formats" / kind).iterdir():
            assert read(f"formats/{kind}/{path.name}").dropped == 0
    assert np.array_equal(read("formats/las/simple.las").xyz, read("formats/las/simple.laz").xyz)
    assert len(read("formats/sustechpoints/lidar/000965.pcd.gz").xyz) == 66_781
    for path in (SHARED / "lidar").rglob("*.bin"):
        point_bytes = 20 if path.name.endswith(".pcd.bin") else 16
        assert len(read_scan(path.read_bytes()).xyz) == path.stat().st_size / point_bytes
