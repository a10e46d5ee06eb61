"""The geometric detector against real labels, alone in a bank, with a simulated annotator.

python -m benchmarks.geometric_detector FOLDER...

Every labelled object of its classes counts, however few its points; other classes are ignore
regions. KITTI is labelled only in the camera's view and outside DontCare, so only that is scored.
"""

import argparse
import time
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.labelled_scans import LabelledScan, read_labelled_scans
from fuselabel import fusion
from fuselabel.formats.replay_set import CUBOID_COLUMNS, ReplaySet, Truth
from fuselabel.geometry import Floats, Mask, half_inside, iou
from fuselabel.geometry.cameras import cuboids_to_rectangles
from fuselabel.points.detect import CLASSES, detect
from fuselabel.points.warm_up import warm_up
from fuselabel.replay.annotator import Outcome, Verdict, count, judge, total
from fuselabel.replay.runner import simulate

ALIASES = {"rider": "cyclist"}
SCORE_BANDS = (0.0, 0.1, 0.3, 0.5, 0.7, 1.0)


def truth_of(scan: LabelledScan) -> Truth:
    names = np.array([ALIASES.get(name, name) for name in scan.names])
    known = np.isin(names, CLASSES)
    labels = np.array([CLASSES.index(name) for name in names[known]], np.int64)
    return Truth(scan.boxes[known], labels, scan.boxes[~known])


def where_labelled(scan: LabelledScan, boxes: Floats) -> Mask:
    kitti = (scan.frame.metadata or {}).get("kitti")
    if kitti is None:
        return np.ones(len(boxes), np.bool_)
    rectangles = np.nan_to_num(cuboids_to_rectangles(scan.frame.cameras[0].calibration, boxes))
    seen = half_inside(rectangles, [[0, 0, *scan.photo_size]])
    dont_care = half_inside(rectangles, np.reshape(kitti.get("dont_care", []), (-1, 4)))
    return (seen & ~dont_care) | (iou(boxes, scan.boxes).max(axis=1) > 0.1)


def describe(outcome: Outcome) -> str:
    found = outcome.objects - outcome.missed
    return (
        f"recall {found}/{outcome.objects}, precision {found}/{found + outcome.false}, "
        f"loose {outcome.loose}, wrong class {outcome.wrong_class}, effort {outcome.effort:.2f}"
    )


def measure(title: str, scans: list[LabelledScan]) -> list[tuple[float, bool]]:
    """Print one set's figures, and return each box's score with whether it shows an object."""
    started = time.process_time()
    everywhere = [detect(scan.cloud.xyz) for scan in scans]
    print(f"{title}: {(time.process_time() - started) / len(scans):.2f} s a scan")
    truths, frames, scored, outcomes = [truth_of(scan) for scan in scans], [], [], []
    for scan, found, truth in zip(scans, everywhere, truths, strict=True):
        kept = where_labelled(scan, found.boxes)
        own = fusion.Detections(found.boxes[kept], found.labels[kept], found.scores[kept])
        frames.append(fusion.Frame({0: own}))
        judgement = judge(own.boxes, own.labels, truth)
        outcomes.append(count(judgement, truth))
        counted = judgement.verdicts != Verdict.IGNORED
        scored += zip(own.scores[counted], judgement.objects[counted] >= 0, strict=True)
    classes = tuple(range(len(CLASSES)))
    bank = fusion.Bank((fusion.Detector(0, classes),), classes)
    keys = [("", scan.frame.name) for scan in scans]
    data = ReplaySet(keys, frames, truths, bank, list(CLASSES), ["geometric"], CUBOID_COLUMNS)
    steps = simulate(data, range(len(scans)), fusion.FusionSettings())
    print(f"  shown: {describe(total(step.outcome for step in steps))}")
    print(f"  every box: {describe(total(outcomes))}")
    return scored


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    folders = parser.parse_args().folders
    warm_up()
    rows = [row for path in folders for row in measure(path.name, read_labelled_scans(path))]
    scores, real = np.array(rows).T
    for low, high in pairwise(SCORE_BANDS):
        band = real[(scores > low) & (scores <= high)]
        print(f"score {low} to {high}: {band.sum():.0f} of {len(band)} show an object")


if __name__ == "__main__":
    main()
