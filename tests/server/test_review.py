import random
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, update

from fuselabel import fusion
from fuselabel.server.frames.models import Frame
from fuselabel.server.learning.models import Lesson
from fuselabel.server.review import verdicts
from tests.server.review_helpers import (
    BOXES,
    THREE_CARS,
    judge,
    label,
    look,
    next_id,
    next_review,
    on_sqlite,
    put_verdict,
    waiting,
)
from tests.server.test_learning import (
    assert_counts_equal_a_rebuild,
    label_at_random,
    random_frames,
    running_counts,
)
from tests.support.api import as_proposed, detection, drawn


@pytest.fixture
def ann(member, project):
    return member(project, "annotator", "Ann")


@pytest.fixture
def rex(member, project):
    return member(project, "reviewer", "Rex")


@pytest.fixture
def ids(api, project):
    return api.add_frames(project, [THREE_CARS] * 4)


@pytest.fixture
def announced(monkeypatch):
    events = []
    monkeypatch.setattr(verdicts, "announce", lambda _, **message: events.append(message["data"]))
    return events


def test_a_rejected_frame_goes_back_to_its_annotator_first(api, project, ids, ann, rex):
    objects = label(ann, ids[2])
    comments = [
        {"text": "A truck", "object_id": objects[0]["id"], "spot": None},
        {"text": "One is missing", "object_id": None, "spot": [50, 300]},
    ]
    judge(rex, ids[2], "rejected", comments=comments)
    assert api.export(project)["images"] == []
    assert api.frames(project, status="done") == waiting(rex, project) == []
    assert next_id(rex, project) == ids[0]

    task = ann.next(project)
    assert (task["frame"]["id"], task["frame"]["status"]) == (ids[2], "rejected")
    assert [(r["reviewer"]["name"], r["comments"]) for r in task["rejections"]] == [
        ("Rex", comments)
    ]
    assert as_proposed(task) == objects
    assert ann.submit(task) == {"revision": 2}
    again = next_review(rex, project)
    assert (again["frame"]["status"], again["rejections"]) == ("done", [])
    assert again["review"]["reviews"][0]["comments"] == comments


def test_a_draft_or_a_skip_leaves_it_rejected(project, ids, ann, rex):
    label(ann, ids[3])
    judge(rex, ids[3], "rejected")
    draft = {"base_revision": 1, "base_version": 0, "writer": str(uuid.uuid4()), "sequence": 1}
    ann.call("PUT", f"/frames/{ids[3]}/draft", draft | {"objects": []})
    ann.post(f"/frames/{ids[3]}/skip")
    assert [next_id(ann, project) for _ in range(4)] == [*ids[:3], None]
    assert next_id(rex, project, skipped=True) is None
    assert ann.next(project, skipped=True)["frame"]["status"] == "rejected"


@pytest.mark.parametrize("leaves_first", [True, False])
def test_it_goes_to_anyone_once_its_annotator_has_left(api, project, ids, ann, rex, leaves_first):
    label(ann, ids[3])
    steps = [
        lambda: api.call("DELETE", f"/projects/{project}/members/{ann.user_id}"),
        lambda: judge(rex, ids[3], "rejected"),
    ]
    for step in steps if leaves_first else steps[::-1]:
        step()
    assert next_id(rex, project) == ids[3]


def test_what_a_rejected_frame_taught_is_taken_back(api, server, project, run_fusion_jobs):
    rng = random.Random(0)
    ids = api.add_frames(project, random_frames(rng, 12))
    for frame_id in ids[:-1]:
        label_at_random(api, rng, frame_id)
    run_fusion_jobs()
    before = running_counts(server.database, project)
    label_at_random(api, rng, ids[-1])
    with_it = running_counts(server.database, project)
    judge(api, ids[-1], "rejected")
    assert running_counts(server.database, project) == before != with_it
    judge(api, ids[-1], "accepted", overrule=True)
    assert running_counts(server.database, project) == with_it

    judge(api, ids[0], "rejected")
    judge(api, ids[1], "fixed", objects=[drawn("truck", BOXES[0])])
    # Neither new detections nor a change of the bank may bring its lesson back.
    api.post(f"/projects/{project}/detectors", {"name": "late", "kind": "external"})
    late = {"name": "0.jpg", "media": api.upload(), "detections": {"late": THREE_CARS["a"]}}
    assert api.push(project, [late])["updated"] == 1
    run_fusion_jobs()
    assert_counts_equal_a_rebuild(server, project)
    with server.database.read() as session:
        [lesson] = session.scalars(select(Lesson).where(Lesson.withdrawn))
        assert (lesson.frame_id, fusion.Tally.from_bytes(lesson.tally)) == (ids[0], fusion.Tally())


