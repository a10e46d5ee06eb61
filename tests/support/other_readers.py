"""Run by mmdet3d's interpreter: reads exports with nuscenes-devkit and mmdet3d, and prints JSON."""

import json
import sys
from pathlib import Path

import numpy as np
from mmdet3d.structures import Box3DMode, CameraInstance3DBoxes
from nuscenes import NuScenes
from nuscenes.utils.data_classes import LidarPointCloud
from nuscenes.utils.geometry_utils import BoxVisibility, points_in_box
from nuscenes.utils.kitti import KittiDB
from pyquaternion import Quaternion


def as_row(box):
    width, length, height = box.wlh
    x, y, _ = box.orientation.rotation_matrix[:, 0]
    return [*box.center, length, width, height, np.arctan2(y, x)]


def read_nuscenes(root):
    tables = NuScenes("v1.0-fuselabel", root, verbose=False)
    for sample in tables.sample:
        scan, boxes, _ = tables.get_sample_data(sample["data"]["LIDAR_TOP"])
        points = LidarPointCloud.from_file(scan).points[:3]
        cameras = {}
        for channel, token in sample["data"].items():
            if channel != "LIDAR_TOP":
                photo, seen, _ = tables.get_sample_data(token, BoxVisibility.NONE)
                assert Path(photo).is_file()
                cameras[channel] = {box.token: box.center.tolist() for box in seen}
        yield [
            {
                "label": box.name,
                "box": as_row(box),
                "points": int(points_in_box(box, points).sum()),
                "declared": tables.get("sample_annotation", box.token)["num_lidar_pts"],
                "speed": float(np.linalg.norm(tables.box_velocity(box.token))),
                "centres": {channel: seen[box.token] for channel, seen in cameras.items()},
            }
            for box in boxes
        ]


def read_kitti(root):
    kitti = KittiDB(root, splits=("training",))
    for token in kitti.tokens:
        boxes, transforms = kitti.get_boxes(token), kitti.get_transforms(token, root)
        rectify, move = np.eye(4), np.eye(4)
        rectify[:3, :3] = transforms["r0_rect"]
        move[:3, :3], move[:3, 3] = transforms["velo_to_cam"]["R"], transforms["velo_to_cam"]["T"]
        lines = Path(kitti.get_filepath(token, "label_2", root)).read_text().splitlines()
        rows = np.array([line.split()[8:] for line in lines if "DontCare" not in line], np.float32)
        converted = CameraInstance3DBoxes(rows[:, [3, 4, 5, 2, 0, 1, 6]]).convert_to(
            Box3DMode.LIDAR, np.linalg.inv(rectify @ move), correct_yaw=True
        )
        by_mmdet3d = np.hstack([converted.gravity_center, converted.tensor[:, 3:]]).tolist()
        objects = []
        for box, other in zip(boxes, by_mmdet3d, strict=True):
            rotation = Quaternion(matrix=transforms["velo_to_cam"]["R"])
            in_camera = kitti.box_nuscenes_to_kitti(
                box, rotation, move[:3, 3], Quaternion(matrix=transforms["r0_rect"])
            )
            in_camera.score = 0.5
            result = kitti.box_to_string(box.name, in_camera)
            box.rotate(kitti.kitti_to_nu_lidar_inv)
            objects.append(
                {"label": box.name, "box": as_row(box), "other": other, "result": result}
            )
        yield objects


if __name__ == "__main__":
    readers = {"nuscenes": read_nuscenes, "kitti-object": read_kitti}
    print(json.dumps({name: list(read(f"{sys.argv[1]}/{name}")) for name, read in readers.items()}))
