"""Damaged files of every format: whatever is wrong with one, only InputError may come out."""

import contextlib
import gzip
import io
import json
import math
import random
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from fuselabel.errors import InputError
from fuselabel.formats import converting, images, scans
from fuselabel.formats.catalogue import WRITERS
from fuselabel.formats.dataset import Detection
from fuselabel.formats.loading import LoadOptions, load
from fuselabel.formats.photos import photo_size
from tests.support.api import image_bytes
from tests.support.datasets import CALIBRATION, CAR_ROW, zipped
from tests.support.label_sets import FLAT_FORMATS, SIZE, frame, read_into, save, thing, write

pytestmark = pytest.mark.filterwarnings("ignore")
rounds = pytest.mark.parametrize("count", [15, pytest.param(400, marks=pytest.mark.slow)])

WORDS = [
    *(b"", b"0", b"-1", b"1e999", b"1e308", b"NaN", b"-Infinity", b"9" * 30, b"9" * 5000, b"0.5"),
    *(b"null", b"true", b"[]", b"{}", b'""', b'"a"', b"[[]]", b"[null]", b'"\\ud800"', b"\\u0000"),
    *(b"\0", b"\xff", b"\n", b" ", b",", b"..", b"/", b"<a/>", b"&b;", b"*a", "²".encode(), b"'"),
]
VALUES = [None, True, -1, 0, 10**30, 1e308, math.nan, "", " ", "a", "../x", "\0", [], {}, [[]], [1]]
CORNERS = {"x1": 1, "y1": 2, "x2": 30, "y2": 40}
XYZ = {"x": 1, "y": 2, "z": 3}
SCAN = np.random.default_rng(0).uniform(-9, 9, (50, 4)).astype("<f4").tobytes()
READ_ONLY = {
    "labelme": {
        "a.json": {
            "shapes": [
                {"label": "a", "points": [[1, 2], [9, 9]], "shape_type": kind, "group_id": 1}
                for kind in ("rectangle", "circle", "polygon")
            ],
            **{"imagePath": "a.jpg", "imageWidth": 200, "imageHeight": 100, "flags": {}},
        }
    },
    "bdd100k": {
        "a.json": [
            {
                **{"name": "a.jpg", "videoName": "d", "frameIndex": 0},
                "labels": [
                    {"id": "1", "category": "a", "box2d": CORNERS, "attributes": {"crowd": False}},
                    {"category": "a", "score": 1, "poly2d": [{"vertices": [[1, 2], [5, 6]]}]},
                ],
            }
        ]
    },
    "coco-results": {
        "r.json": [{"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4], "score": 1}]
    },
    "sustechpoints": {
        "label/1.json": [
            {"obj_type": "a", "obj_id": 1, "psr": {"position": XYZ, "scale": XYZ, "rotation": XYZ}}
        ]
    },
}
KITTI = {
    "velodyne/000001.bin": SCAN,
    "calib/000001.txt": CALIBRATION,
    "label_2/000001.txt": CAR_ROW,
}
LIDAR_FORMATS = [f"lidar {name}" for name, writer in WRITERS.items() if "lidar" in writer.kinds]


def damaged(content, chance):
    if content.startswith((b"{", b"[")) and chance.random() < 0.6:
        with contextlib.suppress(ValueError):
            return json.dumps(with_other_value(json.loads(content), chance)).encode()
    pieces = re.findall(rb"[\w.+-]+|.", content, re.DOTALL) or [b""]
    at = chance.randrange(len(pieces))
    words = [n for n, piece in enumerate(pieces) if piece[:1].isdigit()]
    match chance.randrange(6):
        case 0:
            del pieces[at:]
        case 1:
            pieces[at] = chance.choice(pieces)
        case 2:
            pieces[at] = chance.choice(WORDS)
        case 3:
            pieces[at] = chance.randbytes(len(pieces[at]))
        case _:
            pieces[chance.choice(words or [at])] = chance.choice(WORDS)
    return b"".join(pieces)


def with_other_value(value, chance):
    if not (value and isinstance(value, list | dict)) or chance.random() < 0.1:
        return chance.choice(VALUES)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = with_other_value(value[key], chance)
    if chance.random() < 0.05:
        del value[key]
    return value


def make_sample(folder, name, frames):
    if name in READ_ONLY:
        save(folder, READ_ONLY[name])
    elif name in LIDAR_FORMATS:
        loaded = load(save(folder.parent / "kitti", KITTI), folder, LoadOptions(["lidar"]))
        writer = WRITERS[name.removeprefix("lidar ")]
        converting.convert(loaded, writer, folder, with_media=True, detector="")
    else:
        write(folder, name, frames)


@rounds
@pytest.mark.parametrize("name", [*FLAT_FORMATS, *READ_ONLY, *LIDAR_FORMATS])
def test_label_files(tmp_path, name, count):
    objects = [thing(0, [1, 2, 30, 40], 3, occluded=True, kind="x"), thing(None, [5, 5, 9, 9])]
    found = {"model": [Detection("car", [1, 2, 30, 40], 0.5)]}
    frames = [frame(f"{n}.jpg", *objects, scene="d", index=0, detections=found) for n in "ab"]
    make_sample(folder := tmp_path / "sample", name, frames)
    paths = sorted(path for path in folder.rglob("*.*") if path.is_file() and path.suffix != ".bin")
    chance, is_lidar = random.Random(name), name in (*LIDAR_FORMATS, "sustechpoints")
    kind = "lidar" if is_lidar else "image"
    writers = [writer for writer in WRITERS.values() if kind in writer.kinds]
    assert load(folder, tmp_path, LoadOptions([kind], size=SIZE)).frames or name == "coco-results"
    for _ in range(count):
        path = chance.choice(paths)
        clean = path.read_bytes()
        if path.suffix == ".gz" and chance.random() < 0.9:
            path.write_bytes(gzip.compress(damaged(gzip.decompress(clean), chance)))
        else:
            path.write_bytes(damaged(clean, chance))
        with contextlib.suppress(InputError):
            loaded = load(folder, tmp_path, LoadOptions([kind], size=SIZE))
            shutil.rmtree(out := tmp_path / "out", ignore_errors=True)
            converting.convert(loaded, chance.choice(writers), out, with_media=False, detector="d")
        with contextlib.suppress(InputError):
            scored = chance.random() < 0.3
            read_into(folder, frames, wants_scores=scored, project_classes=["a"], chosen=True)
        path.write_bytes(clean)


def encoded(kind):
    content = io.BytesIO()
    Image.new("RGB", (8, 8)).save(content, kind)
    return content.getvalue()


PCD = (
    "VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 2\nHEIGHT 1\nPOINTS 2\n"
)
PLY = "ply\nformat ascii 1.0\nelement vertex 2\n" + "".join(f"property float {c}\n" for c in "xyz")


@rounds
def test_archives_and_photos(tmp_path, count):
    chance, path = random.Random(0), tmp_path / "file"
    files = {"a.txt": "0 .5 .5 .1 .1", "a.jpg": image_bytes()}
    for number in range(count):
        for archive in (zipped(files), gzip.compress(b"0 .5 .5 .1 .1")):
            path.write_bytes(damaged(archive, chance))
            with contextlib.suppress(InputError):
                load(path, tmp_path / f"{number}-{len(archive)}", LoadOptions())
        for kind in ("JPEG", "PNG", "TIFF", "WEBP"):
            path.write_bytes(content := damaged(encoded(kind), chance))
            with contextlib.suppress(InputError):
                if math.prod(photo_size(path)) < 10**6:
                    images.render(content)


@rounds
def test_scans(count):
    chance = random.Random(0)
    for _ in range(count * 4):
        for header in (f"{PCD}DATA ascii\n", f"{PLY}end_header\n"):
            with contextlib.suppress(InputError):
                scans.read_scan(damaged(f"{header}1 2 3\n4 5 6\n".encode(), chance))
