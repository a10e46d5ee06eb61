import math
import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sqlalchemy import select, update

from fuselabel import fusion
from fuselabel.server.labelling.models import Revision
from fuselabel.server.learning.examples import to_correction
from fuselabel.server.learning.models import FittedModel
from tests.server.scene_helpers import (
    car_at,
    edit_track,
    label_next,
    previewed,
    push_scene,
    put_edit,
    save_draft,
)
from tests.support.api import as_proposed, drawn

FAR = [400, 300, 500, 400]


def tracks(task):
    return [entry["track"] for entry in task["objects"]]


def played(api, frame_id, field):
    frames = api.get(f"/frames/{frame_id}/scene/frames")
    return [[box[field] for box in frame["boxes"]] for frame in frames]


@pytest.fixture
def ids(api, project):
    """Six frames of one car, of which four are checked."""
    ids = list(push_scene(api, project, "a", range(6)).values())
    for _ in range(4):
        label_next(api, project)
    return ids


def test_a_correction_reaches_the_next_frame_even_if_that_was_open(api, project):
    push_scene(api, project, "a", range(3))
    first, second, third = (api.next(project) for _ in range(3))
    save_draft(api, third, as_proposed(third))
    api.submit(first, [as_proposed(first)[0] | {"label": "truck", "attributes": {"parked": True}}])
    second = api.open(second["frame"]["id"])
    [car] = second["objects"]
    assert (car["label"], car["track"], car["origin"]) == ("truck", 1, "carried")
    assert car["attributes"] == {"parked": True}
    api.submit(second)
    [car] = api.open(second["frame"]["id"])["objects"]
    assert (car["track"], car["origin"], car["keyframe"]) == (1, "carried", False)
    assert not to_correction([car], 4).measured.any()
    assert api.open(third["frame"]["id"])["objects"] == third["objects"]


def test_frames_open_at_once_link_their_objects_and_share_no_new_track(api, project):
    push_scene(api, project, "a", range(2))
    first, second = api.next(project), api.next(project)
    api.submit(second, [*as_proposed(second), drawn("person", FAR) | {"track": 7}])
    api.submit(first, [*as_proposed(first), drawn("person", [200, 0, 240, 90])])
    assert played(api, first["frame"]["id"], "track") == [[8, 9], [8, 7]]
    again = api.open(first["frame"]["id"])
    api.submit(again, [entry | {"box": FAR} for entry in as_proposed(again)[:1]])
    assert played(api, first["frame"]["id"], "track") == [[8], [8, 7]]
    twice = [drawn("car", FAR) | {"track": 3} for _ in range(2)]
    response = api.http.put(
        f"/api/frames/{first['frame']['id']}/annotation",
        json={"base_revision": 2, "objects": twice},
    )
    assert response.json()["detail"] == "objects.1.track: track 3 is on this frame twice"


def test_data_stored_before_tracks_still_opens(server, api, project, ids, run_fusion_jobs):
    run_fusion_jobs()
    with server.database.write() as session:
        for revision in session.scalars(select(Revision)):
            revision.objects = [
                {key: value for key, value in entry.items() if key not in ("track", "keyframe")}
                for entry in revision.objects
            ]
        older = fusion.Model().to_bytes()
        session.execute(update(FittedModel).values(version=50, content=older))
    assert tracks(api.open(ids[0])) == [None]
    assert label_next(api, project) == "a4"
    assert tracks(api.open(ids[4])) == [2]
    run_fusion_jobs()
    with server.database.read() as session:
        assert session.scalar(select(FittedModel.version)) > 50


def test_changing_checked_frames_is_confirmed_once_and_on_a_fresh_base(api, ids):
    body = previewed(api, ids[1], kind="class", track=1, label="truck")
    refused = put_edit(api, ids[1], body | {"confirmation": None})
    assert (refused.status_code, "4 checked frames" in refused.text) == (409, True)
    api.submit(api.open(ids[3]), [])
    assert put_edit(api, ids[1], body).status_code == 409
    assert played(api, ids[0], "class_id")[:4] == [[0], [0], [0], []]

    body, edit_id = previewed(api, ids[1], kind="class", track=1, label="truck"), uuid.uuid4()
    first, retried = (put_edit(api, ids[1], body, edit_id).json() for _ in range(2))
    assert (first, first["checked_frames"]) == (retried, 3)
    assert put_edit(api, ids[1], body).status_code == 409
    assert put_edit(api, ids[2], body, edit_id).status_code == 409
    assert played(api, ids[0], "class_id")[:4] == [[2], [2], [2], []]
    assert [api.open(i)["frame"]["revision"] for i in ids] == [2, 2, 2, 2, 0, 0]


