import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from fuselabel.server.frames.models import Frame
from tests.support.api import detection, drawn, unanimous

BOX = [10, 10, 110, 110]
CAR = detection("car", BOX)


def put(api, task, objects, kind="annotation", **fields):
    body = {"base_revision": task["frame"]["revision"], "objects": objects, **fields}
    return api.http.put(f"/api/frames/{task['frame']['id']}/{kind}", json=body)


class Tab:
    def __init__(self, api, task):
        self.api, self.task = api, task
        self.writer, self.sequence = str(uuid.uuid4()), 0
        self.version = task["draft"]["version"] if task["draft"] else 0

    def save(self, objects, *, hears_answer=True):
        self.sequence += 1
        fields = {"writer": self.writer, "sequence": self.sequence, "base_version": self.version}
        response = put(self.api, self.task, objects, "draft", **fields)
        if response.is_success and hears_answer:
            self.version = response.json()["version"]
        return response.status_code


def draft_labels(api, task):
    draft = api.open(task["frame"]["id"])["draft"]
    return draft and [entry["label"] for entry in draft["objects"]]


@pytest.fixture
def task(api, project):
    api.add_frames(project, [unanimous(CAR)] * 3)
    return api.next(project)


@pytest.fixture
def expire_leases(server):
    def expire():
        with server.database.write() as session:
            session.execute(update(Frame).where(Frame.leased_until > 0).values(leased_until=1))

    return expire


def test_the_vote_shows_the_majority_and_keeps_the_loser_as_a_candidate(api):
    project = api.create_project(fusion={"method": "vote"})
    lone = detection("person", [300, 300, 400, 400])
    api.add_frames(project, [{"a": [CAR, lone], "b": [detection("truck", BOX, 0.8)], "c": []}])
    task = api.next(project)
    [shown], [candidate] = task["objects"], task["candidates"]
    assert "class" in shown["flags"]
    assert {shown["class_id"], shown["alternatives"][0]["class_id"]} == {0, 2}
    assert [(s["detector_id"], s["class_id"], s["score"]) for s in shown["sources"]] == [
        (0, 0, 0.9),
        (1, 2, 0.8),
    ]
    assert (candidate["label"], candidate["box"]) == ("person", lone["box"])


@pytest.mark.parametrize("method", ["vote", "learned"])
def test_detectors_that_lack_a_class_cannot_outvote_the_one_that_has_it(api, method):
    general = [{"name": name, "kind": "external", "classes": ["car"]} for name in "ab"]
    project = api.create_project(["car", "cone"], [*general, "c"], fusion={"method": method})
    api.add_frames(project, [{"a": [], "b": [], "c": [detection("cone", BOX)]}])
    assert [entry["label"] for entry in api.next(project)["objects"]] == ["cone"]


def test_each_object_records_how_it_came_about(api):
    project = api.create_project(fusion={"method": "vote"})
    found = [detection("car", [x, 0, x + 60, 60]) for x in range(0, 500, 100)]
    api.add_frames(project, [{"a": found, "b": found[:4], "c": found[:4]}])
    task = api.next(project)
    untouched, confirmed, moved, relabelled = task["objects"]
    objects = [
        untouched,
        confirmed | {"confirmed": True, "attributes": {"occluded": True}},
        moved | {"box": [0, 200, 60, 260]},
        relabelled | {"label": "truck"},
        *task["candidates"],
        drawn("person", BOX),
    ]
    api.submit(task, objects)
    saved = api.open(task["frame"]["id"])["objects"]
    origins = ["accepted", "confirmed", "moved", "relabelled", "confirmed", "drawn"]
    assert [entry["origin"] for entry in saved] == origins
    assert (saved[1]["attributes"], saved[3]["label"]) == ({"occluded": True}, "truck")


def test_a_repeated_submission_gets_the_same_answer_and_a_stale_one_409(api, project, task):
    first = [drawn("car", BOX)]
    assert api.submit(task, first) == api.submit(task, first) == {"revision": 1}
    assert put(api, task, [drawn("truck", BOX)]).status_code == 409
    assert api.submit(api.open(task["frame"]["id"]), []) == {"revision": 2}
    assert api.submit(task, first) == {"revision": 1}
    assert api.open(task["frame"]["id"])["objects"] == []
    assert api.insights(project)["frames"] == 1


def test_of_simultaneous_saves_exactly_one_wins(api, task):
    versions = [[drawn("car", BOX)] for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        codes = list(pool.map(lambda objects: put(api, task, objects).status_code, versions))
    assert sorted(codes) == [200] + [409] * 5
    [saved] = api.open(task["frame"]["id"])["objects"]
    assert saved["id"] == versions[codes.index(200)][0]["id"]


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"label": "dog"}, "objects.1.label: 'dog' is not a class"),
        ({"label": None}, "objects.1: needs a `label`"),
        ({"label": None, "class_id": 3}, "objects.1.class_id: there is no class 3"),
        ({"box": [5, 5, 5, 9]}, "objects.1.box: [5.0, 5.0, 5.0, 9.0] has no size"),
        ({"id": "1"}, "objects.1.id:"),
        ({"id": str(uuid.UUID(int=1))}, "is used twice"),
    ],
)
def test_a_bad_object_is_named_and_nothing_is_saved(api, task, fields, complaint):
    good = drawn("car", BOX) | {"id": str(uuid.UUID(int=1))}
    response = put(api, task, [good, drawn("car", BOX) | fields])
    assert (response.status_code, complaint in response.json()["detail"]) == (422, True)
    assert api.open(task["frame"]["id"])["frame"]["revision"] == 0


