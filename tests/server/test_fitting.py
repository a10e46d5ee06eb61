import uuid

import pytest

from fuselabel.geometry import iou
from fuselabel.points import sizes
from tests.support.api import detection, drawn
from tests.support.lidar_simulator import PERSON, as_bin, scan_of, standing

CAR_BOX, PERSON_BOX = standing(14, 0, (3.4, 1.6, 1.5)), standing(6, -5, PERSON)
ON_CAR, ON_PERSON = [12.3, 0.2, -1.0], [5.7, -5, -0.5]


@pytest.fixture
def project(api):
    return api.create_project(["Car", "pedestrian", "thing"], ["a"], kind="lidar")


@pytest.fixture
def scan(api):
    return api.upload(as_bin(scan_of([CAR_BOX, PERSON_BOX])[0]), "scan.bin")


def class_sizes(api, project):
    listed = api.get(f"/projects/{project}/class-sizes")
    return {entry["class_id"]: (entry["source"], *entry["size"]) for entry in listed}


def test_sizes_come_from_names_then_detectors_then_the_latest_checked_boxes(api, project, scan):
    assert class_sizes(api, project) == {
        0: ("common", *sizes.CAR),
        1: ("common", *sizes.PEDESTRIAN),
    }
    found = [detection("Car", standing(9, 9, (5, 2, 2))), detection("Car", standing(0, 9), 0.1)]
    [frame] = api.add_frames(project, [{"a": found}], scan)
    assert class_sizes(api, project)[0] == ("detected", 5, 2, 2)

    region = {"id": str(uuid.uuid4()), "ignore": True, "box": standing(0, 30, (20, 20, 5))}
    api.submit(api.open(frame), [drawn("Car", CAR_BOX), drawn("thing", PERSON_BOX), region])
    assert class_sizes(api, project)[0] == ("checked", 3.4, 1.6, 1.5)
    assert class_sizes(api, project)[2] == ("checked", *PERSON)
    fitted = api.post(f"/frames/{frame}/fit", {"point": ON_CAR, "class_id": 0})
    assert fitted["box"][3] == pytest.approx(3.4, abs=0.15)
    assert iou([fitted["box"]], [CAR_BOX]) > 0.8

    api.submit(api.open(frame), [drawn("Car", standing(14, 0, (4, 2, 1)))])
    assert class_sizes(api, project)[0] == ("checked", 4, 2, 1)
    assert 2 not in class_sizes(api, project)


def test_a_class_is_guessed_or_kept(api, project, scan):
    [frame] = api.add_frames(project, [{}], scan)
    clicks = [(ON_CAR, None), (ON_PERSON, None), (ON_PERSON, 0), (ON_PERSON, 2)]
    fits = [api.post(f"/frames/{frame}/fit", {"point": p, "class_id": c}) for p, c in clicks]
    assert [fit["class_id"] for fit in fits] == [0, 1, 0, 2]
    assert iou([fits[3]["box"]], [PERSON_BOX]) > 0.5


def test_bad_clicks_are_refused_by_name(api, project, scan):
    [frame] = api.add_frames(project, [{}], scan)
    [photo] = api.add_frames(api.create_project(), [{}])
    for target, body, status, words in (
        (frame, {"point": [1, 2]}, 422, "point"),
        (frame, {"point": [1e300, 0, 0]}, 422, "point"),
        (frame, {"point": ON_CAR, "class_id": 3}, 422, "no class 3"),
        (photo, {"point": ON_CAR}, 422, "Only lidar projects"),
        (999, {"point": ON_CAR}, 404, "no frame 999"),
    ):
        response = api.http.post(f"/api/frames/{target}/fit", json=body)
        assert (response.status_code, words in response.text) == (status, True)
