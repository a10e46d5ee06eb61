"""The mmdet3d adapter and its child process, with a stand-in for mmdet3d."""

import gc
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from fuselabel.detector_specs import parse_spec
from fuselabel.errors import InputError
from fuselabel.formats.scans import Scan
from fuselabel.geometry.cameras import Calibration
from fuselabel_workers.detectors import LoadError, load_detector
from fuselabel_workers.scans import Camera, LidarFrame, Sweep, conventions, mmdet3d_models
from fuselabel_workers.scans.child import ChildError
from tests.scans.support import AHEAD, INTRINSICS, ground_points, pose
from tests.support.api import image_bytes
from tests.support.services import group_is_gone, wait_for

REAL_HOST = mmdet3d_models.HOST
FAKE_HOST = Path(__file__).with_name("fake_host.py")
MARK = np.array([10.0, 3.0, -1.7])


@pytest.fixture
def spec(tmp_path, monkeypatch):
    monkeypatch.setenv("FUSELABEL_MMDET3D_PYTHON", sys.executable)
    monkeypatch.setattr(mmdet3d_models, "HOST", FAKE_HOST)

    def spec(dataset="KittiDataset", **description):
        (tmp_path / "config.json").write_text(json.dumps({"dataset": dataset, **description}))
        (tmp_path / "epoch=5.pth").write_text("weights")
        return f"mmdet3d:{tmp_path}/config.json={tmp_path}/epoch=5.pth"

    return spec


@pytest.fixture
def load(spec):
    """Past the process's cache, so that each child ends with its test."""
    return lambda *kind, **fields: mmdet3d_models.load(parse_spec(spec(*kind, **fields)).source)


@pytest.fixture
def seen(tmp_path):
    return lambda: json.loads((tmp_path / "seen.json").read_text())


def marked(offset=(0, 0, 0), full=1.0):
    xyz = np.vstack([ground_points(), MARK]) + offset
    return Scan(xyz, np.r_[np.full(len(xyz) - 1, 0.2 * full), 0.8 * full].astype("f4"))


@pytest.mark.parametrize("offset", [(0, 0, 0), (0, 0, 1.7), (512_345.678, 5_412_345.678, 300)])
@pytest.mark.parametrize(
    ("dataset", "columns", "theirs", "ours", "yaw"),
    [
        ("KittiDataset", 4, 1, 255, 0.25),
        ("NuScenesDataset", 5, 255, 1, 0.25 - np.pi / 2),
        ("LyftDataset", 5, 255, 65535, 0.25 - np.pi),
        ("WaymoDataset", 6, 1, 1, 0.25),
    ],
)
def test_boxes_come_back_in_the_scans_own_axes(load, offset, dataset, columns, theirs, ours, yaw):
    found = load(dataset, columns=columns).detect_scan(LidarFrame(marked(offset, ours)))
    height = 0.8 * theirs
    expected = [*(MARK + offset + [0, 0, height / 2]), 4, 2, height, yaw]
    assert found.boxes.tolist() == [pytest.approx(expected, abs=1e-4, rel=0)]


def test_the_sensor_is_put_where_the_model_expects_it():
    def moved(offset, dataset, floor=None, **chosen):
        rules = conventions.conventions_of(dataset, floor, chosen)
        move = conventions.model_from_scan(marked(offset).xyz, rules)
        return (move @ [*(MARK + offset), 1])[:3]

    assert moved((0, 0, 0), "NuScenesDataset").tolist() == [-3, 10, -1.7]
    assert moved((0, 0, 1.7), "KittiDataset", -3) == pytest.approx([10, 3, -1.73], abs=0.02)
    assert moved((5e5, 4e6, 90), "KittiDataset") == pytest.approx([10, 3, -1.73], abs=0.3)
    assert moved((0, 0, 1.7), "KittiDataset", -1).tolist() == [10, 3, 0]
    assert moved((0, 0, 1.7), "MyDataset", quarter_turns=-1).tolist() == [3, -10, 0]
    with pytest.raises(LoadError, match="unknown field `turns`"):
        moved((0, 0, 0), "MyDataset", turns=1)


