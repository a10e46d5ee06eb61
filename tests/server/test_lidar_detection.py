"""Scans through the job queue, with the real worker loop."""

from pathlib import Path

import numpy as np
import pytest
from sqlalchemy import select

from fuselabel import worker_protocol as protocol
from fuselabel.cli.detector_trial import add_after_trial, add_untried
from fuselabel.errors import InputError
from fuselabel.server.cues.models import CameraDetections
from fuselabel.server.detectors.class_map import propose_map
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.detectors.packing import unpack_raw
from fuselabel.server.jobs import queue
from fuselabel_workers import model_loading
from fuselabel_workers.detectors import load_detector
from fuselabel_workers.model_worker import ModelWorker
from tests.detectors.support import png
from tests.detectors.toys import painted
from tests.scans.support import ECHO, FAR_BOX, camera, flat_ground, pose

PATCHES = "python:tests.detectors.toys:Patches"
MMDET3D = "mmdet3d:config.py=best.pth"
KITTI_SCAN = Path(__file__).parents[3] / "shared/data/lidar/kitti-object/velodyne/000008.bin"
only_sqlite = pytest.mark.parametrize("server", ["sqlite"], indirect=True)


@pytest.fixture
def work(model_worker):
    return lambda: model_worker.work(seconds=60)


@pytest.fixture
def project(api):
    """The vote, since learned fusion doubts a cuboid that holds no points."""
    classes = ["Car", "Pedestrian", "blue"]
    return api.create_project(classes, [], kind="lidar", fusion={"method": "vote"})


@pytest.fixture
def add_model(server, project):
    return lambda spec, to=project: add_untried(
        server, spec=spec, project=str(to), name=None, classifier=False
    )


@pytest.fixture
def scan(api):
    return api.upload(flat_ground(), "scan.bin")


def stored(server, table):
    with server.database.read() as session:
        return session.scalars(select(table.packed).order_by(table.frame_id)).all()


@only_sqlite
def test_cuboids_far_from_the_origin_keep_their_precision(api, project, add_model, scan, work):
    add_model(ECHO)
    api.add_frames(project, [None], scan)
    assert api.next(project) is None
    work()
    [proposed] = api.next(project)["objects"]
    assert (proposed["label"], proposed["box"]) == ("Car", pytest.approx(FAR_BOX, abs=1e-3, rel=0))


@only_sqlite
def test_a_bad_scan_fails_alone(api, project, add_model, scan, work, make_due):
    add_model(ECHO)
    for media in (scan, api.upload(flat_ground(5), "high.bin"), scan):
        api.add_frames(project, [None], media)
    for _ in range(queue.MAX_ATTEMPTS):
        work()
        make_due()
    outcomes = [(frame["status"], frame["error"]) for frame in api.frames(project)]
    assert outcomes == [("todo", None), ("todo", "Echo: ValueError: no ground"), ("todo", None)]


def test_sweeps_are_the_frames_own_or_else_its_scenes(api, server, project, add_model, scan, work):
    def frame(name, x, **fields):
        at = pose(500_000, 4_000_000 + x, np.pi / 2).tolist()
        return {"name": name, "media": scan, "ego_pose": at, **fields}

    sweep = {"media": scan, "timestamp": 8.95, "ego_pose": frame("", 4.5)["ego_pose"]}
    frames = [
        frame("a", 0, scene="s", index=0),
        frame("b", 1, scene="s", index=1),
        frame("c", 3, scene="s", index=3),
        frame("d", 5, scene="s", index=4, timestamp=9, sweeps=[sweep]),
        frame("e", 6, scene="other", index=5),
    ]
    add_model(ECHO)
    assert api.push(project, frames)["errors"] == []
    work()
    seen = [unpack_raw(packed, 7)[0][1:, [0, 5]] for packed in stored(server, RawDetections)]
    assert [each.round(6).tolist() for each in seen] == [
        [],
        [[-1, 0.1]],
        [[-2, 0.2], [-3, 0.3]],
        [[-0.5, 0.05]],
        [],
    ]


def test_image_detectors_run_on_every_camera_and_never_vote(
    api, server, project, add_model, scan, work
):
    photos = {"front": painted(32, 24, (2, [4, 5, 20, 21])), "back": painted(32, 24)}
    cameras = [camera(name, api.upload(png(image))) for name, image in photos.items()]
    api.push(project, [{"name": "a", "media": scan, "cameras": cameras}])
    api.add_frames(project, [None], scan)
    for spec in (PATCHES, ECHO):
        add_model(spec)
    work()
    seen, bare = stored(server, CameraDetections)
    rectangles = {name: unpack_raw(packed, 4)[0].tolist() for name, packed in seen.items()}
    assert (rectangles, bare) == ({"front": [[4, 5, 20, 21]], "back": []}, {})
    assert [d["on_cameras"] for d in api.project(project)["detectors"]] == [True, False]
    [proposed] = api.next(project)["objects"]
    assert len(proposed["sources"]) == 1
    api.post(f"/projects/{project}/detection/retry")
    assert api.progress(project)["detection"]["queued"] == 0


@only_sqlite
def test_only_voters_bring_classes(api, add_model, work, monkeypatch):
    project = api.create_project([], [], kind="lidar")
    monkeypatch.setattr(
        model_loading,
        "load_detector",
        lambda spec, _: load_detector(spec) if spec == ECHO else Witness(),
    )
    for spec in ("hf:a/b", ECHO):
        add_model(spec, project)
    work()
    setup = api.project(project)
    assert [entry["name"] for entry in setup["classes"]] == ["car", "pedestrian"]
    assert setup["detectors"][0]["class_map"] == [1, None, 0]


