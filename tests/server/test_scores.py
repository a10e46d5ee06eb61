import runpy

import numpy as np
import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import delete, select, update

from fuselabel.fusion import Correction
from fuselabel.metrics.corrections import Verdict, count, judge, total
from fuselabel.server.database.connection import MIGRATIONS
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.insights import accuracy, tasks
from fuselabel.server.insights.layout import period_of
from fuselabel.server.insights.models import FrameScore, Scoreboard, ScoreReport, ScoreSums
from fuselabel.server.jobs.models import Job, JobKind
from fuselabel.server.labelling.models import Proposal
from fuselabel.server.learning.models import Lesson
from tests.support.api import CLASSES, as_proposed, detection, drawn, unanimous
from tests.support.coco_reference import evaluate, xywh
from tests.support.datasets import on_sqlite

BOX, OTHER, THIRD = [10, 10, 110, 110], [200, 10, 300, 110], [400, 10, 500, 110]
SCORE_TABLES = (FrameScore, Scoreboard, ScoreReport, ScoreSums)
KINDS = ("objects", "correct", "missed", "loose", "wrong_class", "false")


@pytest.fixture
def scores(api, server):
    def scores(project):
        while True:
            tasks.score_frames(server.database, project)
            if (answer := api.get(f"/projects/{project}/insights/scores"))["current"]:
                return answer

    return scores


def people(api, project):
    return {one["name"]: one for one in api.get(f"/projects/{project}/insights/people")}


def send(api, task, objects, **fields):
    body = {"base_revision": task["frame"]["revision"], "objects": objects, **fields}
    api.call("PUT", f"/frames/{task['frame']['id']}/annotation", body)


def reject(api, frame_id, revision=1):
    body = {"verdict": "rejected", "revision": revision, "comments": [{"text": "Look again"}]}
    api.call("PUT", f"/frames/{frame_id}/reviews/{drawn('car', BOX)['id']}", body)


def crowded_frames(count):
    """Truths whose objects overlap, and three detectors that err in every way."""
    rng, truths, frames = np.random.default_rng(0), [], []
    for _ in range(count):
        corners = rng.uniform(20, 300, (9, 2))
        boxes = np.hstack([corners, corners + rng.uniform(40, 150, (9, 2))])
        labels = rng.integers(0, 3, 9)
        truths.append(Correction(boxes[:6], labels[:6], np.ones(6, bool), boxes[6:7]))
        frames.append(
            {
                name: [
                    detection(
                        CLASSES[label if rng.random() < 0.8 else 0],
                        (box + rng.normal(0, 4 + 4 * place, 4).clip(-19, 19)).tolist(),
                        round(rng.uniform(0.3, 1), 1),
                    )
                    for box, label in zip(boxes, labels, strict=True)
                    if rng.random() < 0.8
                ]
                for place, name in enumerate("abc")
            }
        )
    return truths, frames


def annotate(api, project, truth):
    """As the simulated annotator does. Returns its own count of the corrections."""
    task = api.next(project)
    shown = task["objects"]
    boxes = np.array([one["box"] for one in shown]).reshape(-1, 4)
    judgement = judge(boxes, np.array([one["class_id"] for one in shown], int), truth)
    objects = [
        drawn(CLASSES[k], b) for k, b in zip(truth.labels, truth.boxes.tolist(), strict=True)
    ]
    for one, verdict, row in zip(shown, *judgement, strict=True):
        if row >= 0:
            objects[row]["id"] = one["id"]
            if verdict != Verdict.LOOSE:
                objects[row]["box"] = one["box"]
    api.submit(task, objects + [drawn(None, b) | {"ignore": True} for b in truth.ignored.tolist()])
    return count(judgement, truth, np.array([bool(one["flags"]) for one in shown], bool))