def test_of_an_edit_and_a_submission_at_once_exactly_one_wins(api, colleague, ids):
    body = previewed(api, ids[0], kind="class", track=1, label="truck")
    emptied = {"base_revision": 1, "objects": []}
    with ThreadPoolExecutor(2) as pool:
        edit = pool.submit(put_edit, api, ids[0], body)
        save = pool.submit(colleague.http.put, f"/api/frames/{ids[3]}/annotation", json=emptied)
    outcome = edit.result().status_code, save.result().status_code
    expected = {(200, 409): [[2]] * 4, (409, 200): [[0], [0], [0], []]}
    assert played(api, ids[0], "class_id")[:4] == expected[outcome]


def test_an_edit_teaches_what_the_same_labels_would_have(api, project, ids):
    edit_track(api, ids[0], kind="class", track=1, label="truck")
    edit_track(api, ids[0], kind="size", track=1, size=[50, 20])
    assert played(api, ids[0], "box")[1][0] == pytest.approx([39, 50, 89, 70], abs=3)
    twin = api.create_project()
    for frame_id, twin_id in zip(
        ids[:4], push_scene(api, twin, "a", range(4)).values(), strict=True
    ):
        api.submit(api.open(twin_id), as_proposed(api.open(frame_id)))
    assert api.insights(project) == api.insights(twin)
    assert {api.open(i)["objects"][0]["origin"] for i in ids[:4]} == {"relabelled"}


def test_a_track_is_split_and_merged_and_no_draft_is_lost(api, colleague, ids):
    for person, frame_id in ((api, ids[2]), (colleague, ids[3]), (api, ids[4])):
        task = person.open(frame_id)
        save_draft(person, task, [*as_proposed(task), drawn("person", FAR)])
    done = edit_track(api, ids[2], kind="split", track=1)
    assert done == {"track": 2, "checked_frames": 2, "unchecked_frames": 1, "other_drafts": 1}
    assert played(api, ids[0], "track")[:5] == [[1], [1], [2, None], [2], [2, None]]
    assert tracks(colleague.open(ids[3])["draft"]) == [1, None]
    assert api.get(f"/frames/{ids[0]}/scene/tracks") == [
        {"track": 1, "class_id": 0, "frame_count": 2},
        {"track": 2, "class_id": 0, "frame_count": 3},
    ]
    edit_track(api, ids[0], kind="merge", track=2, into=1)
    assert played(api, ids[0], "track")[:5] == [[1], [1], [1, None], [1], [1, None]]
    assert api.get(f"/frames/{ids[0]}/scene")["statuses"] == ["done"] * 4 + ["started", "todo"]


def test_a_frame_that_was_open_during_a_merge_follows_it(api, colleague, ids):
    edit_track(api, ids[2], kind="split", track=1)
    task = api.open(ids[4])
    assert tracks(task) == [2]
    edit_track(colleague, ids[0], kind="merge", track=2, into=1)
    api.submit(task, task["objects"])
    assert played(api, ids[0], "track")[:5] == [[1]] * 5


def test_an_edit_that_makes_no_sense_says_why(api, project, ids):
    task = api.open(ids[1])
    api.submit(task, [*task["objects"], drawn("car", FAR)])
    for edit, complaint in [
        ({"kind": "merge", "track": 2, "into": 1}, "Tracks 2 and 1 are both on a1"),
        ({"kind": "merge", "track": 1, "into": 9}, "edit.into: no checked frame"),
        ({"kind": "split", "track": 1}, "no box before this frame"),
        ({"kind": "class", "track": 1, "label": "dog"}, "'dog' is not a class"),
        ({"kind": "size", "track": 1, "size": [1, 2, 3]}, "expected [width, height]"),
        ({"kind": "interpolate", "track": 2}, "needs a keyframe on two frames"),
    ]:
        response = put_edit(api, ids[0], {"base_revision": 1, "edit": edit})
        assert (response.status_code, complaint in response.json()["detail"]) == (422, True)
    lone = api.add_frames(project, [{}])[-1]
    assert api.http.get(f"/api/frames/{lone}/scene").status_code == 404


def test_interpolated_boxes_wait_on_unchecked_frames(api, colleague, project):
    ids = list(push_scene(api, project, "a", [0, 1, 2, 3, 10], boxes=lambda _: []).values())
    api.submit(api.open(ids[0]), [drawn("car", car_at(0))])
    save_draft(api, api.open(ids[2]), [drawn("person", FAR)])
    end = drawn("car", car_at(100)) | {"track": 1, "keyframe": True}
    save_draft(api, api.open(ids[4]), [end])
    body = {"base_revision": 0, "edit": {"kind": "interpolate", "track": 1}}
    assert put_edit(api, ids[4], body).json()["unchecked_frames"] == 3
    expected = [[car_at(0)], [car_at(10)], [FAR, car_at(20)], [car_at(30)], [car_at(100)]]
    assert played(api, ids[0], "box") == expected
    lane = api.get(f"/frames/{ids[0]}/scene/tracks/1")
    assert [entry["source"] for entry in lane] == ["checked", *["interpolated"] * 3, "draft"]
    assert [entry["keyframe"] for entry in lane] == [True, False, False, False, True]
    assert len(api.export(project)["images"]) == 1

    task = api.open(ids[2])
    api.submit(task, task["draft"]["objects"])
    assert [entry["origin"] for entry in api.open(ids[2])["objects"]] == ["drawn", "interpolated"]
    edit_track(api, ids[4], kind="class", track=1, label="truck")
    task = api.open(ids[1])
    [box] = task["objects"]
    assert (box["origin"], box["label"], box["box"]) == ("interpolated", "truck", car_at(10))
    api.submit(task)
    [box] = api.open(ids[1])["objects"]
    assert (box["origin"], box["track"]) == ("interpolated", 1)
    assert not to_correction([box], 4).measured.any()


