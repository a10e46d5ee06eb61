import json
import unicodedata
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from tests.support.api import detection, image_bytes, unanimous

BOX = [10, 10, 110, 110]
CAR = detection("car", BOX)


def tally(result):
    return result["created"], result["unchanged"], result["updated"], len(result["errors"])


@pytest.fixture
def media(api):
    return api.upload()


def test_batches_append_to_the_queue_and_are_safe_to_repeat(api, project, media):
    frames = [{"name": f"{n}", "media": media, "detections": unanimous(CAR)} for n in (3, 1, 2)]
    assert tally(api.push(project, frames[:2])) == (2, 0, 0, 0)
    assert api.next(project)["frame"]["name"] == "3"
    assert tally(api.push(project, [*frames, frames[2]])) == (1, 3, 0, 0)
    assert [api.next(project)["frame"]["name"] for _ in range(2)] == ["1", "2"]
    assert api.next(project) is None


def test_the_same_batch_from_several_clients_at_once_makes_each_frame_once(api, project, media):
    frames = [{"name": f"{n}", "media": media, "detections": unanimous(CAR)} for n in range(1100)]
    batches = [frames, frames[::-1]] * 2
    with ThreadPoolExecutor(4) as pool:
        results = [tally(result) for result in pool.map(lambda b: api.push(project, b), batches)]
    assert [sum(column) for column in zip(*results, strict=True)] == [1100, 3300, 0, 0]


BAD_FRAMES = [
    ({"media": "0" * 64}, "media: no file with this id"),
    ({"media": "photo.jpg"}, "media: String should match"),
    ({"detectons": {}}, "detectons: Extra inputs"),
    ({"metadata": {"speed": float("nan")}}, "metadata:"),
    ({"detections": {"z": []}}, "'z' is not one of the project's external detectors (a, b, c)"),
    ({"detections": {"a": [detection("dog", BOX)]}}, "detections.a: 'dog' is not one"),
    (
        {"detections": {"a": [CAR, detection("car", [9, 9, 1, 1])]}},
        "a.1.box: [9.0, 9.0, 1.0, 1.0] is inverted",
    ),
    ({"detections": {"a": [detection("car", [1, 2, 3])]}}, "a.0.box: expected [x1, y1, x2, y2]"),
    ({"detections": {"a": [detection("car", [0, 0, 1e300, 1])]}}, "a.0.box.2:"),
    (
        {"detections": {"a": [detection("car", BOX, float("nan"))]}},
        "a.0.score: Input should be a finite",
    ),
    ({"detections": {"a": [{**CAR, "distribution": {"dog": 1}}]}}, "'dog' is not one"),
]


def test_bad_frames_are_named_with_their_cause_and_the_rest_are_kept(api, project, media):
    bad = [
        {"name": f"bad {n}", "media": media, **fields} for n, (fields, _) in enumerate(BAD_FRAMES)
    ]
    frames = [*bad, {"name": "good", "media": media}, {"name": "a\0\ud800", "media": media}, 7]
    result = api.call(
        "POST",
        f"/projects/{project}/frames",
        content=json.dumps({"frames": frames}),
        headers={"Content-Type": "application/json"},
    )
    assert tally(result) == (1, 0, 0, len(frames) - 1)
    for number, (_, complaint) in enumerate(BAD_FRAMES):
        assert result["errors"][number]["name"] == f"bad {number}"
        assert complaint in result["errors"][number]["message"]
    assert [frame["name"] for frame in api.frames(project)] == ["good"]


def test_a_box_clipped_flat_does_not_cost_its_frame(api, project):
    api.add_frames(project, [unanimous(detection("car", [640, 0, 640, 50]), CAR)])
    assert [entry["box"] for entry in api.next(project)["objects"]] == [pytest.approx(BOX)]


def test_a_frame_is_never_silently_replaced(api, project, media):
    frame = {"name": "x", "media": media, "scene": "s", "detections": {"a": [CAR]}}
    api.push(project, [frame])
    changes = [
        {"media": api.upload(image_bytes(color="red"))},
        {"scene": "t"},
        {"detections": {"a": []}},
    ]
    result = api.push(project, [frame | change for change in changes])
    assert tally(result) == (0, 0, 0, 3)
    assert "different file" in result["errors"][0]["message"]


def test_another_detectors_boxes_may_arrive_later(api, project, media):
    api.push(project, [{"name": "x", "media": media, "detections": {"a": [CAR]}}])
    late = {"name": "x", "media": media, "detections": unanimous(CAR)}
    assert tally(api.push(project, [late])) == (0, 0, 1, 0)
    [proposed] = api.next(project)["objects"]
    assert [source["detector_id"] for source in proposed["sources"]] == [0, 1, 2]