@on_sqlite
def test_the_effort_shown_is_the_simulated_annotators_own_count(api, project, scores):
    truths, frames = crowded_frames(32)
    api.add_frames(project, frames)
    outcomes = [annotate(api, project, truth) for truth in truths]
    own, shown = total(outcomes), scores(project)
    effort = shown["effort"]
    assert min(own.missed, own.loose, own.wrong_class, own.false) > 0
    assert [effort["fusion"][kind] for kind in KINDS] == [getattr(own, kind) for kind in KINDS]
    assert effort["fusion"]["effort"] == pytest.approx(own.effort)
    assert effort["hours_saved"] == pytest.approx((7 * own.objects - own.seconds) / 3600)
    assert [(point["through"], point["fusion"]["effort"]) for point in effort["over_time"]] == [
        (end, pytest.approx(total(outcomes[start:end]).effort))
        for start, end in [(0, 10), (10, 20), (20, 32)]
    ]
    [flagged] = [row for row in shown["flags"] if row["flag"] == "any"]
    assert (flagged["boxes"], flagged["right"]) == (own.flagged, own.flagged - own.wrong_flagged)
    assert sum(row["right"] for row in shown["calibration"]) == own.correct
    assert sum(row["boxes"] for row in shown["calibration"]) == own.correct + own.wrong
    assert sum(row["objects"] for row in shown["classes"]) == own.objects
    assert shown["progress"][-1]["frames"] == 32


@on_sqlite
def test_map_is_that_of_pycocotools_on_the_export(api, project, scores, monkeypatch):
    truths, frames = crowded_frames(8)
    api.add_frames(project, frames)
    for truth in truths:
        annotate(api, project, Correction(truth.boxes, truth.labels, truth.measured, []))
    exported = api.export(project)
    categories = {one["name"]: one["id"] for one in exported["categories"]}

    def by_pycocotools(name, latest):
        images = exported["images"][-latest:]
        results = [
            {"image_id": image["id"], "category_id": categories[one["label"]]}
            | {"bbox": xywh(one["box"]), "score": one["score"]}
            for image, found in zip(images, frames[-latest:], strict=True)
            for one in found[name]
        ]
        return pytest.approx(evaluate(exported | {"images": images}, results)[0])

    for window, complete in [(8, True), (5, False)]:
        monkeypatch.setattr(accuracy, "MOST_FRAMES", window)
        measured = scores(project)["accuracy"]
        assert (measured["frames"], measured["complete"]) == (window, complete)
        for name, one in zip("abc", measured["detectors"], strict=True):
            assert [one["map"], *one["coco"].values()] == by_pycocotools(name, window)


def test_what_was_scored_step_by_step_equals_a_rebuild(
    api, server, project, scores, run_fusion_jobs, monkeypatch
):
    monkeypatch.setattr(tasks, "BATCH", 5)
    truths, frames = crowded_frames(13)
    late = frames[2].pop("c")
    ids = api.add_frames(project, frames)
    for truth in truths:
        annotate(api, project, truth)
    history = [scores(project)]

    def changed():
        # Twice, as a recount queues the scoring with a delay.
        run_fusion_jobs()
        run_fusion_jobs()
        history.append(api.get(f"/projects/{project}/insights/scores"))
        return history[-1]["current"] and history[-1] != history[-2]

    api.submit(api.open(ids[0]), [drawn("truck", BOX)])
    assert changed()
    reject(api, ids[1])
    reject(api, ids[11])
    assert changed()
    api.submit(api.open(ids[11]), [drawn("car", OTHER)])
    assert changed()
    media = api.open(ids[2])["frame"]["media"]
    api.push(project, [{"name": "2.jpg", "media": media, "detections": {"c": late}}])
    assert changed()
    api.patch(f"/projects/{project}/detectors/0", {"class_map": [2, 1, 2]})
    assert changed()
    api.patch(f"/projects/{project}/classes/1", {"archived": True})
    assert changed()

    def everything():
        with server.database.read() as session:
            sums = dict(session.execute(select(ScoreSums.period, ScoreSums.entries)).all())
        return scores(project), people(api, project), sums

    stepwise = everything()
    assert stepwise[0]["sources"]["shown"] == 12
    with server.database.write() as session:
        for table in SCORE_TABLES:
            session.execute(delete(table))
    monkeypatch.undo()
    scores(project)
    assert everything() == stepwise


def test_of_two_workers_with_one_batch_only_one_counts(api, server, project, scores, monkeypatch):
    api.add_frames(project, [unanimous(detection("car", BOX))] * 2)
    api.submit(api.next(project))
    count_frames = tasks.count_frames

    def overtaken(*arguments):
        monkeypatch.undo()
        api.submit(api.next(project))
        tasks.score_frames(server.database, project)
        return count_frames(*arguments)

    monkeypatch.setattr(tasks, "count_frames", overtaken)
    tasks.score_frames(server.database, project)
    answer = api.get(f"/projects/{project}/insights/scores")
    assert (answer["current"], answer["effort"]["fusion"]["correct"]) == (True, 2)
    assert scores(project) == answer


