import json
import shutil

import numpy as np
import pandas as pd
import pytest

from fuselabel.formats.dataset import UnreadableFrame
from fuselabel.formats.lidar_folders import recognise
from tests.support.api import image_bytes
from tests.support.datasets import (
    CAR_BOX,
    DATA,
    kitti_object_files,
    kitti_tracking_files,
    needs_data,
    write_files,
)
from tests.support.scans import INTRINSICS, LOOKING_AHEAD, road


def test_photos_are_no_lidar_folder_even_beside_model_weights(tmp_path):
    write_files(tmp_path, {"a.jpg": image_bytes(), "weights.bin": b"PK\3\4" + b"\xff\x7e" * 999})
    assert recognise(tmp_path) is None


def test_kitti_object_with_both_halves(tmp_path):
    files = kitti_object_files("training/") | kitti_object_files("testing/", 1, labels=False)
    files["training/image_3/000000.PNG"] = image_bytes(file_format="PNG")
    found = recognise(write_files(tmp_path, files))
    first, _, test = found.frames()
    assert (found.layout, found.frame_count) == ("KITTI object", 3)
    assert (found.classes[first.objects[0].label], found.classes[-1]) == ("Car", "Misc")
    assert first.objects[0].box == pytest.approx(CAR_BOX, abs=1e-6)
    assert first.objects[0].attributes == {"truncated": 0, "occlusion": 2, "occluded": True}
    places = {c.name: c.calibration.camera_from_lidar[0, 3] for c in first.cameras}
    assert places == pytest.approx({"image_2": 0.1, "image_3": -0.4})
    assert (test.name, test.objects) == ("testing/velodyne/000000.bin", None)


def test_a_bad_file_costs_only_its_own_frame(tmp_path):
    broken = {"calib/000000.txt": "P2: 1 2", "label_2/000001.txt": "Car 1"}
    found = recognise(write_files(tmp_path, kitti_object_files(count=3) | broken))
    first, second, third = found.frames()
    assert first.message == "calib/000000.txt: P2 has 2 numbers instead of 12"
    assert (second.objects, len(third.objects)) == (None, 1)
    assert any(note.startswith("label_2/000001.txt is left out: line 1") for note in found.notes)


def test_kitti_tracking_has_scenes_poses_and_empty_frames(tmp_path):
    files = kitti_tracking_files("training/") | kitti_tracking_files("testing/", labels=False)
    frames = list(recognise(write_files(tmp_path, files)).frames())
    assert [(f.scene, f.index) for f in frames[3:5]] == [("0003", 3), ("testing/0003", 0)]
    tracks = [f.objects and [entry.track for entry in f.objects] for f in frames[:4]]
    assert tracks == [[7], [], [7], None]
    # The lidar is a metre ahead of the IMU and 0.8 m above it.
    assert frames[3].world_from_lidar[:3, 3] == pytest.approx([0, 4, 0.8], abs=1e-4)
    assert frames[3].world_from_lidar[:3, 0] == pytest.approx([0, 1, 0])


def test_a_sustechpoints_scene(tmp_path):
    def xyz(*values):
        return dict(zip("xyz", values, strict=True))

    psr = {"position": xyz(10, 0, -1), "scale": xyz(4, 2, 1.5), "rotation": xyz(0, 0, 0)}
    camera = {
        "extrinsic": np.ravel(LOOKING_AHEAD).tolist(),
        "intrinsic": np.ravel(INTRINSICS).tolist(),
    }
    files = {
        "yard/lidar/1.bin": road().tobytes(),
        "yard/lidar/2.bin": road().tobytes(),
        "yard/camera/front/1.jpg": image_bytes(),
        "yard/calib/camera/front.json": json.dumps(camera),
        "yard/label/1.json": json.dumps([{"psr": psr, "obj_type": "Car", "obj_id": "12"}]),
    }
    first, second = recognise(write_files(tmp_path, files)).frames()
    assert (first.scene, first.cameras[0].name, second.objects) == ("yard", "front", None)
    assert (first.objects[0].box, first.objects[0].track) == (CAR_BOX, 12)


