import pytest

from tests.server.review_helpers import THREE_CARS, assign, judge, label, next_id, on_sqlite
from tests.server.scene_helpers import label_next, push_scene


@pytest.fixture
def ann(member, project):
    return member(project, "annotator", "Ann")


@pytest.fixture
def bob(member, project):
    return member(project, "annotator", "Bob")


def all_they_get(person, project):
    return list(iter(lambda: label_next(person, project), None))


def workloads(api, project):
    loads = api.get(f"/projects/{project}/assignments")
    return {load.pop("user")["name"]: tuple(load.values()) for load in loads}


def test_assigned_frames_go_first_and_only_to_their_assignee(api, project, ann, bob):
    ids = api.add_frames(project, [THREE_CARS] * 6)
    assert assign(api, project, ann, frame_ids=ids[4:]) == {"frames": 2, "scenes": 0}
    assert next_id(api, project) == ids[0]
    assert assign(api, project, bob, count=2)["frames"] == 2
    assert api.open(ids[4])["frame"]["held_by"] == "Ann"
    assert all_they_get(ann, project) == ["4.jpg", "5.jpg", "3.jpg"]
    judge(api, ids[5], "rejected")
    assert workloads(api, project) == {"Ann": (0, 1, 1, 0), "Bob": (2, 0, 0, 0)}

    assert assign(api, project, bob, from_user_id=ann.user_id)["frames"] == 1
    assert assign(api, project, None, frame_ids=[ids[1], ids[4]])["frames"] == 1
    assert all_they_get(bob, project) == ["5.jpg", "2.jpg", "1.jpg"]


def test_what_was_begun_or_skipped_follows_a_reassignment(api, project, ann, bob):
    ids = api.add_frames(project, [THREE_CARS] * 2)
    assert [next_id(ann, project) for _ in ids] == ids
    ann.post(f"/frames/{ids[0]}/skip")
    assign(api, project, bob, frame_ids=ids)
    assert next_id(ann, project, resume=True, skipped=True) is None
    assert ann.http.post(f"/api/frames/{ids[1]}/heartbeat").status_code == 409
    assert next_id(bob, project, skipped=True) == ids[0]
    # The edit that she had open is not lost.
    label(ann, ids[1])


@on_sqlite
def test_nobody_else_can_skip_an_assigned_frame(api, project, ann, bob):
    ids = api.add_frames(project, [THREE_CARS] * 2)
    assign(api, project, ann, frame_ids=ids[1:])
    bob.post(f"/frames/{ids[1]}/skip")
    assert next_id(ann, project) == ids[1]


def test_scenes_are_served_whole_and_take_their_later_frames_along(api, project, ann, bob):
    for indices in ([1], [0]):
        for scene in "abcd":
            push_scene(api, project, scene, indices)
    assert assign(api, project, ann, count=2, unit="scenes") == {"frames": 4, "scenes": 2}
    assert assign(api, project, bob, scenes=["d", "d"]) == {"frames": 2, "scenes": 1}
    assert assign(api, project, None, scenes=["d"]) == {"frames": 2, "scenes": 1}
    for scene in "ad":
        push_scene(api, project, scene, [2])
    assert workloads(api, project) == {"Ann": (5, 0, 0, 2)}
    assert all_they_get(bob, project) == ["c0", "c1", "d0", "d1", "d2"]
    assert all_they_get(ann, project) == ["a0", "a1", "a2", "b0", "b1"]


@on_sqlite
def test_one_scene_can_be_shared_out(api, project, ann, bob):
    ids = push_scene(api, project, "a", range(6))
    assign(api, project, ann, count=2)
    assign(api, project, bob, count=2)
    assert [next_id(person, project) for person in (api, ann, bob)] == [
        ids[name] for name in ("a4", "a0", "a2")
    ]


def test_the_work_of_someone_who_leaves_returns_to_the_queue(api, project, ann, bob):
    push_scene(api, project, "a", range(2))
    push_scene(api, project, "b", range(2))
    assert ann.next(project)["frame"]["name"] == "a0"
    assign(api, project, ann, scenes=["b"])
    api.call("DELETE", f"/projects/{project}/members/{ann.user_id}")
    push_scene(api, project, "b", [2])
    assert all_they_get(bob, project) == ["a0", "a1", "b0", "b1", "b2"]


def test_a_mistaken_assignment_changes_nothing(api, project, ann, person):
    [own] = push_scene(api, project, "a", [0]).values()
    [foreign] = api.add_frames(api.create_project(name="Other"), [THREE_CARS])
    for body, cause in [
        ({"frame_ids": [own, foreign]}, f"no frame {foreign}"),
        ({"frame_ids": [2**63 - 1]}, "no frame"),
        ({"scenes": ["a", "z"]}, "no scene 'z'"),
        ({"scenes": ["a"], "count": 1}, "exactly one"),
        ({}, "exactly one"),
        ({"count": 1, "user_id": None}, "needs a `user_id`"),
        ({"count": 1, "user_id": person("Stranger").user_id}, "not a member"),
    ]:
        path = f"/api/projects/{project}/assignments"
        response = api.http.post(path, json={"user_id": ann.user_id, **body})
        assert (response.status_code, cause in response.json()["detail"]) == (422, True), cause
    assert workloads(api, project) == {}
