"""Prompts to prune, from the work that leads to them to the lead's answer."""

import pytest
from sqlalchemy import select, update

from fuselabel import pruning
from fuselabel.server.database.dialects import now
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.jobs.models import Job, JobKind
from fuselabel.server.pruning import sample, tasks, watching
from fuselabel.server.pruning.models import Prompt
from tests.server.test_detection import hub  # noqa: F401
from tests.support.api import drawn
from tests.support.banks import CLASS_NAMES, CYCLIST, label_frames, noise, push_frames, seeing
from tests.support.datasets import on_sqlite
from tests.support.receiver import Receiver

FIRST, SECOND = seeing(0.6, seed=1), seeing(0.6, seed=2)
TWINS = {"a": FIRST, "copy": FIRST}
FEW = 24


@pytest.fixture(autouse=True)
def _few_frames_suffice(monkeypatch):
    """tests/pruning and the browser's journey use the real numbers."""
    for module in (pruning, pruning.twins):
        monkeypatch.setattr(module, "TWIN_FRAMES", FEW)


@pytest.fixture
def work(api, run_fusion_jobs):
    def work(project, detectors, count=FEW, **options):
        label_frames(api, push_frames(api, project, detectors, count, **options), **options)
        run_fusion_jobs()
        run_fusion_jobs()

    return work


@pytest.fixture
def twins(api, work):
    project = api.create_project(CLASS_NAMES, list(TWINS))
    work(project, TWINS)
    return project


def prompted(api, project):
    return [prompt["detector"] for prompt in api.insights(project)["prune"]]


def answer(api, project, detector_id, action):
    return api.post(f"/projects/{project}/pruning/{detector_id}", {"action": action})["prompts"]


def archive(api, project, detector_id, archived=True):
    api.patch(f"/projects/{project}/detectors/{detector_id}", {"archived": archived})


def test_a_twin_is_named_once_and_withdrawn_when_it_differs(server, api, work):
    project = api.create_project(CLASS_NAMES, list(TWINS))
    with Receiver() as receiver:
        server.settings.webhook_addresses = receiver.url
        api.post(f"/projects/{project}/webhooks", {"url": receiver.url})
        work(project, TWINS, FEW - 1)
        assert prompted(api, project) == []
        work(project, TWINS, 1)
        work(project, TWINS, 1)
    [prompt], [event] = api.insights(project)["prune"], receiver.events("prune.prompt")
    assert prompt["reason"] == event["reason"]
    assert prompt["reason"] == f"It gave the same boxes as a on the last {FEW} checked frames."
    assert (prompt["detector"], prompt["objects"], prompt["only_it_found"]) == (
        "copy",
        12 * FEW,
        [],
    )
    api.patch(f"/projects/{project}/detectors/0", {"name": "original"})
    assert api.insights(project)["prune"][0]["twin"]["detector"] == "original"
    work(project, {"original": FIRST, "copy": SECOND}, 1)
    assert prompted(api, project) == []


@on_sqlite
def test_snoozing_and_dismissing_hide_a_prompt_and_change_nothing_else(server, api, twins, work):
    assert answer(api, twins, 1, "snooze")[0]["state"] == "snoozed"
    assert prompted(api, twins) == []
    with server.database.write() as session:
        session.execute(update(Prompt).values(snoozed_until=Prompt.snoozed_until - 7 * 24 * 3600))
    assert prompted(api, twins) == ["copy"]
    answer(api, twins, 1, "dismiss")
    work(twins, TWINS, 1)
    assert prompted(api, twins) == []
    assert {detector["status"] for detector in api.project(twins)["detectors"]} == {"active"}
    answer(api, twins, 1, "reopen")
    assert prompted(api, twins) == ["copy"]


@on_sqlite
def test_the_last_of_two_twins_cannot_be_pruned(api, twins):
    archive(api, twins, 0)
    assert prompted(api, twins) == []
    for detector_id, status in ((1, 409), (0, 404), (7, 404)):
        path = f"/api/projects/{twins}/pruning/{detector_id}"
        assert api.http.post(path, json={"action": "prune"}).status_code == status


