"""Detection follows the rounds, and can be limited to them."""

import pytest
from sqlalchemy import select

from fuselabel.server.detectors.detecting import give_up_frame
from fuselabel.server.detectors.scheduling import FRAMES_AHEAD
from fuselabel.server.jobs import queue
from fuselabel.server.jobs.models import Job, JobKind, Queue
from fuselabel_workers import model_loading
from tests.server.selecting import Rounds
from tests.server.test_detection import Scripted, model

FRAMES = 3 * FRAMES_AHEAD


@pytest.fixture
def work(model_worker, monkeypatch):
    monkeypatch.setattr(model_loading, "load_detector", lambda *_: Scripted())
    return lambda: model_worker.work(seconds=60)


@pytest.fixture
def project(api, work):
    project = api.create_project(["couch"], [model("a")])
    work()
    api.add_frames(project, [None] * FRAMES)
    return project


@pytest.fixture
def rounds(api, project, run_fusion_jobs):
    return Rounds(api, project, run_fusion_jobs)


def limit(api, project, limited):
    api.patch(f"/projects/{project}/selection", {"detect_selected_only": limited})


def ready(api, project):
    return [frame["name"] for frame in api.frames(project, status="todo")]


def queued(api, project):
    return api.progress(project)["detection"]["queued"]


def test_detection_takes_a_round_in_its_order_before_the_backlog(server, api, project, rounds):
    picks = [f"{n}.jpg" for n in range(FRAMES - 1, FRAMES - FRAMES_AHEAD - 5, -1)]
    rounds.queue(picks)
    names = {frame["id"]: frame["name"] for frame in api.frames(project)}
    with server.database.write() as session:
        jobs = queue.claim(
            session,
            queue=Queue.MODELS,
            where=Job.kind == JobKind.DETECT,
            limits={JobKind.DETECT: 99},
        )
    assert len(jobs) == FRAMES
    assert [names[job.frame_id] for job in jobs[: len(picks)]] == picks


def test_frames_left_out_wait_until_labelling_reaches_them(api, project, rounds, work):
    limit(api, project, True)
    api.add_frames(project, [None])
    withdrawn = rounds.queue(["30.jpg"])
    rounds.queue(["40.jpg", "20.jpg"])
    rounds.act(withdrawn, "withdraw")
    assert queued(api, project) == 2
    work()
    assert ready(api, project) == ["20.jpg", "40.jpg"]

    api.open(api.frames(project)[-1]["id"])
    assert queued(api, project) == 1
    for name in ("40.jpg", "20.jpg", "0.jpg"):
        task = api.next(project)
        assert (task["frame"]["name"], len(task["objects"])) == (name, 1)
        api.submit(task)
        work()
    assert len(ready(api, project)) <= FRAMES_AHEAD + 1

    limit(api, project, False)
    work()
    assert api.frames(project, status="detecting") == []


def test_a_new_model_and_a_cancellation_respect_the_limit(api, project, rounds, work):
    work()
    limit(api, project, True)
    rounds.queue(["5.jpg"])
    api.post(f"/projects/{project}/detectors", model("b"))
    work()
    assert ready(api, project) == ["5.jpg"]
    assert "rare classes" in rounds.preview(count=1)["outcome"]["used"]
    rounds.queue(["6.jpg"])
    api.post(f"/projects/{project}/detection/cancel")
    assert ready(api, project) == ["5.jpg", "6.jpg"]


def test_a_round_detects_frames_whose_detection_was_cancelled(api, project, rounds, work):
    api.post(f"/projects/{project}/detection/cancel")
    rounds.queue(["9.jpg"])
    assert "9.jpg" not in ready(api, project)
    work()
    task = api.next(project)
    assert (task["frame"]["name"], len(task["objects"])) == ("9.jpg", 1)


def test_a_failed_frame_stays_open_and_is_tried_again_if_picked(server, api, project, rounds, work):
    with server.database.write() as session:
        job = session.scalar(select(Job).where(Job.kind == JobKind.DETECT).order_by(Job.id))
        job.attempts = queue.MAX_ATTEMPTS
        give_up_frame(session, job=job, error="Out of memory")
    limit(api, project, True)
    assert ready(api, project) == ["0.jpg"]
    rounds.queue(["0.jpg"])
    work()
    assert len(api.next(project)["objects"]) == 1


def test_frames_left_out_are_released_when_the_last_model_goes(api, project):
    limit(api, project, True)
    api.patch(f"/projects/{project}/detectors/0", {"archived": True})
    assert (api.next(project) or api.next(project))["frame"]["name"] == "0.jpg"
