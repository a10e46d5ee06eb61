"""Detections arrive while a save or a track edit is held up halfway. Neither may deadlock."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from fuselabel.server.labelling import submit
from fuselabel.server.review import verdicts
from fuselabel.server.scenes import editing
from tests.server.review_helpers import judge
from tests.server.scene_helpers import car_at, label_next, previewed, push_scene, put_edit
from tests.support.api import detection
from tests.support.services import wait_for

pytestmark = pytest.mark.parametrize("server", ["postgresql"], indirect=True)
WAITING = text("SELECT count(*) FROM pg_locks WHERE NOT granted")


@pytest.fixture
def ids(api, project):
    """Two checked frames, then one to submit, then one that has been opened."""
    ids = list(push_scene(api, project, "a", range(4)).values())
    for _ in range(2):
        label_next(api, project)
    api.open(ids[3])
    api.post(f"/projects/{project}/detectors", {"name": "late", "kind": "external"})
    return ids


@pytest.fixture
def push_before(api, server, project, monkeypatch):
    """Starts a push just before a step, which goes on once the push has ended or has to wait."""
    media = api.upload()
    found = {"late": [detection("car", car_at(0))]}
    frames = [{"name": name, "media": media, "detections": found} for name in ("a0", "a3")]

    def arrange(module, step):
        pushes, original = [], getattr(module, step)

        def held_up(*arguments, **options):
            pushes.append(pool.submit(api.push, project, frames))
            with server.database.read() as session:
                wait_for(lambda: pushes[0].done() or session.scalar(WAITING), "the push")
            return original(*arguments, **options)

        monkeypatch.setattr(module, step, held_up)
        return pushes

    with ThreadPoolExecutor(1) as pool:
        yield arrange


@pytest.mark.parametrize("step", ["learn_submission", "outdate_proposals"])
def test_a_submission(api, ids, push_before, step):
    task = api.open(ids[2])
    pushes = push_before(submit, step)
    assert api.submit(task) == {"revision": 1}
    assert pushes[0].result()["updated"] == 2


@pytest.mark.parametrize("step", ["_lock", "_revise", "_change_proposals", "_change_drafts"])
def test_a_track_edit(api, ids, push_before, step):
    body = previewed(api, ids[1], kind="class", track=1, label="truck")
    pushes = push_before(editing, step)
    assert put_edit(api, ids[1], body).json()["checked_frames"] == 2
    assert pushes[0].result()["updated"] == 2


@pytest.mark.parametrize("step", ["relearn", "outdate_proposals"])
def test_an_overruled_rejection(api, ids, push_before, step):
    judge(api, ids[1], "rejected")
    pushes = push_before(verdicts, step)
    judge(api, ids[1], "accepted", overrule=True)
    assert pushes[0].result()["updated"] == 2
