"""The adapter against mmdet3d itself, with random weights. `make test-mmdet3d` runs these."""

import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fuselabel.formats.lidar_folders import recognise
from fuselabel.formats.scans import Scan, write_bin
from fuselabel.geometry.cameras import cuboid_corners, move_points
from fuselabel_workers.detectors import LoadError, load_detector
from fuselabel_workers.detectors.settings import thread_count
from fuselabel_workers.scans import LidarFrame, Sweep
from fuselabel_workers.scans.folders import folder_frames
from tests.scans.support import ground_points, pose
from tests.support.live import LiveServer
from tests.support.services import wait_for

PYTHON = os.environ.get("FUSELABEL_MMDET3D_PYTHON")
HERE = Path(__file__).parent
LIDAR = HERE.parents[2] / "shared/data/lidar"
KITTI = "pointpillars/pointpillars_hv_secfpn_8xb6-160e_kitti-3d-3class.py"
NUSCENES = "pointpillars/pointpillars_hv_secfpn_sbn-all_8xb4-2x_nus-3d.py"
CENTERPOINT = "centerpoint/centerpoint_pillar02_second_secfpn_8xb4-cyclic-20e_nus-3d.py"

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not PYTHON, reason="needs mmdet3d's Python")]
needs_data = pytest.mark.skipif(not LIDAR.exists(), reason="needs real scans")


def reference(config, out, *inputs):
    """Return the spec of the random weights, and mmdet3d's own result."""
    # Random weights score nearly alike, so the rounding of another thread count reorders the boxes.
    threads = str(thread_count())
    subprocess.run([PYTHON, HERE / "reference.py", threads, config, out, *inputs], check=True)
    return f"mmdet3d:{config}={out}/random.pth", json.loads((out / "found.json").read_text())


def first_frame(name):
    found, read = next(folder_frames(recognise(LIDAR / name).frames()))
    return found, read()


def assert_same(found, theirs, theirs_from_ours, tolerance=1e-4):
    assert len(found) == len(theirs["scores"]) > 5
    assert found.labels.tolist() == theirs["labels"]
    assert found.scores == pytest.approx(theirs["scores"], abs=1e-5)
    # mmdet3d lists a box's rear corners first; matching them one by one checks the heading too.
    corners = move_points(theirs_from_ours, cuboid_corners(found.boxes))[
        :, [7, 6, 4, 5, 3, 2, 0, 1]
    ]
    assert np.abs(corners - theirs["corners"]).max() < tolerance


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made-up")
    random = np.random.default_rng(0)
    xyz = np.vstack([ground_points(), random.uniform([2, -9, -1.5], [14, 9, 0], (500, 3))])
    scan = Scan(xyz.astype("f4").astype(float), random.random(len(xyz), "f4"))
    (folder / "scans").mkdir()
    (folder / "scans/0.bin").write_bytes(write_bin(scan))
    return scan, folder, *reference(KITTI, folder, folder / "scans/0.bin")


def test_boxes_are_mmdet3ds_own(made_up):
    scan, _, spec, theirs = made_up
    model = load_detector(spec)
    assert model.classes == ["Pedestrian", "Cyclist", "Car"]
    assert_same(model.detect_scan(LidarFrame(scan)), theirs, np.eye(4))
    behind = Scan(scan.xyz - [100, 0, 0])
    assert len(model.detect_scan(LidarFrame(behind))) == 0


def test_what_cannot_run_is_refused_with_its_cause(made_up):
    checkpoint = made_up[1] / "random.pth"
    for config, weights, cause in (
        (NUSCENES, checkpoint, "does not fit the config"),
        (KITTI, HERE / "reference.py", "cannot be read as a checkpoint"),
        ("votenet/votenet_8xb16_sunrgbd-3d.py", checkpoint, "no boxes in lidar coordinates"),
        ("absent.py", checkpoint, "neither a file nor"),
    ):
        with pytest.raises(LoadError, match=cause):
            load_detector(f"mmdet3d:{config}={weights}")


def test_a_folder_goes_through_the_server_and_the_child_ends_with_it(made_up, tmp_path):
    _, folder, spec, _ = made_up
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    arguments = (folder / "scans", "--detector", spec)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(scratch))
        with LiveServer(tmp_path, *arguments, mmdet3d_python=PYTHON) as server:
            task = wait_for(lambda: server.api.next(1), "a frame", 300)
            assert server.api.project(1)["detectors"][0]["status"] == "active"
            assert task["objects"] or task["candidates"]
            assert list(scratch.glob("fuselabel-*"))
    wait_for(lambda: not list(scratch.glob("fuselabel-*")), "the child to end")