def test_only_sweeps_and_photos_that_the_model_takes_are_fetched(load, seen):
    def never():
        raise AssertionError

    behind = np.array(AHEAD) @ pose(yaw=np.pi)
    cameras = [
        Camera("rear", Calibration(np.array(INTRINSICS), behind), never),
        Camera("nose", Calibration(np.array(INTRINSICS), np.array(AHEAD)), image_bytes),
    ]
    sweeps = [Sweep(0.1, pose(-1), marked), Sweep(2, pose(-9), never)]
    model = load(sweeps=3, takes_photos=True)
    model.detect_scan(LidarFrame(marked(), cameras, sweeps))
    assert (list(seen()["images"]), len(seen()["lidar_sweeps"])) == (["CAM2"], 1)
    assert not Path(seen()["img_path"]).exists()
    with pytest.raises(ChildError, match="has no cameras"):
        model.detect_scan(LidarFrame(marked()))


def test_a_child_that_dies_or_hangs_is_replaced(load, seen, tmp_path, monkeypatch):
    monkeypatch.setenv("FUSELABEL_MMDET3D_TIMEOUT", "1")
    model, frame, pids = load("Mine"), LidarFrame(marked()), []
    for order, error in (("refuse", "^not this"), ("die", "Aborted.*last words"), ("hang", "1 s")):
        (tmp_path / "order").write_text(order)
        with pytest.raises(ChildError, match=error):
            model.detect_scan(frame)
        pids.append(seen()["pid"])
    (tmp_path / "order").unlink()
    model._child._seconds = 60
    assert len(model.detect_scan(frame)) == 1
    assert pids[0] == pids[1] != pids[2] != seen()["pid"]
    del model
    gc.collect()
    wait_for(lambda: all(map(group_is_gone, [*pids, seen()["pid"]])), "the children to end", 10)


def test_an_idle_child_ends_and_returns_when_needed(load, seen, monkeypatch):
    monkeypatch.setattr("fuselabel_workers.scans.child.IDLE_SECONDS", 0.1)
    model = load("Mine")
    for _ in range(2):
        assert len(model.detect_scan(LidarFrame(marked()))) == 1
        wait_for(lambda: group_is_gone(seen()["pid"]), "the child to end", 30)


def test_a_hung_child_does_not_outlive_a_killed_worker(tmp_path, seen, spec):
    spec()
    (tmp_path / "order").write_text("hang")
    options = {"config": str(tmp_path / "config.json"), "checkpoint": str(tmp_path / "x")}
    code = (
        "from fuselabel_workers.scans.child import Child\n"
        f"child = Child({[sys.executable, str(FAKE_HOST)]}, {options}, 600)\n"
        "child.ask({'sample': {}})"
    )
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen([sys.executable, "-c", code], env=environment) as worker:
        try:
            wait_for(lambda: (tmp_path / "seen.json").exists(), "the request")
        finally:
            worker.kill()
    wait_for(lambda: group_is_gone(seen()["pid"]), "the child to end")
    assert list(scratch.iterdir()) == []


def test_a_wrong_environment_is_named(spec, monkeypatch):
    monkeypatch.setattr(mmdet3d_models, "HOST", REAL_HOST)
    with pytest.raises(LoadError, match="cannot import mmdet3d"):
        load_detector(spec())
    monkeypatch.setenv("FUSELABEL_MMDET3D_PYTHON", "/nowhere/python")
    with pytest.raises(LoadError, match="/nowhere/python cannot be run"):
        load_detector(spec())


def test_specs():
    spec = parse_spec(" MMDet3D: runs/lr=0.1/pillars.py = epoch=5.pth ")
    assert (str(spec), spec.short_name) == ("mmdet3d:runs/lr=0.1/pillars.py=epoch=5.pth", "pillars")
    geometric = parse_spec("Geometric ")
    assert (str(geometric), geometric.short_name) == ("geometric", "geometric")
    assert (spec.safe_over_http, geometric.safe_over_http) == (False, True)
    for text in ("mmdet3d:a.py", "mmdet3d:a.py=b.pth@mirror", "geometric:x", "geometric@mirror"):
        with pytest.raises(InputError):
            parse_spec(text)