@on_sqlite
def test_pushes_for_a_pruned_detector_go_through_and_count_once_it_is_back(api, twins, work):
    for _ in range(2):
        assert answer(api, twins, 1, "prune") == []
    push_frames(api, twins, {"a": seeing(0, seed=1), "copy": seeing(1, seed=1)}, 2)
    assert api.next(twins)["objects"] == []
    archive(api, twins, 1, archived=False)
    assert api.open(api.frames(twins)[-1]["id"])["objects"]
    work(twins, TWINS, 1)
    assert prompted(api, twins) == []
    assert api.get(f"/projects/{twins}/pruning")["prompts"][0]["state"] == "dismissed"


def test_the_slower_model_is_pruned_stops_and_catches_up(
    server,
    api,
    hub,  # noqa: F811
    model_worker,
    run_fusion_jobs,
):
    project = api.create_project(["couch"], [{"kind": "model", "spec": spec} for spec in hub])
    frame_ids = api.add_frames(project, [None] * FEW)
    model_worker.work(seconds=60)
    with server.database.write() as session:
        session.execute(update(RawDetections).values(seconds=0.3 - 0.2 * RawDetections.detector_id))
    for frame_id in frame_ids:
        api.submit({"frame": {"id": frame_id, "revision": 0}}, [drawn("couch", [10, 10, 110, 110])])
    run_fusion_jobs()
    [prompt] = api.insights(project)["prune"]
    saved = (prompt["detector_id"], prompt["seconds_per_frame"], prompt["compute_share"])
    assert saved == pytest.approx((0, 0.3, 0.75))
    answer(api, project, 0, "prune")
    slow, quick = hub.values()
    api.add_frames(project, [None] * 3)
    model_worker.work(seconds=60)
    assert quick.calls - slow.calls == 3
    archive(api, project, 0, archived=False)
    model_worker.work(seconds=60)
    assert quick.calls == slow.calls


def test_the_estimate_names_noise_and_spares_a_rare_class_and_a_newcomer(api, work, monkeypatch):
    for module in (pruning, pruning.advice):
        monkeypatch.setattr(module, "FIRST_ESTIMATE", 90)
    monkeypatch.setattr(sample, "MOST_BOXES", 700)
    bank = {"a": FIRST, "copy": FIRST, "noise": noise, "weak": seeing(1, 3, classes=[CYCLIST])}
    project = api.create_project(CLASS_NAMES, [*bank, "newcomer"])
    work(project, bank, 90, cyclists_on=[0])
    assert prompted(api, project) == ["copy", "noise"]
    report = api.get(f"/projects/{project}/pruning")
    members = {member["detector"]: member for member in report["detectors"]}
    assert members["a"]["effort_change"]["low"] > 1
    assert members["newcomer"]["effort_change"] is None
    # Its one cyclist lies before the sample.
    assert (members["weak"]["frames"], members["weak"]["only_it_found"]) == (40, [])
    assert members["weak"]["effort_change"]["high"] < pruning.TOLERANCE
    assert members["weak"]["sole_source_of"] == ["cyclist"]
    assert report["diversity"][0]["disagreement"] == 0
    assert report["frames_to_next_estimate"] == 90
    answer(api, project, 1, "prune")
    assert prompted(api, project) == ["noise"]


@on_sqlite
def test_watching_reads_little_and_an_estimate_waits_for_a_pause(server, api, work, monkeypatch):
    bank = {"a": FIRST, "b": SECOND}
    project = api.create_project(CLASS_NAMES, list(bank))
    work(project, bank)
    read, load = [], watching.load_raw_evidence

    def counting(session, *, setup, frames):
        read.append(len(frames))
        return load(session, setup=setup, frames=frames)

    def estimate_is_due():
        with server.database.read() as session:
            due = select(Job.due_at <= now()).where(Job.kind == JobKind.ESTIMATE)
            return session.scalar(due)

    monkeypatch.setattr(watching, "load_raw_evidence", counting)
    monkeypatch.setattr(pruning, "FIRST_ESTIMATE", FEW)
    label_frames(api, push_frames(api, project, bank, 1))
    for is_due in (False, True):
        tasks.watch_bank(server.database, project)
        assert estimate_is_due() == is_due
    archive(api, project, 1)
    tasks.watch_bank(server.database, project)
    assert read == [watching.GLANCE_FRAMES] * 2
