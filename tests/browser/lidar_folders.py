"""Pushes real lidar frames over REST, as a user's own script would."""

import csv
import gzip

from fuselabel.formats.lidar_folders import recognise
from fuselabel.formats.scans import read_scan, write_bin
from tests.support.api import detection
from tests.support.datasets import DATA

BOX_COLUMNS = ("x", "y", "z", "length", "width", "height", "yaw")


def pushed_frame(api, frame, detections):
    scan = read_scan(frame.scan.read_bytes()).turned(frame.quarter_turns)
    cameras = [
        {
            "name": camera.name,
            "media": api.upload(camera.photo.read_bytes(), camera.photo.name),
            "intrinsics": camera.calibration.intrinsics.tolist(),
            "camera_from_lidar": camera.calibration.camera_from_lidar.tolist(),
        }
        for camera in frame.cameras
    ]
    return {
        "name": frame.name,
        "media": api.upload(write_bin(scan), "scan.bin"),
        "scene": frame.scene,
        "index": frame.index,
        "cameras": cameras,
        "metadata": frame.metadata,
        "detections": detections,
    }


def kitti_project(api, count=1):
    """The first frames of KITTI's drive 0001, with what five real detectors found in them."""
    frames = list(recognise(DATA / "lidar/kitti-tracking").frames())[:count]
    found = [{} for _ in frames]
    for path in sorted((DATA / "replay/kitti-lidar").glob("det-*.csv.gz")):
        with gzip.open(path, "rt") as file:
            rows = list(
                csv.DictReader(line for line in file if line.startswith(("scene", "0001,")))
            )
        for index, by_detector in enumerate(found):
            by_detector[path.name.removeprefix("det-").removesuffix(".csv.gz")] = [
                detection(row["label"], [float(row[c]) for c in BOX_COLUMNS], float(row["score"]))
                for row in rows
                if int(row["frame"]) == index
            ]
    classes = ["Car", "Pedestrian", "Cyclist"]
    project = api.create_project(classes, list(found[0]), kind="lidar", name="KITTI")
    bodies = [pushed_frame(api, *pair) for pair in zip(frames, found, strict=True)]
    assert api.push(project, bodies)["errors"] == []
    return project, [frame["id"] for frame in api.frames(project)]
