"""Jobs for model workers, with the real worker loop and scripted detectors."""

import numpy as np
import pytest

from fuselabel import worker_protocol as protocol
from fuselabel.detector_specs import DEFAULT_BANK
from fuselabel.server.detectors.scheduling import FRAMES_AHEAD
from fuselabel.server.jobs import queue
from fuselabel.server.jobs.dispatcher import dispatch
from fuselabel_workers import model_loading
from fuselabel_workers.detectors import Found, LoadError
from fuselabel_workers.model_worker import ModelWorker
from tests.support.api import drawn, image_bytes

BOX = [10, 10, 110, 110]
WHITE = image_bytes(color="white")


class Scripted:
    classes = ["sofa", "person"]
    uses_prompts = False

    def __init__(self):
        self.version, self.calls, self.fails_on_white = "1", 0, False

    def detect(self, images):
        self.calls += len(images)
        if self.fails_on_white and any(image.min() == 255 for image in images):
            raise RuntimeError("too bright")
        return [Found([BOX], [0], [0.9], np.array([[0.9, 0.1]])) for _ in images]


@pytest.fixture
def hub(monkeypatch):
    """The models that load, by spec; any other is refused."""
    models = {"hf:test/a": Scripted(), "hf:test/b": Scripted()}

    def load(spec, prompts):
        if (model := models.get(spec.partition("@")[0])) is None:
            raise LoadError("not on the hub")
        return model

    monkeypatch.setattr(model_loading, "load_detector", load)
    return models


@pytest.fixture
def work(model_worker, hub):
    return lambda: model_worker.work(seconds=60)


def model(name):
    return {"kind": "model", "spec": f"hf:test/{name}"}


def statuses(entries):
    return [entry["status"] for entry in entries]


@pytest.fixture
def project(api):
    return api.create_project(["couch"], [model("a"), model("b")])


def test_frames_become_ready_with_the_models_classes_mapped(api, project, work):
    api.add_frames(project, [None] * 2)
    assert api.next(project) is None
    progress = api.progress(project)
    assert (progress["detection"]["loading"], progress["stalled"]) == (["a", "b"], ["models"])
    work()
    [proposed] = api.next(project)["objects"]
    assert (proposed["label"], len(proposed["sources"])) == ("couch", 2)
    assert api.progress(project)["detection"]["queued"] == 0


def test_the_default_bank_is_filled_with_views_of_what_loads(api, hub, work):
    hub[DEFAULT_BANK[-1]] = Scripted()
    project = api.post("/projects", {"name": "x"})["id"]
    api.add_frames(project, [None])
    work()
    setup = api.project(project)
    assert statuses(setup["detectors"]) == ["unavailable"] * 2 + ["active"] * 3
    assert setup["detectors"][0]["error"] == "not on the hub"
    assert [entry["name"] for entry in setup["classes"]] == ["sofa", "person"]
    assert len(api.next(project)["objects"][0]["sources"]) == 3


def test_with_no_model_frames_can_be_drawn_by_hand_and_a_reload_fills_them_in(api, hub, work):
    project = api.create_project(["couch"], [model("late")])
    api.add_frames(project, [None] * 2)
    work()
    assert api.next(project)["objects"] == []
    hub["hf:test/late"] = Scripted()
    api.post(f"/projects/{project}/detectors/0/reload")
    work()
    assert len(api.next(project)["objects"]) == 1


def test_a_frame_that_a_model_fails_on_fails_alone_and_can_be_retried(
    api, project, hub, work, make_due
):
    hub["hf:test/b"].fails_on_white = True
    api.add_frames(project, [None])
    api.add_frames(project, [None], api.upload(WHITE))
    api.add_frames(project, [None])
    work()
    assert statuses(api.frames(project)) == ["todo", "detecting", "todo"]
    for _ in range(queue.MAX_ATTEMPTS + 1):
        make_due()
        work()
    [failed] = api.frames(project, failed=True)
    assert (failed["status"], failed["error"]) == ("todo", "b: RuntimeError: too bright")
    assert (hub["hf:test/a"].calls, hub["hf:test/b"].calls) == (3, 2 + queue.MAX_ATTEMPTS)
    assert api.progress(project)["detection"]["failed"] == 1

    hub["hf:test/b"].fails_on_white = False
    api.post(f"/projects/{project}/detection/retry")
    work()
    assert (api.frames(project, failed=True), api.progress(project)["detection"]["failed"]) == (
        [],
        0,
    )


def test_a_frame_that_kills_workers_is_given_up_and_takes_no_other_with_it(
    api, server, project, model_worker, work, make_due
):
    work()
    api.add_frames(project, [None] * 2)
    assert len(model_worker.link.claim(10).frames) == 2
    assert model_worker.link.claim(10) is None
    for _ in range(queue.MAX_ATTEMPTS - 1):
        make_due()
        assert len(model_worker.link.claim(10).frames) == 1
        work()
    make_due()
    dispatch(server.database, lambda _: None)
    frames = api.frames(project)
    assert statuses(frames) == ["todo", "todo"]
    assert ("worker stopped" in frames[0]["error"], frames[1]["error"]) == (True, None)


