import uuid
from types import SimpleNamespace

import pytest

from fuselabel.server.labelling.blind import is_blind
from fuselabel.server.labelling.models import Proposal
from tests.server.review_helpers import label, look, on_sqlite
from tests.server.scene_helpers import car_at, push_scene, save_draft
from tests.support.api import drawn


def falls_on(frame_id, share):
    setup = SimpleNamespace(project=SimpleNamespace(blind_share=share))
    return is_blind(setup, SimpleNamespace(id=frame_id, revision=0))


def test_the_lot_falls_on_the_share_asked_for():
    assert sum(falls_on(i, 0.05) for i in range(20_000)) == pytest.approx(1000, rel=0.1)
    assert not any(falls_on(i, 0) for i in range(1000))


@pytest.fixture
def ids(api, project, run_fusion_jobs):
    ids = list(push_scene(api, project, "a", range(10)).values())
    run_fusion_jobs()
    return ids


def test_nothing_gives_a_blind_frame_away(api, server, project, ids):
    label(api, ids[0])
    api.patch(f"/projects/{project}", {"blind_share": 0.5})
    blind = [i for i in ids[1:] if falls_on(i, 0.5)]
    assert 0 < len(blind) < len(ids) - 1

    def without_boxes():
        listed = api.frames(project, boxes=True)
        played = api.get(f"/frames/{ids[0]}/scene/frames")
        return [[frame["id"] for frame in one if not frame["boxes"]] for one in (listed, played)]

    assert without_boxes() == [blind, blind]
    for _ in range(2):
        tasks = [look(api, frame_id) for frame_id in ids]
        assert [task["frame"]["id"] for task in tasks if task["frame"]["blind"]] == blind
        assert all(bool(t["objects"] + t["candidates"]) != t["frame"]["blind"] for t in tasks)
    assert without_boxes() == [blind, blind]
    box = car_at(ids.index(blind[0]))
    asked = {"id": str(uuid.uuid4()), "box": box}
    assert api.post(f"/frames/{blind[0]}/suggestions", asked)["classes"] == []

    label(api, blind[0], lambda _: [drawn("truck", box)])
    task = look(api, blind[0])
    assert (task["frame"]["blind"], len(task["objects"]), task["candidates"]) == (False, 1, [])
    [doubt] = api.get(f"/frames/{blind[0]}/review")["doubts"]
    assert doubt["reason"] == "disputed_class"
    with server.database.read() as session:
        proposal = session.get(Proposal, blind[0])
        assert (proposal.blind, len(proposal.shown)) == (True, 1)


@on_sqlite
def test_changing_the_share_spoils_no_measurement(api, project, ids):
    seen, begun, *_ = (i for i in ids if falls_on(i, 0.5))
    look(api, seen)
    api.patch(f"/projects/{project}", {"blind_share": 0.5})
    assert not look(api, seen)["frame"]["blind"]
    save_draft(api, look(api, begun), [])
    api.patch(f"/projects/{project}", {"blind_share": 0})
    assert look(api, begun)["frame"]["blind"]
    assert [f["boxes"] for f in api.frames(project, boxes=True) if f["id"] == begun] == [[]]
