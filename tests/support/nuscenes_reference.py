"""Run by mmdet3d's interpreter: scores the cases on standard input with nuscenes-devkit."""

import json
import sys

from nuscenes.eval.common.data_classes import EvalBoxes
from nuscenes.eval.detection.config import config_factory
from nuscenes.eval.detection.data_classes import DetectionBox
from nuscenes.eval.detection.evaluate import DetectionEval
from pyquaternion import Quaternion


def eval_boxes(frames, attribute, velocity):
    boxes = EvalBoxes()
    for token, rows in enumerate(frames):
        own = [
            DetectionBox(
                sample_token=str(token),
                translation=(x, y, z),
                size=(width, length, height),
                rotation=tuple(Quaternion(axis=[0, 0, 1], angle=yaw)),
                velocity=velocity,
                detection_name=name,
                detection_score=float(score),
                attribute_name=attribute,
            )
            for name, score, x, y, z, length, width, height, yaw in rows
        ]
        boxes.add_boxes(str(token), own)
    return boxes


def evaluate(case):
    # The constructor would load the data set, and drop boxes by range and by map.
    run = DetectionEval.__new__(DetectionEval)
    run.cfg, run.verbose = config_factory("detection_cvpr_2019"), False
    run.cfg.class_names = sorted({row[0] for rows in case["truths"] for row in rows})
    # Velocities and attributes are as wrong as can be, so those two terms get no marks.
    run.gt_boxes = eval_boxes(case["truths"], "vehicle.moving", (0, 0))
    run.pred_boxes = eval_boxes(case["outputs"], "vehicle.parked", (9, 9))
    return run.evaluate()[0].serialize()


if __name__ == "__main__":
    print(json.dumps([evaluate(case) for case in json.load(sys.stdin)]))