@on_sqlite
def test_a_refit_follows_that_does_without_it(api, project, ids, run_fusion_jobs, monkeypatch):
    for number, frame_id in enumerate(ids[:3]):
        label(api, frame_id, lambda objects, kept=number + 1: objects[:kept])
    run_fusion_jobs()
    fits = []
    monkeypatch.setattr(fusion, "fit", lambda examples, *_: fits.append(examples))
    judge(api, ids[1], "rejected")
    run_fusion_jobs()
    assert [[len(correction.boxes) for _, correction in fit] for fit in fits] == [[1, 3]]


def test_verdicts_name_their_revision_and_are_safe_to_repeat(project, ids, ann, rex, announced):
    objects = label(ann, ids[0])
    key, fixed = uuid.uuid4(), [objects[0] | {"label": "truck"}]
    for _ in range(2):
        assert judge(rex, ids[0], "fixed", key=key, objects=fixed)["revision"] == 2
    assert put_verdict(rex, ids[0], "accepted", key=key).status_code == 409
    for verdict, fields in [("accepted", {}), ("rejected", {}), ("fixed", {"objects": []})]:
        assert "revision 2" in put_verdict(rex, ids[0], verdict, **fields).json()["detail"]
    judge(rex, ids[0], "accepted", revision=2)
    assert announced == [{"frame_id": ids[0], "name": "0.jpg", "revision": 2, "reviewer": "Rex"}]
    task = look(ann, ids[0])
    assert (task["frame"]["approved"], as_proposed(task)) == (True, fixed)
    assert waiting(rex, project) == []

    assert put_verdict(rex, ids[0], "rejected", revision=2).status_code == 409
    judge(rex, ids[0], "rejected", revision=2, overrule=True)
    # A late retry of the approval does not undo the rejection.
    judge(rex, ids[0], "fixed", key=key, objects=fixed)
    assert put_verdict(rex, ids[0], "accepted", revision=2).status_code == 409
    frame = ann.next(project)["frame"]
    assert (frame["id"], frame["status"], frame["approved"]) == (ids[0], "rejected", False)


@on_sqlite
def test_a_new_submission_clears_approval(project, ids, ann, rex):
    label(ann, ids[0])
    judge(rex, ids[0], "accepted")
    label(ann, ids[0], lambda objects: objects[1:])
    frame = next_review(rex, project)["frame"]
    assert (frame["revision"], frame["approved"]) == (2, False)


@on_sqlite
def test_only_a_lead_approves_their_own_work(api, project, ids, rex):
    label(rex, ids[0])
    label(api, ids[1])
    assert [frame["id"] for frame in waiting(rex, project)] == [ids[1]]
    assert not rex.get(f"/frames/{ids[0]}/review")["may_approve"]
    assert put_verdict(rex, ids[0], "accepted").status_code == 403
    assert put_verdict(rex, ids[0], "fixed", objects=[]).status_code == 403
    assert {next_review(api, project)["frame"]["id"] for _ in range(2)} == set(ids[:2])
    judge(api, ids[1], "accepted")


@on_sqlite
def test_a_verdict_that_makes_no_sense_is_refused(api, ids):
    assert "not been submitted" in put_verdict(api, ids[0], "accepted", 0).json()["detail"]
    assert api.http.get(f"/api/frames/{ids[0]}/review").status_code == 409
    label(api, ids[0])
    for verdict, fields, cause in [
        ("rejected", {"comments": []}, "needs a comment"),
        ("rejected", {"comments": [{"text": " "}]}, "comments.0.text"),
        ("rejected", {"comments": [{"text": "a\0b"}]}, "NUL"),
        ("rejected", {"comments": [{"text": "?", "spot": [1, 2, 3]}]}, "expected [x, y]"),
        ("rejected", {"comments": [{"text": "?", "object_id": str(uuid.uuid4())}]}, "no such"),
        ("fixed", {}, "`objects`"),
        ("accepted", {"objects": []}, "`objects`"),
        ("fixed", {"objects": [drawn("dragon", BOXES[0])]}, "dragon"),
        ("accepted", {"active_seconds": -1}, "active_seconds"),
    ]:
        response = put_verdict(api, ids[0], verdict, **fields)
        assert (response.status_code, cause in response.json()["detail"]) == (422, True), cause
    assert api.get(f"/frames/{ids[0]}/review")["reviews"] == []


def test_likely_mistakes_come_first_with_their_reasons(project, ids, ann, rex):
    label(ann, ids[0])
    label(ann, ids[1], lambda objects: objects[1:])
    label(ann, ids[2], lambda objects: [*objects, drawn("car", objects[0]["box"])])
    wrong = label(ann, ids[3], lambda objects: [objects[0] | {"label": "truck"}, *objects[1:]])
    listed = waiting(rex, project)
    assert (listed[-1]["id"], listed[-1]["suspicion"]) == (ids[0], 0)
    assert listed[0]["annotator"]["name"] == "Ann"
    tasks = [next_review(rex, project) for _ in ids]
    assert [task["frame"]["id"] for task in tasks] == [frame["id"] for frame in listed]
    doubts = {task["frame"]["id"]: task["review"]["doubts"] for task in tasks}
    reasons = [[doubt["reason"] for doubt in doubts[frame_id]] for frame_id in ids]
    assert reasons == [[], ["deleted"], ["duplicate"], ["disputed_class"]]
    assert {f["id"]: f["reasons"] for f in listed}[ids[1]] == {"deleted": 1}
    assert (doubts[ids[3]][0]["object_id"], doubts[ids[3]][0]["class_id"]) == (wrong[0]["id"], 0)
    assert doubts[ids[1]][0]["box"] == pytest.approx(BOXES[0])


