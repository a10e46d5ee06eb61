"""Post-validation and class suggestions, with the real worker loop and scripted models."""

import io
import uuid

import numpy as np
import pytest
from PIL import Image

from fuselabel_workers import model_loading
from fuselabel_workers.detectors import Found
from tests.support.api import detection, drawn

BOX = [100, 100, 140, 140]


class ShortSighted:
    """Sees a white patch only if it is at least so many pixels wide."""

    classes, version, uses_prompts = ["square"], "1", False

    def __init__(self, spec):
        self.smallest = int(spec.rpartition("/")[2])

    def detect(self, images):
        ys, xs = np.nonzero(images[0][..., 0] > 200)
        found = Found([[xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]], [0], [0.9], [[0.9]])
        return [found[np.array([np.ptp(xs) >= self.smallest])]]


class Classifier:
    classes, version, uses_prompts = (
        ["sports car", "race car, racer", "tow truck", "fig"],
        "1",
        False,
    )

    def detect(self, images):
        return [Found([[0, 0, 1, 1]], [3], [0.4], [[0.2, 0.2, 0.2, 0.4]])]


@pytest.fixture
def work(model_worker, monkeypatch):
    monkeypatch.setattr(model_loading, "load_detector", lambda spec, _: ShortSighted(spec))
    monkeypatch.setattr(model_loading, "load_classifier", lambda _: Classifier())
    # The second round takes up what the first one's last report has queued.
    return lambda: [model_worker.work(seconds=60) for _ in range(2)]


def suggest(api, frame_id, entry):
    return api.post(f"/frames/{frame_id}/suggestions", {"id": entry["id"], "box": entry["box"]})


def best(suggestion):
    return suggestion["classes"][0]["class_id"]


def test_a_second_look_makes_a_bank_of_two_usable_and_can_be_taken_back(api, work):
    models = [{"kind": "model", "spec": f"hf:test/{smallest}"} for smallest in (10, 100)]
    project = api.create_project(["square"], models, fusion={"method": "vote"})
    image, buffer = Image.new("RGB", (640, 480)), io.BytesIO()
    image.paste("white", BOX)
    image.save(buffer, "PNG")
    media = api.upload(buffer.getvalue())
    api.add_frames(project, [None] * 3, media)
    work()
    assert api.next(project)["objects"] == []

    api.patch(f"/projects/{project}", {"post_validation": True})
    newest = api.add_frames(project, [None], media)[-1]
    work()
    for task in (api.next(project), api.open(newest)):
        [passed] = task["objects"]
        assert (passed["box"], len(passed["sources"])) == (pytest.approx(BOX, abs=1), 2)
    assert api.progress(project)["detection"]["queued"] == 0

    api.patch(f"/projects/{project}", {"post_validation": False})
    assert api.next(project)["objects"] == []


def test_a_drawn_box_is_named_from_faint_detections_under_it(api):
    bank = [{"name": name, "kind": "external", "min_score": 0.5} for name in "abc"]
    project = api.create_project(detectors=bank)
    faint = [detection("truck", [102, 100, 142, 140], 0.2), detection("person", BOX, 0.1)]
    elsewhere = [detection("car", [300, 300, 400, 400])]
    [frame_id] = api.add_frames(project, [{"a": faint, "b": faint, "c": elsewhere}])
    assert suggest(api, frame_id, drawn("car", BOX)) == {
        "classes": [{"class_id": 2, "probability": 1}],
        "pending": False,
        "error": None,
    }
    assert suggest(api, frame_id, drawn("car", [0, 0, 20, 20]))["classes"] == []
    inverted = {"id": str(uuid.uuid4()), "box": [9, 9, 1, 1]}
    assert api.http.post(f"/api/frames/{frame_id}/suggestions", json=inverted).status_code == 422


def test_classifiers_name_a_crop_and_the_combiner_learns_what_they_mean(api, work):
    project = api.create_project(detectors=["a", {"kind": "classifier", "spec": "hf:test/names"}])
    first, second = api.add_frames(project, [{"a": []}] * 2)
    work()
    assert api.project(project)["detectors"][1]["class_map"] == [0, 0, 2, None]

    entry = drawn("person", BOX)
    assert suggest(api, first, entry) == {"classes": [], "pending": True, "error": None}
    work()
    answer = suggest(api, first, entry)
    assert (best(answer), answer["pending"]) == (0, False)
    api.submit(api.open(first), [entry])

    entry = drawn("person", BOX)
    suggest(api, second, entry)
    work()
    assert best(suggest(api, second, entry)) == 1
    assert [detector["name"] for detector in api.insights(project)["detectors"]] == ["a"]