@only_sqlite
def test_a_stand_in_gives_way_to_the_class_itself(api):
    bank = [{"name": "a", "kind": "external", "classes": ["car", "truck", "cyclist"]}]
    project = api.create_project(["Vehicle", "bicycle"], bank, kind="lidar")
    assert api.project(project)["detectors"][0]["class_map"] == [0, 0, 1]
    for name in ("truck", "Cyclist", "vehicle"):
        setup = api.post(f"/projects/{project}/classes", {"name": name})
    assert setup["detectors"][0]["class_map"] == [0, 2, 3]


class Witness:
    classes, version, uses_prompts = ["person", "kite", "car"], "1", False


@only_sqlite
@pytest.mark.skipif(not KITTI_SCAN.exists(), reason="needs a real scan")
def test_a_lidar_project_finds_cars_with_no_model(api, work):
    project = api.post("/projects", {"name": "x", "kind": "lidar", "classes": ["Car"]})["id"]
    api.add_frames(project, [None], api.upload(KITTI_SCAN.read_bytes(), "scan.bin"))
    work()
    assert [d["spec"] for d in api.project(project)["detectors"]] == ["geometric"]
    assert {proposed["label"] for proposed in api.next(project)["objects"]} == {"Car"}


@only_sqlite
def test_what_a_project_cannot_take_is_refused(api, project, add_model, work):
    def answer(project, **detector):
        return api.http.post(f"/api/projects/{project}/detectors", json=detector)

    photos = api.create_project(detectors=[])
    assert answer(project, kind="model", spec=MMDET3D).status_code == 403
    assert "takes lidar scans" in answer(photos, kind="model", spec="geometric").text
    assert "lidar project" in answer(project, kind="classifier", spec="hf:a/b").text
    assert "on_cameras" in answer(photos, kind="external", name="x", on_cameras=True).text
    second_look = api.http.patch(f"/api/projects/{project}", json={"post_validation": True})
    assert second_look.status_code == 422
    add_model(ECHO, photos)
    work()
    assert "takes lidar scans" in api.project(photos)["detectors"][0]["error"]


def test_mmdet3d_is_left_to_the_workers_that_have_it(
    api, project, add_model, scan, model_worker, monkeypatch
):
    monkeypatch.setattr(model_loading, "load_detector", lambda *_: load_detector(ECHO))
    link = model_worker.link
    plain, able = ModelWorker(link), ModelWorker(link)
    plain.presence.runs_mmdet3d, able.presence.runs_mmdet3d = False, True
    link.heartbeat(protocol.Heartbeat("able", "models", "cpu", [], None, True))
    add_model(MMDET3D)
    plain.work(seconds=60)
    assert api.progress(project)["detection"]["loading"] == ["config"]
    able.work(seconds=60)
    api.add_frames(project, [None], scan)
    link.heartbeat(protocol.Heartbeat("able", "models", "cpu", [], None, False))
    plain.work(seconds=60)
    progress = api.progress(project)
    assert (progress["detection"]["queued"], "has mmdet3d" in progress["errors"][0]) == (1, True)
    able.work(seconds=60)
    assert len(api.next(project)["objects"]) == 1


@only_sqlite
def test_with_no_worker_that_has_mmdet3d_the_cause_is_given(
    api, project, add_model, model_worker, monkeypatch
):
    monkeypatch.delenv("FUSELABEL_MMDET3D_PYTHON", raising=False)
    add_model(MMDET3D)
    ModelWorker(model_worker.link).work(seconds=60)
    assert "set FUSELABEL_MMDET3D_PYTHON" in api.project(project)["detectors"][0]["error"]


@only_sqlite
def test_the_operator_tries_a_model_on_a_scan(api, server, project, scan, capsys):
    def add(spec, project):
        rest = {"name": None, "replaces": None, "classifier": False, "dry_run": False}
        add_after_trial(server, spec=spec, project=str(project), mapping=[], **rest)
        return capsys.readouterr().out

    cameras = [camera("front", api.upload(png(painted(32, 24, (2, [4, 5, 20, 21])))))]
    api.push(project, [{"name": "a", "media": scan, "cameras": cameras}])
    assert "On a it found 1 car" in add(ECHO, project)
    printed = add(PATCHES, project)
    assert ("found 1 blue" in printed, "as evidence" in printed) == (True, True)
    photos = api.create_project(detectors=[])
    api.add_frames(photos, [None])
    with pytest.raises(InputError, match="takes lidar scans"):
        add(ECHO, photos)


@pytest.mark.parametrize(
    ("targets", "expected"),
    [
        (["Car", "Van", "Truck", "Pedestrian", "Cyclist"], [0, 2, 3, 4, None]),
        (["Vehicle", "Pedestrian", "Sign", "Cyclist"], [0, 0, 1, 3, None]),
        (["bicycle", "car", "traffic cone", "cyclist"], [1, None, None, 3, 2]),
        (
            [
                *("human.pedestrian.child", "human.pedestrian.adult", "vehicle.bicycle"),
                *("vehicle.car", "vehicle.truck", "movable_object.trafficcone"),
            ],
            [3, 4, 1, 2, 5],
        ),
    ],
)
def test_classes_map_onto_the_data_sets_names(targets, expected):
    names = ["car", "truck", "pedestrian", "cyclist", "traffic_cone"]
    assert propose_map("model", names, targets, is_lidar=True) == expected