def test_people_who_ask_at_once_get_different_frames(api, colleague, project):
    ids = api.add_frames(project, [unanimous(CAR)] * 24)
    with ThreadPoolExecutor(8) as pool:
        tasks = list(pool.map(lambda person: person.next(project), [api, colleague] * 12))
    assert sorted(task["frame"]["id"] for task in tasks) == ids
    assert api.next(project) is None


def test_a_lease_is_respected_until_it_expires(api, colleague, project, task, expire_leases):
    frame_id = task["frame"]["id"]
    assert api.next(project, resume=True)["frame"]["id"] == frame_id
    assert colleague.open(frame_id)["frame"]["held_by"] == "admin"
    assert colleague.http.post(f"/api/frames/{frame_id}/heartbeat").status_code == 409
    colleague.post(f"/frames/{frame_id}/release")
    assert colleague.next(project)["frame"]["id"] != frame_id
    expire_leases()
    assert colleague.next(project)["frame"]["id"] == frame_id


def test_skipped_frames_come_back_only_when_asked_for_and_in_turn(api, project):
    first, second = api.add_frames(project, [{}] * 2)
    for frame_id in (second, first):
        api.post(f"/frames/{frame_id}/skip")
    assert api.next(project, resume=True) is None
    assert api.next(project, skipped=True)["frame"]["id"] == second


def test_a_draft_waits_for_its_author_and_teaches_nothing(
    api, colleague, project, task, expire_leases
):
    assert Tab(api, task).save([drawn("truck", BOX)]) == 200
    expire_leases()
    assert colleague.next(project)["frame"]["id"] != task["frame"]["id"]
    resumed = api.next(project, resume=True)
    assert (resumed["frame"]["status"], draft_labels(api, resumed)) == ("started", ["truck"])
    assert draft_labels(colleague, task) is None
    assert (api.insights(project)["frames"], api.export(project)["images"]) == (0, [])
    api.submit(resumed)
    assert draft_labels(api, task) is None


def test_a_tab_may_always_retry_but_never_overwrite_another(api, task):
    first, second = Tab(api, task), Tab(api, task)
    assert first.save([drawn("car", BOX)], hears_answer=False) == 200
    assert first.save([drawn("truck", BOX)]) == 200
    assert second.save([drawn("person", BOX)]) == 409
    first.sequence = 0
    assert first.save([drawn("car", BOX)]) == 200
    assert draft_labels(api, task) == ["truck"]


def test_the_loser_of_a_race_keeps_their_draft(api, colleague, task):
    tab = Tab(api, task)
    tab.save([drawn("truck", BOX)])
    colleague.submit(task)
    assert tab.save([]) == 409
    assert draft_labels(api, task) == ["truck"]


def test_a_tab_cannot_submit_over_or_discard_a_draft_that_it_has_not_seen(api, task):
    author = Tab(api, task)
    author.save([drawn("truck", BOX)])
    assert put(api, task, [], writer=str(uuid.uuid4()), base_version=0).status_code == 409
    assert (
        api.http.delete(f"/api/frames/{task['frame']['id']}/draft?base_version=0").status_code
        == 409
    )
    assert draft_labels(api, task) == ["truck"]
    assert put(api, task, [], writer=author.writer, base_version=0).status_code == 200


def test_boxes_stay_fixed_while_a_frame_is_in_use(api, colleague, project, task, expire_leases):
    frame_id = task["frame"]["id"]
    api.patch(f"/projects/{project}/classes/0", {"archived": True})
    assert colleague.open(frame_id)["objects"] == task["objects"]
    Tab(api, task).save([])
    expire_leases()
    assert api.open(frame_id)["objects"] == task["objects"]
    api.call("DELETE", f"/frames/{frame_id}/draft")
    api.post(f"/frames/{frame_id}/release")
    assert api.open(frame_id)["objects"] == []


def test_a_frame_knows_its_neighbours_and_what_to_fetch_ahead(api, project, task):
    middle = api.open(task["frame"]["next_id"])
    assert (task["frame"]["previous_id"], middle["frame"]["previous_id"]) == (
        None,
        task["frame"]["id"],
    )
    assert middle["upcoming_media"] == task["frame"]["media"]
    assert api.next(project)["upcoming_media"] is None


@pytest.mark.parametrize("detectors", [[], ["a"]])
def test_a_project_can_be_labelled_by_hand_alone(api, run_fusion_jobs, detectors):
    project = api.create_project(detectors=detectors)
    for frame_id in api.add_frames(project, [None] * 12):
        entry = drawn("car", BOX)
        suggestion = api.post(f"/frames/{frame_id}/suggestions", {"id": entry["id"], "box": BOX})
        assert suggestion["classes"] == []
        api.submit(api.open(frame_id), [entry])
        run_fusion_jobs()
    assert (api.insights(project)["objects"], api.progress(project)["errors"]) == (12, [])