@on_sqlite
def test_a_detector_alone_gets_the_threshold_that_earlier_frames_favoured(api, scores):
    project = api.create_project(detectors=["a", "absent"])
    found = {"a": [detection("car", BOX, 4.0), detection("car", OTHER, -2.0)]}
    api.add_frames(project, [found] * 20)
    for place in range(20):
        # The doubtful box is false at first, and then right: hindsight would keep it.
        api.submit(
            api.next(project), [drawn("car", box) for box in [BOX, OTHER][: 1 + place // 10]]
        )
    effort = scores(project)["effort"]
    one, absent = effort["detectors"]
    assert [point["detectors"] for point in effort["over_time"]] == [{"0": 0}, {"0": 0.5}]
    assert [one[kind] for kind in KINDS] == [30, 20, 10, 0, 0, 0]
    assert -2 < one["threshold"] < 4
    assert (absent["frames"], absent["effort"]) == (0, None)


@on_sqlite
def test_only_shown_frames_count_for_effort_and_blind_ones_test_the_rest(
    api, server, project, scores
):
    ids = api.add_frames(project, [unanimous(detection("car", BOX), detection("car", OTHER))] * 5)
    tasks_ = [api.open(frame_id) for frame_id in ids[:4]]
    with server.database.write() as session:
        session.execute(update(Proposal).where(Proposal.frame_id == ids[2]).values(blind=True))
        session.execute(update(RawDetections).filter_by(detector_id=1).values(seconds=0.25))
    for task in tasks_[:2]:
        send(api, task, as_proposed(task), active_seconds=3)
    send(api, tasks_[2], [drawn("car", BOX)], active_seconds=8)
    api.submit({"frame": {"id": ids[4], "revision": 0}}, [drawn("person", THIRD)])
    labels = {
        "images": [{"id": 1, "file_name": "3.jpg", "width": 640, "height": 480}],
        "categories": [{"id": 1, "name": "truck"}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": xywh(THIRD)}],
    }
    api.post(f"/projects/{project}/import", labels, name="labels.json")
    shown = scores(project)
    assert shown["sources"] == {"shown": 2, "blind": 1, "imported": 1, "unopened": 1}
    for method in (shown["effort"]["fusion"], *shown["effort"]["detectors"]):
        assert (method["frames"], method["objects"], method["effort"]) == (2, 4, 0)
    assert [row["objects"] for row in shown["classes"]] == [5, 1, 1]
    assert shown["accuracy"]["frames"] == 5
    assert shown["speeds"] == [{"id": 1, "seconds_per_frame": 0.25}]
    assert shown["active_time"]["mean_seconds"] == pytest.approx(14 / 3)
    assert [bar["frames"] for bar in shown["active_time"]["bars"][:4]] == [0, 2, 1, 0]
    seen, unseen, gap = shown["rubber_stamping"].values()
    assert (seen["boxes"], seen["agreement"]["value"], seen["seconds_per_object"]) == (4, 1, 1.5)
    assert (unseen["boxes"], unseen["agreement"]["value"]) == (2, 0.5)
    assert gap["low"] < 0 < gap["value"] == 0.5


def test_a_rejection_takes_back_the_labels_but_not_the_work(api, project, member, scores):
    ann = member(project, "annotator", "Ann")
    first, _ = api.add_frames(project, [unanimous(detection("car", BOX))] * 2)
    for seconds in (10, 20):
        task = ann.next(project)
        send(ann, task, as_proposed(task), active_seconds=seconds)
    assert scores(project)["effort"]["fusion"]["frames"] == 2
    reject(api, first)
    assert scores(project)["effort"]["fusion"]["frames"] == 1
    send(ann, ann.open(first), [drawn("truck", BOX)], active_seconds=3)
    assert scores(project)["effort"]["fusion"]["wrong_class"] == 1
    work = people(api, project)["Ann"]
    assert (work["frames"], work["submissions"], work["rejected"], work["fixed"]) == (2, 3, 1, 0)
    assert (work["objects"], work["seconds_per_submission"]) == (2, 11)
    assert sum(hour["submissions"] for hour in work["hours"]) == 3


@on_sqlite
def test_scans_get_nuscenes_terms_and_the_projects_own_costs(api, scores):
    project = api.create_project(kind="lidar", detectors=["a"])
    assert scores(project)["effort"]["fusion"]["effort"] is None
    scan = api.upload(np.ones((8, 4), np.float32).tobytes(), "scan.bin")
    api.add_frames(project, [{"a": [detection("car", [10, 0, 0, 4, 2, 2, 0])]}], scan)
    cuboids = [[10.25, 0, 0, 4, 2, 2, 0], [30, 0, 0, 1, 1, 2, 0]]
    api.submit(api.next(project), [drawn("car", cuboids[0]), drawn("person", cuboids[1])])
    [one] = scores(project)["accuracy"]["detectors"]
    assert (one["map"], one["coco"]) == (pytest.approx(0.5), None)
    assert one["nuscenes"]["translation_error"] == pytest.approx((0.25 + 1) / 2)
    assert one["nuscenes"]["missing_errors"] == ["velocity", "attribute"]
    api.patch(f"/projects/{project}", {"fusion": {"missed_seconds": 36}})
    assert scores(project)["effort"]["hours_saved"] == pytest.approx(0.01)


@on_sqlite
def test_the_whole_bks_table_can_be_paged_and_filtered(api):
    classes = [f"class {i}" for i in range(16)]
    project = api.create_project(classes=classes, detectors=["a", "b"])
    cells = [
        (i, j, [30 * i, 30 * j, 30 * i + 20, 30 * j + 20]) for i in range(16) for j in range(16)
    ]
    found = {
        "a": [detection(classes[i], box) for i, _, box in cells],
        "b": [detection(classes[j], box) for _, j, box in cells],
    }
    api.add_frames(project, [found])
    api.submit(api.next(project), [drawn(classes[i], box) for i, _, box in cells])

    def browse(**query):
        return api.get(f"/projects/{project}/insights/bks", **query)

    first, insights = browse(limit=200), api.insights(project)
    rest = browse(limit=200, cursor=first["next_cursor"])
    assert (first["items"], first["total"]) == (insights["bks"], insights["bks_size"])
    assert len({tuple(row["votes"]) for row in first["items"] + rest["items"]}) == 256
    assert rest["next_cursor"] is None
    assert browse(disagreeing=True)["total"] == 240
    assert browse(class_id=3)["total"] == 31
    assert browse(class_id=3, disagreeing=True)["total"] == 30
    rates = {"class_id": 0, "precision": 1 / 16, "recall": 1 / 16}
    assert insights["detectors"][1]["classes"][0] == rates


def test_an_upgrade_scores_old_frames_in_the_order_they_were_checked(
    api, server, project, scores, run_fusion_jobs
):
    ids = api.add_frames(project, [unanimous(detection("car", BOX))] * 16)
    for place, frame_id in enumerate(reversed(ids)):
        api.submit(
            api.open(frame_id), [drawn("car", box) for box in [BOX, OTHER][: 1 + place // 10]]
        )
    expected = scores(project)
    with server.database.write() as session:
        session.execute(delete(Job))
        session.execute(update(Lesson).values(version=0))
        for model in SCORE_TABLES:
            model.__table__.drop(session.connection())
        with Operations.context(MigrationContext.configure(session.connection())):
            runpy.run_path(MIGRATIONS / "versions" / "0009_add_scores.py")["upgrade"]()
    assert not api.get(f"/projects/{project}/insights/scores")["current"]
    run_fusion_jobs()
    assert api.get(f"/projects/{project}/insights/scores") == expected


@on_sqlite
def test_a_large_window_rests_and_then_catches_up(api, project, scores, server, monkeypatch):
    monkeypatch.setattr(tasks, "LARGE_WINDOW_BOXES", 0)
    monkeypatch.setattr(tasks, "REST_SECONDS", 600)
    api.add_frames(project, [unanimous(detection("car", BOX))] * 2)
    for _ in range(2):
        api.submit(api.next(project))
        with server.database.write() as session:
            session.execute(delete(Job))
        assert scores(project)["accuracy"]["frames"] == 1
    with server.database.write() as session:
        assert session.scalar(select(Job).filter_by(kind=JobKind.SCORE))
        session.execute(update(ScoreReport).values(due_at=0))
    assert scores(project)["accuracy"]["frames"] == 2


def test_periods_follow_each_other_and_stay_few():
    periods = [period_of(place) for place in range(0, 200_000, 10)]
    assert set(np.diff(periods)) == {0, 1}
    assert periods[-1] < 120