@needs_data
@pytest.mark.parametrize(
    ("config", "name", "turn"),
    [
        (KITTI, "kitti-object", 0),
        (NUSCENES, "nuscenes-sample", np.pi / 2),
        (CENTERPOINT, "nuscenes-sample", np.pi / 2),
    ],
)
def test_real_scans_give_the_boxes_that_their_own_files_give(config, name, turn, tmp_path):
    found, frame = first_frame(name)
    spec, theirs = reference(config, tmp_path, found.scan)
    assert_same(load_detector(spec).detect_scan(frame), theirs, pose(yaw=turn))


@needs_data
def test_a_model_that_fuses_the_photo_gets_it_as_from_kitti(tmp_path):
    found, frame = first_frame("kitti-object")
    calibration = (LIDAR / "kitti-object/calib" / f"{found.scan.stem}.txt").read_text()
    rows = dict(line.split(":") for line in calibration.splitlines() if ":" in line)

    def matrix(key):
        values, padded = np.array(rows[key].split(), float).reshape(3, -1), np.eye(4)
        padded[:3, : values.shape[1]] = values
        return padded

    photo = found.cameras[0].photo
    lidar2img = matrix("P2") @ matrix("R0_rect") @ matrix("Tr_velo_to_cam")
    camera = {"img_path": photo.name, "cam2img": matrix("P2").tolist()}
    images = {"CAM2": {**camera, "lidar2img": lidar2img.tolist()}}
    (tmp_path / "info.json").write_text(json.dumps({"data_list": [{"images": images}]}))
    config = HERE / "configs/fused_pillars.py"
    spec, theirs = reference(config, tmp_path, found.scan, photo, tmp_path / "info.json")
    model = load_detector(spec)
    assert_same(model.detect_scan(frame), theirs, np.eye(4), 1e-3)

    Image.new("RGB", Image.open(photo).size).save(dark := tmp_path / "dark.png")
    blind = replace(frame, cameras=[replace(frame.cameras[0], read=dark.read_bytes)])
    assert model.detect_scan(blind).scores[:5] != pytest.approx(theirs["scores"][:5], abs=1e-5)


@needs_data
def test_six_cameras_and_sweeps_reach_a_model_as_nuscenes_holds_them(tmp_path, monkeypatch):
    import torch

    monkeypatch.setenv("RECORDING", str(tmp_path / "seen.npz"))
    torch.save({"state_dict": {}}, tmp_path / "empty.pth")
    model = load_detector(f"mmdet3d:{HERE}/configs/six_cameras.py={tmp_path}/empty.pth")
    found, frame = first_frame("nuscenes-sample")
    # A world that stands still, seen from where the sensor was before.
    moved = pose(-2, 0.5, 0.2)
    far = np.abs(frame.scan.xyz[:, :2]).max(axis=1) > 6
    earlier = Scan(
        move_points(np.linalg.inv(moved), frame.scan.xyz[far]), frame.scan.intensity[far]
    )
    shuffled = frame.cameras[::-1]
    model.detect_scan(LidarFrame(frame.scan, shuffled, [Sweep(0.05, moved, lambda: earlier)]))

    seen = np.load(tmp_path / "seen.npz")
    own = np.fromfile(found.scan, "<f4").reshape(-1, 5)
    own[:, 4] = 0
    assert np.array_equal(seen["points"][: len(own)], own)
    assert np.abs(seen["points"][len(own) :] - own[far] - [0, 0, 0, 0, 0.05]).max() < 1e-4
    [info] = json.loads((LIDAR / "nuscenes-sample/mmdet3d-info.json").read_text())["data_list"]
    for key in ("cam2img", "lidar2cam"):
        assert np.abs(seen[key] - [camera[key] for camera in info["images"].values()]).max() < 1e-5
    for (name, camera), photo in zip(info["images"].items(), seen["photos"], strict=True):
        original = Image.open(LIDAR / "nuscenes-sample/samples" / name / camera["img_path"])
        assert np.array_equal(photo[::-1].transpose(1, 2, 0), original)
