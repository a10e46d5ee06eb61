import numpy as np
import pytest
from sqlalchemy import select

from fuselabel.server.cues import service
from fuselabel.server.detectors.evidence import load_evidence
from fuselabel.server.frames.models import Frame
from fuselabel.server.projects.setup import load_setup
from tests.support.api import detection
from tests.support.lidar_simulator import as_bin, scan_of, standing
from tests.support.scans import camera

REAL, GHOST, BEHIND = standing(12, 0), standing(14, 5), standing(-12, 0)
CUBOIDS = {"lidar": [detection("car", box) for box in (REAL, GHOST, BEHIND)]}
RECTANGLES = {"photo": [detection("car", [274, 247, 366, 327], 0.75) | {"camera": "front"}]}
NAN = np.nan


@pytest.fixture
def project(api):
    bank = ["lidar", "other", {"name": "photo", "kind": "external", "on_cameras": True}]
    return api.create_project(["car", "person"], bank, kind="lidar")


@pytest.fixture
def push(api, project):
    scan, photo = api.upload(as_bin(scan_of([REAL])[0]), "scan.bin"), api.upload()

    def push(detections, media=scan, **calibration):
        frame = {"name": "0", "media": media, "cameras": [camera(photo, **calibration)]}
        assert api.push(project, [frame | {"detections": detections}])["errors"] == []
        return media

    return push


@pytest.fixture
def cues(server, project):
    def cues(detector_id=0):
        with server.database.read() as session:
            setup, frame = load_setup(session, project_id=project), session.scalar(select(Frame))
            evidence = load_evidence(session, setup=setup, frames=[frame])[frame.id]
        return evidence.detections[detector_id].cues

    return cues


def test_cues_are_renewed_without_reading_the_scan_again(
    api, project, push, cues, run_fusion_jobs, monkeypatch
):
    push(CUBOIDS)
    task = api.next(project)
    counts = cues()[:, 0].tolist()
    assert counts[0] > 100
    assert counts[1:] == [0, 0]
    assert np.isnan(cues()[:, 1:]).all()

    reads = []
    monkeypatch.setattr(service, "load_points", lambda *arguments: reads.append(arguments))
    api.submit(task)
    push(RECTANGLES)
    run_fusion_jobs()
    expected = np.column_stack([counts, [1, 0, NAN], [0.75, 0, NAN]])
    assert cues() == pytest.approx(expected, abs=0.03, nan_ok=True)

    push({}, camera_from_lidar=[[0, 1, 0, 0], [0, 0, -1, 0], [-1, 0, 0, 0], [0, 0, 0, 1]])
    run_fusion_jobs()
    assert cues()[:, 2] == pytest.approx([NAN, NAN, 0.75], nan_ok=True)
    assert reads == []


def test_a_later_detector_gets_cues_for_the_boxes_that_are_kept(push, cues, run_fusion_jobs):
    push(CUBOIDS | RECTANGLES)
    run_fusion_jobs()
    push({"other": [detection("car", standing(5, 5, (0, 1, 1))), detection("car", REAL)]})
    run_fusion_jobs()
    assert cues(1).tolist() == cues(0)[:1].tolist()


def test_an_unreadable_scan_stops_nothing_and_is_tried_again(
    server, api, project, push, cues, run_fusion_jobs
):
    path = server.media.path(push(CUBOIDS | RECTANGLES), "points")
    content = path.read_bytes()
    path.write_bytes(content[:100])
    run_fusion_jobs()
    assert np.isnan(cues()[:, 0]).all()
    assert cues()[0, 2] == 0.75
    path.write_bytes(content)
    assert api.next(project)["objects"]
    assert cues()[0, 0] > 100


def test_a_blank_scan_says_nothing(api, project, push, cues):
    push(CUBOIDS, api.upload(np.ones((8, 4), "<f4").tobytes(), "blank.bin"))
    assert len(api.next(project)["objects"]) == 3
    assert cues() is None
