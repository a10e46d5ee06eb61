"""Real detectors, with a copy of one, a noise detector, and a weak one that alone sees cyclists."""

from dataclasses import replace

import pytest

from benchmarks import pruning_quality as quality
from fuselabel import pruning
from fuselabel.formats.replay_set import read_replay_set
from tests.support.datasets import DATA, needs_data

pytestmark = needs_data
# Without these, effort rises by a tenth or more.
NEEDED = {"detr-r50", "mobilenet-yolov3", "yolov3-caronly", "virconv", "sdp"}


def suggested_on(name, frames, keep=None):
    data = quality.shuffled_slice(read_replay_set(DATA / "replay" / name), frames)
    data = quality.altered(data)
    assert quality.WEAK in data.detector_names or name == "mot17-04"
    if keep:
        gone = [i for i, known in enumerate(data.detector_names) if i and known not in keep]
        data = replace(data, bank=pruning.without(data.bank, gone))
    suggestions = quality.advise(quality.checked(data, len(data.frames)), data.bank)
    names = {data.detector_names[suggestion.detector_id] for suggestion in suggestions}
    assert not names & {quality.WEAK, data.detector_names[0], *NEEDED}
    return names


@pytest.mark.parametrize("name", ["kitti-camera", "kitti-lidar"])
def test_a_short_slice(name):
    keep = {*NEEDED, quality.COPY, quality.NOISE, quality.WEAK}
    assert suggested_on(name, 250, keep) == {quality.COPY, quality.NOISE}


@pytest.mark.slow
def test_a_copy_whose_boxes_differ_slightly_is_named_too():
    data = quality.shuffled_slice(read_replay_set(DATA / "replay" / "coco-500"), 250)
    outputs = [frame.detections[0] for frame in data.frames]
    nudged = [replace(found, boxes=found.boxes + 0.01) for found in outputs]
    data = quality.with_detector(data, "near", data.bank.detectors[0].classes, nudged)
    data = replace(data, bank=pruning.without(data.bank, [1, 2]))
    [(gone, twin, _)] = quality.advise(quality.checked(data, len(data.frames)), data.bank)
    assert {gone, twin} == {0, 3}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["coco-500", "voc2007", "kitti-camera", "kitti-lidar", "mot17-04"])
def test_a_thousand_frames(name):
    assert {quality.COPY, quality.NOISE} <= suggested_on(name, 1000)