def test_frames_are_retried_with_no_other_claimed_beside_them(
    api, project, hub, model_worker, work, make_due, monkeypatch
):
    work()
    api.add_frames(project, [None] * 3)
    model_worker.link.claim(10)
    make_due()
    held, detect = [], hub["hf:test/a"].detect

    def watched(images):
        held.append(len(model_worker.presence.job_ids))
        return detect(images)

    monkeypatch.setattr(hub["hf:test/a"], "detect", watched)
    work()
    assert held == [1, 1, 1]


def test_a_worker_that_lacks_a_model_leaves_the_project_to_its_colleagues(
    api, project, hub, model_worker, work, make_due
):
    work()
    for name in ("sick", "healthy"):
        model_worker.link.heartbeat(protocol.Heartbeat(name, "models", "cpu", [], None))
    api.add_frames(project, [None] * 10)
    missing = hub.pop("hf:test/b")
    for _ in range(queue.MAX_ATTEMPTS):
        work()
        make_due()
    hub["hf:test/b"] = missing
    ModelWorker(model_worker.link).work(seconds=60)
    assert (statuses(api.frames(project)), api.frames(project, failed=True)) == (["todo"] * 10, [])


def test_a_heartbeat_keeps_a_job_and_shows_the_worker(api, project, model_worker, work, make_due):
    work()
    api.add_frames(project, [None])
    model_worker.presence.job_ids.add(model_worker.link.claim(1).frames[0].job_id)
    make_due()
    model_worker.presence.beat()
    assert model_worker.link.claim(1) is None
    progress = api.progress(project)
    assert ([worker["busy"] for worker in progress["workers"]], progress["stalled"]) == (
        [True],
        ["fusion"],
    )


def test_a_job_run_twice_stacks_no_boxes(api, project, model_worker, work, make_due):
    work()
    api.add_frames(project, [None])
    slow = model_worker.link.claim(1).frames[0]
    make_due()
    work()
    other = protocol.Arrays.of(np.array([[0, 0, 5, 5]]), np.zeros(1), np.ones(1), None)
    late = protocol.FrameReport(slow.job_id, [protocol.Result(0, other, None, 1)])
    model_worker.link.report_frames([late])
    task = api.next(project)
    assert (len(task["objects"]), task["candidates"]) == (1, [])


def test_a_new_model_is_judged_on_checked_frames_and_leaves_their_boxes_alone(
    api, project, hub, work, run_fusion_jobs
):
    api.add_frames(project, [None] * 2)
    work()
    api.submit(api.next(project), [drawn("couch", [12, 12, 112, 112])])
    before = api.export(project)
    hub["hf:test/c"] = Scripted()
    api.post(f"/projects/{project}/detectors", model("c"))
    work()
    run_fusion_jobs()
    judged = api.insights(project)["detectors"][2]
    assert judged["confusion"] == [{"true": 0, "predicted": 0, "count": 1}]
    assert (api.export(project), hub["hf:test/a"].calls) == (before, 2)


def test_changed_weights_never_pass_for_the_old_version(api, project, hub, work):
    work()
    hub["hf:test/a"].version = "2"
    api.add_frames(project, [None])
    work()
    assert "have changed" in api.frames(project)[0]["error"]
    api.patch(f"/projects/{project}/detectors/0", {"archived": True})
    api.post(f"/projects/{project}/detectors", model("a"))
    work()
    newest = api.project(project)["detectors"][-1]
    assert (newest["name"], newest["version"], newest["status"]) == ("a v2", "2", "active")


def test_detection_can_be_paused_cancelled_and_taken_up_again(api, project, hub, work):
    api.add_frames(project, [None] * 2)
    api.post(f"/projects/{project}/detection/pause")
    work()
    assert statuses(api.frames(project)) == ["detecting"] * 2
    api.post(f"/projects/{project}/detection/cancel")
    work()
    assert (statuses(api.frames(project)), hub["hf:test/a"].calls) == (["todo"] * 2, 0)
    api.post(f"/projects/{project}/detection/retry")
    work()
    assert len(api.next(project)["objects"]) == 1


def test_a_new_projects_first_frames_go_before_a_long_queue(api, project, model_worker, work):
    other = api.create_project(["couch"], [model("a")])
    work()
    api.add_frames(project, [None] * (FRAMES_AHEAD + 5))
    white = api.upload(WHITE)
    api.add_frames(other, [None], white)
    model_worker.link.claim(FRAMES_AHEAD)
    assert [frame.media_id for frame in model_worker.link.claim(10).frames] == [white]


def test_a_frame_that_someone_has_opened_goes_first(api, project, model_worker, work):
    work()
    api.add_frames(project, [None] * 3)
    white = api.upload(WHITE)
    api.open(api.add_frames(project, [None], white)[-1])
    assert model_worker.link.claim(1).frames[0].media_id == white


def test_the_dispatcher_keeps_asking_until_the_work_is_done(api, server, project, work):
    asked = []
    for _ in range(2):
        dispatch(server.database, asked.append)
    work()
    dispatch(server.database, asked.append)
    assert asked == ["models", "models", "fusion"]
