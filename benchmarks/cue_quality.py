"""How well the cues tell right cuboids from false ones, on frames that have scans and photos.

python -m benchmarks.cue_quality KITTI_TRACKING_FOLDER LIDAR_SET CAMERA_SET IMAGE_DETECTOR...

The figure is the chance that a right cuboid ranks above a false one, where the cue is known.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

from benchmarks.labelled_scans import read_labelled_scans
from fuselabel.formats.replay_set import read_replay_set
from fuselabel.fusion.data import CUES
from fuselabel.geometry import Floats, half_inside, iou
from fuselabel.geometry.boxes import iou_thresholds
from fuselabel.points.cues import View, camera_agreement, count_points
from fuselabel.points.warm_up import warm_up


def separation(values: Floats, right: Floats) -> str:
    good, bad = (values[(right == side) & ~np.isnan(values)] for side in (True, False))
    if not (len(good) and len(bad)):
        return "-"
    return f"{mannwhitneyu(good, bad).statistic / (len(good) * len(bad)):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("folder", "lidar", "camera"):
        parser.add_argument(name, type=Path)
    parser.add_argument("detectors", nargs="+")
    options = parser.parse_args()
    lidar, camera = read_replay_set(options.lidar), read_replay_set(options.camera)
    looking = [camera.bank.detectors[camera.detector_names.index(n)] for n in options.detectors]
    image_classes = [name.lower() for name in camera.class_names]
    warm_up()
    rows, seconds = [], []
    for scan in read_labelled_scans(options.folder):
        key = (str(scan.frame.scene), str(scan.frame.index))
        found, truth = (part[lidar.keys.index(key)] for part in (lidar.frames, lidar.truths))
        rectangles = camera.frames[camera.keys.index(key)].detections
        calibration, size = scan.frame.cameras[0].calibration, scan.photo_size
        views = [View(calibration, size, rectangles[d.id], d.classes) for d in looking]
        boxes = np.vstack([own.boxes for own in found.detections.values()])
        names = [lidar.class_names[i] for own in found.detections.values() for i in own.labels]
        labels = np.array([image_classes.index(name.lower()) for name in names])
        started = time.process_time()
        cues = count_points(*scan.cloud, boxes), camera_agreement(boxes, labels, views)
        seconds.append(time.process_time() - started)
        right = (iou(boxes, truth.boxes) >= iou_thresholds(truth.boxes)[0]).any(axis=1)
        sources = [(i, score) for i, own in found.detections.items() for score in own.scores]
        table = np.column_stack([right, sources, *cues])
        rows.append(table[right | ~half_inside(boxes, truth.ignored)])
    table = np.vstack(rows)
    print(f"{1000 * np.median(seconds):.1f} ms a frame")
    print("detector | right | false | own score |", " | ".join(CUES))
    parts = {name: table[table[:, 1] == i] for i, name in enumerate(lidar.detector_names)}
    for name, part in (parts | {"all": table}).items():
        right = part[:, 0]
        figures = " | ".join(separation(column, right) for column in part[:, 2:].T)
        print(f"{name} | {right.sum():.0f} | {(1 - right).sum():.0f} | {figures}")


if __name__ == "__main__":
    main()
