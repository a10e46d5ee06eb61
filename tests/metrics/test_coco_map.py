import numpy as np
import pytest

from fuselabel.metrics import coco
from tests.metrics.cases import random_case, real_cases, rectangles
from tests.support.coco_reference import evaluate, xywh
from tests.support.datasets import needs_data


def by_pycocotools(case, region_labels):
    crowds, annotations, results = iter(region_labels), [], []
    for image, (found, truth) in enumerate(zip(case.outputs, case.truths, strict=True)):
        rows = [(box, label, 0) for box, label in zip(truth.boxes, truth.labels, strict=True)]
        for box, label in zip(truth.ignored, crowds, strict=False):
            labels = {*found.labels} if label == coco.ANY_CLASS else [label]
            rows += [(box, one, 1) for one in labels]
        annotations += [
            {"image_id": image, "bbox": xywh(box), "category_id": label, "iscrowd": crowd}
            for box, label, crowd in rows
        ]
        results += [
            {"image_id": image, "bbox": xywh(box), "category_id": label, "score": score}
            for box, label, score in zip(found.boxes, found.labels, found.scores, strict=True)
        ]
    dataset = {
        "images": [{"id": image} for image in range(len(case.truths))],
        "categories": [{"id": label} for label in range(len(case.names))],
        "annotations": [{"id": i, "area": 1, **one} for i, one in enumerate(annotations, start=1)],
    }
    return evaluate(dataset, results)


def assert_agrees(case, rng=None):
    found, answers = case.pooled()
    crowds = np.full(len(answers.regions), coco.ANY_CLASS)
    if rng:
        crowds = rng.integers(coco.ANY_CLASS, len(case.names), len(crowds))
    ours = coco.average_precisions(coco.match(found, answers, crowds), case.objects)
    headline, theirs = by_pycocotools(case, crowds)
    assert ours.keys() == theirs.keys()
    for label in ours:
        assert ours[label] == pytest.approx(theirs[label], abs=1e-9)
    means = np.mean(list(ours.values()), axis=0)
    assert [means.mean(), means[coco.AT_50], means[coco.AT_75]] == pytest.approx(headline, abs=1e-9)
    assert 0 < headline[0] < 1


@pytest.mark.parametrize("seed", range(12))
def test_agrees_with_pycocotools_through_ties_and_crowds(seed):
    assert_agrees(random_case(seed, rectangles), np.random.default_rng(seed))


@needs_data
@pytest.mark.parametrize(
    ("name", "frames"),
    [
        ("coco-500", 100),
        pytest.param("coco-500", None, marks=pytest.mark.slow),
        pytest.param("voc2007", None, marks=pytest.mark.slow),
        pytest.param("kitti-camera", None, marks=pytest.mark.slow),
    ],
)
def test_agrees_with_pycocotools_on_real_detectors(name, frames):
    for case in real_cases(name, frames):
        assert_agrees(case)
