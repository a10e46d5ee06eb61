"""A frame's history, and what a rejection means for its scene."""

import pytest

from tests.server.review_helpers import (
    BOXES,
    THREE_CARS,
    judge,
    label,
    look,
    next_id,
    on_sqlite,
    waiting,
)
from tests.server.scene_helpers import car_at, label_next, previewed, push_scene, put_edit
from tests.server.test_learning import assert_counts_equal_a_rebuild, running_counts
from tests.support.api import as_proposed, drawn


def restore(api, frame_id, number, base):
    path = f"/api/frames/{frame_id}/revisions/{number}/restore"
    return api.http.post(path, json={"base_revision": base})


def lane(api, frame_id, track=1):
    entries = api.get(f"/frames/{frame_id}/scene/tracks/{track}")
    return [(entry["frame_id"], entry["source"]) for entry in entries]


def edit_track(api, frame_id, **edit):
    response = put_edit(api, frame_id, previewed(api, frame_id, **edit))
    assert response.is_success, response.text


def test_revisions_are_listed_compared_and_restored(api, server, project, member):
    [frame_id] = api.add_frames(project, [THREE_CARS])
    ann, path = member(project, "annotator", "Ann"), f"/frames/{frame_id}/revisions"
    assert ann.get(path) == {"items": [], "next_cursor": None}
    first = sorted(as_proposed(ann.open(frame_id)), key=lambda entry: entry["box"])
    body = {"base_revision": 0, "objects": first, "active_seconds": 4.5}
    ann.call("PUT", f"/frames/{frame_id}/annotation", body)
    learned = running_counts(server.database, project)
    new, changed = drawn("person", [0, 300, 50, 400]), {"label": "truck", "box": [5, 5, 99, 99]}
    judge(api, frame_id, "fixed", objects=[first[0] | changed, first[1], new])

    changes = ann.get(f"{path}/2/changes")
    assert [entry["id"] for entry in changes["added"]] == [new["id"]]
    assert [entry["id"] for entry in changes["removed"]] == [first[2]["id"]]
    assert [entry["id"] for entry in changes["unchanged"]] == [first[1]["id"]]
    [pair] = changes["changed"]
    assert (pair["before"]["label"], pair["after"]["label"]) == ("car", "truck")
    assert pair["aspects"] == ["box", "class"]
    assert len(ann.get(f"{path}/1/changes")["unchanged"]) == len(BOXES)

    assert restore(api, frame_id, 1, base=1).status_code == 409
    assert restore(api, frame_id, 3, base=2).status_code == 404
    for _ in range(2):
        assert restore(api, frame_id, 1, base=2).json() == {"revision": 3}
    assert ann.get(f"{path}/3")["objects"] == ann.get(f"{path}/1")["objects"]
    assert running_counts(server.database, project) == learned
    assert [frame["revision"] for frame in waiting(api, project)] == [3]

    page = ann.get(path, limit=2)
    items = page["items"] + ann.get(path, cursor=page["next_cursor"])["items"]
    assert [(item["number"], item["kind"], item["restored_from"]) for item in items] == [
        (3, "restored", 1),
        (2, "fixed", None),
        (1, "submitted", None),
    ]
    assert (items[2]["author"]["name"], items[2]["active_seconds"]) == ("Ann", 4.5)
    assert [review["verdict"] for review in items[2]["reviews"]] == ["fixed"]


@pytest.fixture
def ids(api, project):
    """Three checked frames with one track, and two more."""
    ids = list(push_scene(api, project, "a", range(5)).values())
    for _ in range(3):
        label_next(api, project)
    return ids


def test_delete_on_one_frame_of_a_track_and_restore_it(api, server, project, ids):
    whole = lane(api, ids[0])
    label(api, ids[1], lambda _: [])
    assert lane(api, ids[0]) == [whole[0], whole[2]]
    restore(api, ids[1], 1, base=2)
    assert lane(api, ids[0]) == whole
    assert_counts_equal_a_rebuild(server, project)


@on_sqlite
def test_a_restored_box_follows_its_track_into_a_merge(api, ids):
    edit_track(api, ids[1], kind="split", track=1)
    edit_track(api, ids[0], kind="merge", track=1, into=2)
    restore(api, ids[0], 1, base=2)
    assert [frame_id for frame_id, _ in lane(api, ids[0], track=2)] == ids[:3]


def test_a_track_edit_clears_approval_but_not_rejection(api, server, project, ids, run_fusion_jobs):
    judge(api, ids[0], "accepted")
    judge(api, ids[1], "rejected")
    edit_track(api, ids[2], kind="class", track=1, label="truck")
    run_fusion_jobs()
    assert {frame["id"] for frame in waiting(api, project) if frame["suspicion"]} == {*ids[0:3:2]}
    task = api.next(project)
    assert (task["frame"]["id"], task["objects"][0]["label"]) == (ids[1], "truck")
    assert len(task["rejections"]) == 1
    assert api.get(f"/frames/{ids[1]}/revisions")["items"][0]["kind"] == "track_edit"
    assert_counts_equal_a_rebuild(server, project)


@on_sqlite
def test_nothing_is_carried_from_a_rejected_frame(api, project):
    first, second = push_scene(api, project, "a", range(2)).values()
    label(api, first)
    assert [entry["track"] for entry in api.open(second)["objects"]] == [1]
    judge(api, first, "rejected")
    assert [(e["track"], e["origin"]) for e in api.open(second)["objects"]] == [(None, "proposed")]


def test_nothing_is_interpolated_from_a_rejected_frame_or_onto_it(api, project):
    ids = list(push_scene(api, project, "a", range(7), boxes=lambda _: []).values())
    for step, box in [(0, car_at(0)), (2, car_at(90)), (4, car_at(4)), (6, car_at(6))]:
        label(api, ids[step], lambda _, box=box: [drawn("car", box) | {"track": 1}])
    edit_track(api, ids[0], kind="interpolate", track=1)
    assert look(api, ids[1])["objects"][0]["box"] == car_at(45)

    judge(api, ids[2], "rejected")
    assert [i for i, source in lane(api, ids[0]) if source == "interpolated"] == [ids[5]]
    assert "interpolated" not in [entry["origin"] for entry in look(api, ids[1])["objects"]]
    edit_track(api, ids[0], kind="interpolate", track=1, keep_checked=False)
    assert look(api, ids[1])["objects"][0]["box"] == car_at(1)
    assert look(api, ids[2])["frame"]["revision"] == 1
    assert (ids[2], "rejected") in lane(api, ids[0])


@on_sqlite
def test_correcting_a_rejected_frame_does_not_cost_the_scene(api, project, member):
    ann, bob = member(project, "annotator"), member(project, "annotator")
    [lone] = api.add_frames(project, [THREE_CARS])
    push_scene(api, project, "a", range(3))
    assert [label_next(ann, project) for _ in range(2)] == ["0.jpg", "a0"]
    judge(api, lone, "rejected")
    assert label_next(ann, project) == "0.jpg"
    assert next_id(bob, project) is None
    assert label_next(ann, project) == "a1"
