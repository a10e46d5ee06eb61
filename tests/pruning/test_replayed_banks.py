"""Real detectors, with a copy of one, a noise detector, and a weak one that alone sees cyclists."""

from dataclasses import replace

import pytest

from benchmarks import pruning_quality as quality
from fuselabel import pruning
from fuselabel.formats.replay_set import read_replay_set
from tests.support.datasets import DATA, needs_data

pytestmark = needs_data


@pytest.mark.parametrize(
    ("name", "strongest"), [("kitti-camera", "yolov3-caronly"), ("kitti-lidar", "virconv")]
)
def test_the_copy_and_the_noise_are_named_and_the_weak_one_is_not(name, strongest):
    """A short slice, with two real detectors. benchmarks/pruning_quality.py runs whole banks."""
    data = quality.altered(quality.shuffled_slice(read_replay_set(DATA / "replay" / name), 250))
    names = data.detector_names
    kept = [
        names.index(n) for n in (names[0], strongest, quality.COPY, quality.NOISE, quality.WEAK)
    ]
    data = replace(data, bank=pruning.without(data.bank, set(data.bank.ids) - set(kept)))
    suggestions = quality.advise(quality.checked(data, len(data.frames)), data.bank)
    assert {names[s.detector_id] for s in suggestions} == {quality.COPY, quality.NOISE}


@pytest.mark.slow
def test_a_copy_whose_boxes_differ_slightly_is_named_too():
    data = quality.shuffled_slice(read_replay_set(DATA / "replay" / "coco-500"), 250)
    outputs = [frame.detections[0] for frame in data.frames]
    nudged = [replace(found, boxes=found.boxes + 0.01) for found in outputs]
    data = quality.with_detector(data, "near", data.bank.detectors[0].classes, nudged)
    data = replace(data, bank=pruning.without(data.bank, [1, 2]))
    [(gone, twin, _)] = quality.advise(quality.checked(data, len(data.frames)), data.bank)
    assert {gone, twin} == {0, 3}