@needs_data
def test_real_kitti_labels_agree_with_the_replay_set():
    truth = pd.read_csv(DATA / "replay/kitti-lidar/truth.csv.gz", dtype={"scene": str})
    truth = truth[(truth.scene == "0001") & (truth.ignore == 0)].set_index(["frame", "track"])
    frames = list(recognise(DATA / "lidar/kitti-tracking").frames())
    for frame in frames:
        for entry in frame.objects:
            wanted = truth.loc[frame.index, entry.track]["x":"yaw"].to_numpy(float)
            assert entry.box == pytest.approx(wanted, abs=0.02)
    # Track 1 is a parked car: through the poses, it stays where it is while we drive 6 m.
    places = [
        frame.world_from_lidar @ [*next(o.box[:3] for o in frame.objects if o.track == 1), 1]
        for frame in frames
    ]
    assert np.ptp(places, axis=0).max() < 0.3


@needs_data
def test_nuscenes_tables_agree_with_what_mmdet3d_made_of_them():
    [ours] = recognise(DATA / "lidar/nuscenes-tables").frames()
    [theirs] = recognise(DATA / "lidar/nuscenes-sample").frames()
    assert (ours.quarter_turns, ours.scene, len(theirs.cameras)) == (3, "scene-0061", 6)
    assert ours.objects[0].box == pytest.approx(theirs.objects[0].box, abs=1e-3)
    assert ours.world_from_lidar == pytest.approx(theirs.world_from_lidar, abs=1e-3)
    # mmdet3d takes the camera's pose at the photo's time, 33 cm from where the scan was taken.
    front = [frame.cameras[0].calibration.camera_from_lidar for frame in (ours, theirs)]
    assert front[0] == pytest.approx(front[1], abs=1e-3)


@needs_data
def test_lyft_tables_need_only_their_scan(tmp_path):
    [missing] = recognise(DATA / "lidar/lyft-tables").frames()
    assert isinstance(missing, UnreadableFrame)
    shutil.copytree(DATA / "lidar/lyft-tables/v1.01-train", tmp_path / "train_data")
    found = recognise(write_files(tmp_path, {missing.name: road().tobytes()}))
    [frame] = found.frames()
    assert (frame.quarter_turns, len(frame.objects)) == (2, 4)
    assert "Photos are left out where the file is missing (7 photos)" in list(found.notes)


def test_unlabelled_openlabel_frames_keep_their_place_and_only_the_poses_given(tmp_path):
    matrix = {"matrix4x4": [1, 0, 0, 500, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]}
    pose = {"transforms": {"t": {"src": "lidar", "dst": "world", "transform_src_to_dst": matrix}}}
    frames = {}
    for number in (0, 3):
        (tmp_path / f"{number}.bin").write_bytes(road().tobytes())
        streams = {"streams": {"lidar": {"uri": f"{number}.bin"}}}
        frames[number] = {"frame_properties": streams | (pose if number else {})}
    systems = {"lidar": {"type": "sensor_cs", "parent": "world"}, "world": {"type": "scene_cs"}}
    document = {"frames": frames, "streams": {"lidar": {"type": "lidar"}}}
    document["coordinate_systems"] = systems
    (tmp_path / "drive.json").write_text(json.dumps({"openlabel": document}))
    first, second = recognise(tmp_path).frames()
    places = [(frame.scene, frame.index, frame.objects) for frame in (first, second)]
    assert places == [("drive", 0, None), ("drive", 3, None)]
    assert (first.world_from_lidar, second.world_from_lidar[0, 3]) == (None, 500)


def test_an_info_file_with_no_instance_at_all_is_unlabelled(tmp_path):
    (tmp_path / "a.pcd.bin").write_bytes(road().tobytes())
    still = np.eye(4).tolist()
    scan = {"lidar_path": "a.pcd.bin", "lidar2ego": still}
    entry = {"token": "t", "timestamp": 1, "ego2global": still, "lidar_points": scan}
    info = {"metainfo": {"categories": {"car": 0}}, "data_list": [entry | {"instances": []}]}
    (tmp_path / "test.json").write_text(json.dumps(info))
    assert [frame.objects for frame in recognise(tmp_path).frames()] == [None]
