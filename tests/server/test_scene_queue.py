from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from fuselabel.server.frames.models import Frame
from fuselabel.server.scenes.models import Scene
from tests.server.scene_helpers import label_next, push_scene, save_draft
from tests.support.api import image_bytes


@pytest.fixture
def change(server):
    def change(names, **values):
        with server.database.write() as session:
            session.execute(update(Frame).where(Frame.name.in_(names.split())).values(**values))

    return change


def label_all(api, project):
    return " ".join(iter(lambda: label_next(api, project), None))


def test_scenes_are_served_whole_and_in_order_however_they_were_pushed(api, project):
    frames = [
        {"name": "a9", "scene": "a", "index": 9},
        {"name": "late", "scene": "timed", "timestamp": 2.5},
        {"name": "lone"},
        {"name": "x", "scene": "bare"},
        {"name": "early", "scene": "timed", "timestamp": 2.25},
        {"name": "a-last", "scene": "a"},
        {"name": "y", "scene": "bare"},
        {"name": "a0", "scene": "a", "index": 0},
    ]
    for shade, frame in enumerate(frames):
        media = api.upload(image_bytes((8, 8), (shade * 30, 0, 0)))
        api.push(project, [frame | {"media": media}])
    tasks = []
    while task := api.next(project):
        api.submit(task)
        tasks.append(task)
    served = [task["frame"] for task in tasks]
    assert " ".join(frame["name"] for frame in served) == "a0 a9 a-last early late lone x y"
    assert [task["upcoming_media"] for task in tasks] == [f["media"] for f in served[1:]] + [None]
    steps = [(frame["previous_id"], frame["next_id"]) for frame in served[:3]]
    first, second, third = (frame["id"] for frame in served[:3])
    assert steps == [(None, second), (first, third), (second, None)]


def test_a_scene_is_one_persons_until_its_lease_ends(server, api, colleague, project):
    push_scene(api, project, "a", range(4))
    ids = push_scene(api, project, "b", range(2))
    assert label_next(api, project) == "a0"
    assert colleague.open(ids["a2"])["frame"]["held_by"] == "admin"
    assert colleague.http.post(f"/api/frames/{ids['a2']}/heartbeat").status_code == 409
    assert label_all(colleague, project) == "b0 b1"
    save_draft(api, api.next(project), [])
    with server.database.write() as session:
        for table in (Frame, Scene):
            session.execute(update(table).where(table.leased_until > 0).values(leased_until=1))
    task = colleague.next(project)
    assert task["frame"]["name"] == "a1"
    assert api.next(project, resume=True) is None
    colleague.post(f"/frames/{ids['a1']}/release")
    assert api.next(project, resume=True)["draft"]["objects"] == []


def test_people_who_ask_at_once_get_different_scenes_and_frames(api, colleague, project):
    for index in range(20):
        for scene in "ab":
            push_scene(api, project, scene, [index], boxes=lambda _: [])
    with ThreadPoolExecutor(6) as pool:
        tasks = list(pool.map(lambda person: person.next(project), [api, colleague] * 6))
    names = [task["frame"]["name"] for task in tasks]
    assert sorted(names) == [f"{scene}{index}" for scene in "ab" for index in range(6)]
    assert len({name[0] for name in names[::2]}) == 1


def test_the_queue_finds_what_lies_behind_or_amid_a_held_scene(api, colleague, project):
    media = api.upload()
    frames = [{"name": f"a{i}", "scene": "a"} for i in range(60)]
    frames[3:3] = [{"name": "amid"}]
    api.push(project, [frame | {"media": media} for frame in frames])
    api.next(project)
    assert label_all(colleague, project) == "amid"
    api.push(project, [{"name": "behind", "media": media}])
    assert label_all(colleague, project) == "behind"


def test_a_scene_waits_for_its_next_frames_detection(api, project, change):
    push_scene(api, project, "a", range(3))
    push_scene(api, project, "b", range(1))
    change("a1", status="detecting")
    assert label_all(api, project) == "a0 b0"
    change("a1", status="todo")
    assert label_all(api, project) == "a1 a2"


def test_ranked_scenes_and_frames_come_first(api, colleague, project, change):
    for scene in "abc":
        push_scene(api, project, scene, [2, 0, 1])
    assert label_next(api, project) == "a0"
    change("c0 c1 c2", queue_rank=-1)
    change("b2", queue_rank=4)
    change("a2", queue_rank=5)
    assert label_next(api, project) == "c0"
    assert label_all(colleague, project) == "b2 a2 a1 b0 b1"
    assert label_all(api, project) == "c1 c2"


def test_skipping_a_frame_keeps_the_scene(api, colleague, project):
    ids = push_scene(api, project, "a", range(2))
    api.next(project)
    api.post(f"/frames/{ids['a0']}/skip")
    assert colleague.next(project, skipped=True) is None
    assert label_all(api, project) == "a1"
    assert api.next(project, skipped=True)["frame"]["name"] == "a0"