def test_boxes_that_arrive_after_a_frame_was_opened_are_shown_or_offered(api, project, media):
    untouched, edited = api.add_frames(project, [{}] * 2)
    assert [api.open(frame_id)["objects"] for frame_id in (untouched, edited)] == [[], []]
    draft = {"base_revision": 0, "base_version": 0, "writer": str(uuid.uuid4()), "sequence": 1}
    api.call("PUT", f"/frames/{edited}/draft", {**draft, "objects": []})
    api.push(
        project,
        [{"name": f"{n}.jpg", "media": media, "detections": unanimous(CAR)} for n in (0, 1)],
    )
    tasks = [api.open(frame_id) for frame_id in (untouched, edited, edited)]
    assert [(len(t["objects"]), len(t["candidates"])) for t in tasks] == [(1, 0), (0, 1), (0, 1)]


def test_external_detectors_can_learn_of_later_classes(api, media):
    narrow = {"name": "b", "kind": "external", "classes": ["car"]}
    project = api.create_project(["car"], ["a", narrow])
    soft = {**CAR, "distribution": {"car": 0.9}}
    api.add_frames(project, [{"a": [soft], "b": [soft]}])
    api.post(f"/projects/{project}/classes", {"name": "bus"})
    api.patch(f"/projects/{project}/detectors/1", {"add_classes": ["bus"]})
    api.add_frames(project, [{name: [detection("bus", BOX)] for name in "ab"}])
    assert [api.next(project)["objects"][0]["label"] for _ in range(2)] == ["car", "bus"]


def test_the_queue_keeps_its_order_while_frames_are_fused(api, project, run_fusion_jobs):
    ids = api.add_frames(project, [unanimous(CAR)] * 600)
    with ThreadPoolExecutor(1) as pool:
        fusing, served = pool.submit(run_fusion_jobs), []
        while not fusing.done() and len(served) < len(ids):
            served.append(api.next(project)["frame"]["id"])
    assert served == ids[: len(served)]


def test_names_that_only_look_alike_stay_apart(api, project, media):
    names = ["é.jpg", "a/001.jpg", "b/001.jpg", "x.jpg", "x.png", "X.jpg", "100%_.jpg"]
    assert tally(api.push(project, [{"name": n, "media": media} for n in names]))[0] == len(names)
    from_a_mac = {"name": unicodedata.normalize("NFD", "é.jpg"), "media": media}
    api.push(project, [from_a_mac])
    found = [frame["name"] for frame in api.frames(project, search="é")]
    assert found == ["é.jpg", from_a_mac["name"]]
    assert [frame["name"] for frame in api.frames(project, search="%_")] == ["100%_.jpg"]


def test_frames_are_listed_by_status_in_pages(api, project):
    ids = api.add_frames(project, [{}] * 6)
    for frame_id in ids[1:]:
        api.submit(api.open(frame_id))
    pages, cursor = [], ""
    while cursor is not None:
        page = api.get(f"/projects/{project}/frames", status="done", limit=2, cursor=cursor)
        pages.append([frame["id"] for frame in page["items"]])
        cursor = page["next_cursor"]
    assert pages == [ids[1:3], ids[3:5], ids[5:]]
    counts = api.progress(project)["frames"]
    assert (counts["todo"], counts["done"], counts["total"]) == (1, 5, 6)


def test_the_grid_gets_fused_boxes_in_the_background(api, run_fusion_jobs):
    project = api.create_project(fusion={"method": "vote"})
    disputed = {"a": [CAR], "b": [detection("truck", BOX)], "c": []}
    api.add_frames(project, [unanimous(CAR), disputed])
    assert [frame["object_count"] for frame in api.frames(project)] == [None, None]
    run_fusion_jobs()
    first, second = api.frames(project, boxes=True)
    assert first["boxes"] == [{"class_id": 0, "box": BOX, "flagged": False}]
    assert [frame["id"] for frame in api.frames(project, flagged=True)] == [second["id"]]


def test_cuboids_take_the_same_path(api):
    project = api.create_project(kind="lidar")
    cuboid = [10, 0, -1, 4, 2, 1.5, 0.3]
    api.add_frames(project, [unanimous(detection("car", cuboid))], api.upload(bytes(160), "a.bin"))
    task = api.next(project)
    assert task["objects"][0]["box"] == pytest.approx(cuboid)
    api.submit(task)
    assert api.insights(project)["objects"] == 1
    photo = api.push(project, [{"name": "photo", "media": api.upload()}])
    assert "takes lidar files only" in photo["errors"][0]["message"]
    assert api.http.get(f"/api/projects/{project}/export?format=coco").status_code == 422


@pytest.mark.parametrize("server", ["postgresql"], indirect=True)
def test_the_planner_hears_of_a_large_push(server, api, project, run_fusion_jobs):
    api.add_frames(project, [None] * 150)
    run_fusion_jobs()
    with server.database.read() as session:
        assert (
            session.scalar(text("SELECT reltuples FROM pg_class WHERE relname = 'frames'")) == 150
        )
