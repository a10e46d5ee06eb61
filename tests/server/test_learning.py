import random
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from fuselabel import fusion
from fuselabel.server.database.connection import Database
from fuselabel.server.frames.models import IS_CHECKED, Frame
from fuselabel.server.learning import lessons, tasks
from fuselabel.server.learning.examples import load_examples
from fuselabel.server.learning.knowledge import current_knowledge
from fuselabel.server.learning.models import CountChange
from fuselabel.server.projects.setup import load_setup
from tests.support.api import CLASSES, DETECTORS, detection, drawn, unanimous

BOX, OTHER_BOX = [10, 10, 110, 110], [300, 300, 400, 400]
CAR, TRUCK = detection("car", BOX), detection("truck", BOX)


def confusion(insights, index):
    cells = insights["detectors"][index]["confusion"]
    return {(cell["true"], cell["predicted"]): cell["count"] for cell in cells}


def random_boxes(rng):
    return [(rng.choice(CLASSES), [x, 0, x + 80, 80]) for x in rng.sample(range(0, 600, 100), 3)]


def random_frames(rng, count, detectors=DETECTORS):
    return [
        {
            name: [detection(*found, rng.random()) for found in random_boxes(rng)]
            for name in detectors
        }
        for _ in range(count)
    ]


def label_at_random(api, rng, frame_id):
    api.submit(api.open(frame_id), [drawn(*found) for found in random_boxes(rng)])


def running_counts(database, project):
    with database.read() as session, current_knowledge(session, project_id=project) as knowledge:
        return knowledge.counts.as_tally()


def assert_counts_equal_a_rebuild(server, project):
    with server.database.read() as session:
        setup = load_setup(session, project_id=project)
        frames = session.scalars(select(Frame).where(IS_CHECKED)).all()
        examples = load_examples(session, setup=setup, frames=frames)
    rebuilt = sum((fusion.tally(*example, setup.bank) for example in examples), fusion.Tally())
    assert rebuilt
    assert running_counts(server.database, project) == rebuilt
    another_process = Database(server.settings.database)
    assert running_counts(another_process, project) == rebuilt
    another_process.close()


def test_one_submission_changes_every_matrix_at_once(api, project):
    api.add_frames(project, [{"a": [CAR], "b": [TRUCK], "c": [detection("person", OTHER_BOX)]}])
    api.submit(api.next(project), [drawn("truck", BOX)])
    insights = api.insights(project)
    assert [confusion(insights, index) for index in range(3)] == [
        {(2, 0): 1},
        {(2, 2): 1},
        {(2, None): 1, (None, 1): 1},
    ]
    assert [(p["only_first"], p["only_second"], p["neither"]) for p in insights["diversity"]] == [
        (0, 1, 0),
        (0, 0, 1),
        (1, 0, 0),
    ]
    assert insights["mean_disagreement"] == pytest.approx(2 / 3)
    assert insights["agreement"] == [{"detectors_right": 1, "objects": 1}]
    assert {"votes": [0, 2, "missed"], "truths": [{"class_id": 2, "count": 1}]} in insights["bks"]


def test_the_very_next_frame_follows_the_bks_table(api):
    project = api.create_project(fusion={"method": "vote"})
    api.add_frames(project, [{"a": [CAR], "b": [CAR], "c": [TRUCK]}] * 2)
    first = api.next(project)
    assert first["objects"][0]["label"] == "car"
    api.submit(first, [first["objects"][0] | {"label": "truck"}])
    assert api.next(project)["objects"][0]["label"] == "truck"


def test_editing_again_takes_back_the_old_lesson(api, project):
    [frame_id] = api.add_frames(project, [unanimous(CAR)])
    api.submit(api.open(frame_id), [drawn("truck", BOX)])
    api.submit(api.open(frame_id), [drawn("car", BOX)])
    assert confusion(api.insights(project), 0) == {(0, 0): 1}


def test_nothing_is_learned_inside_an_ignore_region(api, project):
    api.add_frames(project, [unanimous(CAR)])
    region = {"id": str(uuid.uuid4()), "box": [0, 0, 200, 200], "ignore": True}
    api.submit(api.next(project), [region])
    insights = api.insights(project)
    assert (insights["frames"], insights["bks"]) == (1, [])


def test_did_not_run_differs_from_found_nothing(api, project):
    api.add_frames(project, [{"a": [CAR], "b": []}])
    api.submit(api.next(project), [drawn("car", BOX)])
    assert api.insights(project)["bks"][0]["votes"] == [0, "missed", "not_run"]


def test_counts_equal_a_rebuild_through_edits_bank_changes_and_compaction(
    api, server, project, run_fusion_jobs, monkeypatch
):
    monkeypatch.setattr(lessons, "CHANGES_PER_COMPACTION", 10)
    monkeypatch.setattr(tasks, "CHANGES_KEPT", 3)
    monkeypatch.setattr(tasks, "RECOUNT_BATCH", 5)
    rng, base, media = random.Random(0), f"/projects/{project}", api.upload()
    ids = api.add_frames(project, random_frames(rng, 12))
    late = [
        {"name": f"{number}.jpg", "media": media, "detections": found}
        for number, found in enumerate(random_frames(rng, 12, ["d"]))
    ]
    changes = [
        lambda: api.post(f"{base}/detectors", {"name": "d", "kind": "external"}),
        lambda: api.push(project, late),
        lambda: api.patch(f"{base}/detectors/0", {"class_map": [2, None, 2]}),
        lambda: api.patch(f"{base}/detectors/1", {"min_score": 0.5}),
        lambda: api.patch(f"{base}/detectors/2", {"archived": True}),
        lambda: api.patch(f"{base}/classes/1", {"archived": True}),
        lambda: api.patch(f"{base}/detectors/2", {"archived": False}),
    ]
    for change in changes:
        for frame_id in rng.sample(ids, 4):
            label_at_random(api, rng, frame_id)
        change()
        label_at_random(api, rng, rng.choice(ids))
        run_fusion_jobs()
        assert_counts_equal_a_rebuild(server, project)
    assert api.progress(project)["errors"] == []
    with server.database.read() as session:
        assert session.scalar(select(func.count()).select_from(CountChange)) < 20


def test_counts_stay_exact_while_people_work_through_a_change_of_bank(
    api, server, project, run_fusion_jobs
):
    ids = api.add_frames(project, random_frames(random.Random(1), 40))

    def work(frame_id):
        label_at_random(api, random.Random(frame_id), frame_id)
        if frame_id % 8 == 0:
            api.patch(f"/projects/{project}/detectors/0", {"min_score": frame_id / 50})
            run_fusion_jobs()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, ids))
    run_fusion_jobs()
    assert api.progress(project)["errors"] == []
    assert_counts_equal_a_rebuild(server, project)
