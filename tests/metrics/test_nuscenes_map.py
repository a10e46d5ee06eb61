import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from fuselabel.fusion import Detections
from fuselabel.metrics import nuscenes
from tests.metrics.cases import Case, cuboids, random_case, real_cases, truth
from tests.support.datasets import needs_data

PYTHON = os.environ.get("FUSELABEL_MMDET3D_PYTHON")
REFERENCE = Path(__file__).parents[1] / "support" / "nuscenes_reference.py"
ERRORS = ("trans_err", "scale_err", "orient_err")
needs_devkit = pytest.mark.skipif(not PYTHON, reason="FUSELABEL_MMDET3D_PYTHON is not set")


def score(case):
    return nuscenes.score_classes(nuscenes.match(*case.pooled()), case.objects, case.names)


def for_the_devkit(case):
    def rows(labels, scores, boxes):
        columns = zip(labels, scores, boxes.tolist(), strict=True)
        return [[case.names[label], score, *box] for label, score, box in columns]

    return {
        "truths": [rows(t.labels, -np.ones(len(t.labels)), t.boxes) for t in case.truths],
        "outputs": [rows(found.labels, found.scores, found.boxes) for found in case.outputs],
    }


def assert_agree(cases):
    given = json.dumps([for_the_devkit(case) for case in cases]).encode()
    run = subprocess.run([PYTHON, REFERENCE], input=given, stdout=subprocess.PIPE, check=True)
    for case, theirs in zip(cases, json.loads(run.stdout), strict=True):
        classes = score(case)
        for label, ours in classes.items():
            name = case.names[label]
            averages = list(theirs["label_aps"][name].values())
            errors = [theirs["label_tp_errors"][name][error] for error in ERRORS]
            assert ours.average_precisions == pytest.approx(averages, abs=1e-9)
            assert ours.errors == pytest.approx(errors, abs=1e-6, nan_ok=True)
        summary = nuscenes.summarise(classes.values())
        assert summary.mean_average_precision == pytest.approx(theirs["mean_ap"], abs=1e-9)
        assert summary.errors == pytest.approx([theirs["tp_errors"][e] for e in ERRORS], abs=1e-6)
        assert summary.least_nds == pytest.approx(theirs["nd_score"], abs=1e-6)
        assert summary.nds == pytest.approx(theirs["nd_score"] * 10 / 8, abs=1e-6)


@pytest.mark.slow
@needs_devkit
def test_agrees_with_the_devkit_through_ties():
    assert_agree([random_case(seed, cuboids, regions=0) for seed in range(20)])


@pytest.mark.slow
@needs_devkit
@needs_data
def test_agrees_with_the_devkit_on_real_detectors():
    """The devkit has no ignore regions, takes only its own class names, and no negative scores."""
    known = ["car", "bicycle", "pedestrian", "truck", "bus", "trailer", "motorcycle", "barrier"]
    cases = []
    for case in real_cases("kitti-lidar", 600):
        lowest = min(found.scores.min(initial=0) for found in case.outputs)
        outputs = [Detections(o.boxes, o.labels, o.scores - lowest + 1) for o in case.outputs]
        truths = [truth(t.boxes, t.labels, t.ignored[:0]) for t in case.truths]
        cases.append(Case(outputs, truths, known[: len(case.names)]))
    assert_agree(cases)


def test_a_worked_example_with_logits_and_an_ignore_region():
    objects = np.array([[10, 0, 0, 4, 2, 2, 0], [30, 0, 0, 4, 2, 2, 0]])
    stray = np.array([[50, 0, 0, 4, 2, 2, 0]])
    boxes = np.vstack([stray, objects + np.array([0.75, 0, 5, 0, 0, -1, 0.25])])
    found = Detections(boxes, np.zeros(3, int), np.array([2.0, -1, -3]))
    summary = nuscenes.summarise(
        score(Case([found], [truth(objects, [0, 0], stray)], ["car"])).values()
    )
    # Found within three of the four distances. Height counts for nothing in them.
    assert summary.mean_average_precision == pytest.approx(0.75)
    assert summary.errors == pytest.approx([0.75, 0.5, 0.25])
    assert (summary.nds, summary.least_nds) == pytest.approx((5.25 / 8, 5.25 / 10))