@on_sqlite
def test_a_flag_counts_until_someone_has_looked_at_its_box(api):
    project = api.create_project(fusion={"method": "vote"})
    split = {"a": "car", "b": "truck", "c": "person"}
    [frame_id] = api.add_frames(project, [{d: [detection(c, BOXES[0])] for d, c in split.items()}])
    [entry] = api.open(frame_id)["objects"]
    assert entry["flags"]

    def reasons(base, **fields):
        body = {"base_revision": base, "objects": [entry | {"confirmed": True}], **fields}
        api.call("PUT", f"/frames/{frame_id}/annotation", body)
        return [doubt["reason"] for doubt in api.get(f"/frames/{frame_id}/review")["doubts"]]

    assert reasons(0, looked_at=[]) == reasons(1) == ["unseen_flag"]
    assert reasons(2, looked_at=[entry["id"]]) == reasons(3, looked_at=[]) == []


def test_frames_that_were_never_opened_are_assessed_later(api, project, ids, run_fusion_jobs):
    for frame_id, name in zip(ids, ["car", "car", "person"], strict=False):
        objects = [drawn(name, BOXES[0]), *(drawn("car", box) for box in BOXES[1:])]
        api.submit({"frame": {"id": frame_id, "revision": 0}}, objects)
    assert [(f["id"], f["suspicion"]) for f in waiting(api, project)] == [
        (frame_id, None) for frame_id in ids[:3]
    ]
    run_fusion_jobs()
    task = next_review(api, project)
    assert (task["frame"]["id"], task["review"]["doubts"][0]["reason"]) == (
        ids[2],
        "disputed_class",
    )


def test_the_queue_is_leased_and_can_be_passed_over(api, server, project, ids, ann, rex):
    for person, frame_id in zip([ann, ann, api, ann], ids, strict=True):
        label(person, frame_id)
    first = next_review(rex, project)
    assert next_review(rex, project, resume=True)["frame"]["id"] == first["frame"]["id"] == ids[0]
    rex.post(f"/frames/{ids[0]}/release")
    assert next_review(rex, project, after=first["cursor"])["frame"]["id"] == ids[1]
    page = rex.get(f"/projects/{project}/review/queue", limit=2, annotator=ann.user_id)
    rest = waiting(rex, project, cursor=page["next_cursor"], annotator=ann.user_id)
    assert [frame["id"] for frame in page["items"] + rest] == [ids[0], ids[1], ids[3]]

    with ThreadPoolExecutor(4) as pool:
        tasks = list(pool.map(lambda person: next_review(person, project), [api, rex] * 2))
    assert sorted(task["frame"]["id"] for task in tasks if task) == [ids[0], ids[2], ids[3]]
    with server.database.write() as session:
        session.execute(update(Frame).where(Frame.id == ids[1]).values(leased_until=1))
    assert next_review(api, project)["frame"]["id"] == ids[1]


def test_of_verdicts_and_a_submission_at_once_nothing_is_lost(api, server, project, ids, ann, rex):
    for frame_id in ids:
        objects = label(ann, frame_id)
        edit = {"base_revision": 1, "objects": objects[:1]}
        with ThreadPoolExecutor(3) as pool:
            calls = [
                pool.submit(put_verdict, api, frame_id, "accepted"),
                pool.submit(put_verdict, rex, frame_id, "rejected"),
                pool.submit(ann.http.put, f"/api/frames/{frame_id}/annotation", json=edit),
            ]
        accepted, rejected, submitted = (call.result().status_code for call in calls)
        assert submitted == 200
        assert sorted([accepted, rejected]) in ([200, 409], [409, 409])
    assert [frame["revision"] for frame in waiting(api, project)] == [2] * 4
    assert_counts_equal_a_rebuild(server, project)


@on_sqlite
def test_imported_labels_are_reviewed_and_go_back_to_anyone(
    api, project, ids, ann, run_fusion_jobs
):
    labels = {
        "images": [{"id": 1, "file_name": "3.jpg", "width": 640, "height": 480}],
        "categories": [{"id": 1, "name": "car"}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [10, 10, 100, 100]}],
    }
    api.post(f"/projects/{project}/import", labels, name="labels.json")
    run_fusion_jobs()
    [frame] = waiting(api, project)
    assert (frame["id"], frame["annotator"], frame["reasons"]) == (ids[3], None, {"missing": 2})
    assert api.get(f"/frames/{ids[3]}/revisions")["items"][0]["kind"] == "imported"
    judge(api, ids[3], "rejected")
    assert next_id(ann, project) == ids[3]
