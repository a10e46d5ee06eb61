"""A round trip hides errors that cancel, so these exports are read by code that others wrote."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from fuselabel.formats.poses import quarter_turn
from fuselabel.geometry.cameras import move_cuboids
from tests.support.datasets import (
    DATA,
    assert_same_labels,
    exported,
    imported,
    labels_of,
    needs_data,
    on_sqlite,
    project_of,
    write_files,
)

PYTHON = os.environ.get("FUSELABEL_MMDET3D_PYTHON")
READERS = Path(__file__).parents[1] / "support" / "other_readers.py"

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not PYTHON, reason="FUSELABEL_MMDET3D_PYTHON is not set"),
    needs_data,
    on_sqlite,
]


@pytest.mark.parametrize(("name", "turns"), [("kitti-tracking", 0), ("nuscenes-sample", 3)])
def test_nuscenes_devkit_and_mmdet3d_read_the_labels(api, server, tmp_path, name, turns):
    project = project_of(api, server, DATA / "lidar" / name)
    labels, frames = labels_of(api, project), api.frames(project)
    files = {
        kind: exported(api, project, kind, media=True) for kind in ("nuscenes", "kitti-object")
    }
    for kind, content in files.items():
        write_files(tmp_path / kind, content)
    output = subprocess.run([PYTHON, READERS, tmp_path], stdout=subprocess.PIPE, check=True).stdout
    read = json.loads(output.splitlines()[-1])

    # The devkit stands KITTI's boxes upright in the camera; mmdet3d, as we do, in the scan.
    assert_same_labels(read["kitti-object"], labels, tolerance=0.04)
    by_mmdet3d = [[entry | {"box": entry["other"]} for entry in f] for f in read["kitti-object"]]
    assert_same_labels(by_mmdet3d, labels, tolerance=1e-3)

    for frame, found, wanted in zip(frames, read["nuscenes"], labels, strict=True):
        for entry in found:
            [entry["box"]] = move_cuboids(quarter_turn(turns), np.array([entry["box"]])).tolist()
            assert entry["declared"] == pytest.approx(entry["points"], abs=2, rel=0.02)
        for objects in (found, wanted):
            objects.sort(key=lambda entry: entry["box"])
        assert_same_labels([found], [wanted])
        for camera in api.open(frame["id"])["frame"]["cameras"]:
            for entry in found:
                centre = np.dot(camera["camera_from_lidar"], [*entry["box"][:3], 1])[:3]
                assert entry["centres"][camera["name"]] == pytest.approx(centre, abs=1e-3)
    if name == "kitti-tracking":
        # These cars are parked, and we pass them at 10 m/s.
        assert np.nanmedian([entry["speed"] for f in read["nuscenes"] for entry in f]) < 1

    names = sorted(name for name in files["kitti-object"] if "/label_2/" in name)
    results = {
        name: "\n".join(entry["result"] for entry in objects)
        for name, objects in zip(names, read["kitti-object"], strict=True)
    }
    other = project_of(api, server, DATA / "lidar" / name, labels=False)
    assert imported(api, other, files["kitti-object"] | results, detector="devkit")["errors"] == []
    detected = api.open(api.frames(other)[0]["id"])
    sources = [s["box"] for o in detected["objects"] + detected["candidates"] for s in o["sources"]]
    distances = np.abs(np.array(sources)[:, None] - [entry["box"] for entry in labels[0]])
    assert len(sources) > len(labels[0]) / 2
    distances = np.minimum(distances, np.abs(distances - 2 * np.pi))
    # The devkit writes heights with two digits, which also moves the centre.
    assert (distances < [0.01, 0.01, 0.031, 0.01, 0.01, 0.051, 0.01]).all(axis=2).any(axis=1).all()