def test_interpolation_spares_drawn_boxes_and_can_be_taken_back(api, project):
    ids = list(push_scene(api, project, "a", range(5), boxes=lambda _: []).values())
    for step, label, track in ((0, "car", 1), (1, "person", None), (2, "car", None), (4, "car", 1)):
        entry = drawn(label, car_at(0 if track else 1)) | {"track": track, "keyframe": True}
        save_draft(api, api.open(ids[step]), [entry])
    edit_track(api, ids[0], kind="interpolate", track=1)
    assert played(api, ids[1], "box")[:3] == [[car_at(1), car_at(0)], [car_at(1)], [car_at(0)]]
    assert played(api, ids[1], "track")[:3] == [[None, 1], [1], [1]]
    for step in (0, 1, 2, 4):
        api.call("DELETE", f"/frames/{ids[step]}/draft")
    assert edit_track(api, ids[3], kind="interpolate", track=1)["unchecked_frames"] == 3
    assert [api.open(frame_id)["objects"] for frame_id in ids] == [[]] * 5


def test_interpolation_changes_checked_frames_only_if_asked_to(api, ids):
    task = api.open(ids[3])
    api.submit(task, [task["objects"][0] | {"box": car_at(30), "keyframe": True}])
    before = played(api, ids[0], "box")
    assert edit_track(api, ids[0], kind="interpolate", track=1)["checked_frames"] == 0
    assert played(api, ids[0], "box") == before
    done = edit_track(api, ids[0], kind="interpolate", track=1, keep_checked=False)
    assert done["checked_frames"] == 2
    assert np.allclose(played(api, ids[0], "box")[2], [car_at(20)], atol=1)
    assert api.open(ids[2])["objects"][0]["origin"] == "interpolated"


def pose(x, yaw):
    cos, sin = math.cos(yaw), math.sin(yaw)
    return [[cos, -sin, 0, x], [sin, cos, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]


@pytest.mark.parametrize(
    ("poses", "last", "middle"),
    [
        ([None] * 3, [30, 0, -170], [25, 0, 180]),
        # A parked car, seen by a vehicle that turns left, then turns back and drives on.
        ([pose(0, 0), pose(1, math.pi / 2), pose(10, 0)], [10, 0, 170], [0, -19, 80]),
    ],
)
def test_cuboids_turn_the_short_way_and_follow_the_ego_pose(api, poses, last, middle):
    def cuboid(x, y, degrees):
        return [x, y, -1, 4, 2, 1.5, math.radians(degrees)]

    project = api.create_project(kind="lidar", detectors=[])
    media = api.upload(np.ones((8, 4), np.float32).tobytes(), "scan.bin")
    frames = [
        {"name": str(i), "media": media, "scene": "a", "ego_pose": poses[i]} for i in range(3)
    ]
    api.push(project, frames)
    ids = [frame["id"] for frame in api.frames(project)]
    for frame_id, box in ((ids[0], cuboid(20, 0, 170)), (ids[2], cuboid(*last))):
        api.submit(api.open(frame_id), [drawn("car", box) | {"track": 5}])
    edit_track(api, ids[0], kind="interpolate", track=5)
    assert api.open(ids[1])["objects"][0]["box"] == pytest.approx(cuboid(*middle), abs=1e-9)
    edit_track(api, ids[0], kind="size", track=5, size=[5, 2, 2.5])
    assert api.open(ids[1])["objects"][0]["box"][2:6] == pytest.approx([-0.5, 5, 2, 2.5])


def test_watching_a_scene_leases_nothing(api, colleague, project, run_fusion_jobs):
    ids = list(push_scene(api, project, "a", [2, 0, 1]).values())
    run_fusion_jobs()
    assert api.get(f"/frames/{ids[0]}/scene")["frame_ids"] == [ids[1], ids[2], ids[0]]
    assert np.allclose(played(api, ids[2], "box"), [[car_at(1)], [car_at(2)]])
    assert api.get(f"/frames/{ids[0]}/scene/tracks") == []
    assert colleague.next(project)["frame"]["name"] == "a0"
