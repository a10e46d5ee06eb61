import pytest

from fuselabel.server.detectors.class_map import match_classes
from tests.support.api import detection, drawn, unanimous

BOX = [10, 10, 110, 110]


def names(entries):
    return [entry["name"] for entry in entries]


def test_projects_are_listed_in_pages(api):
    ids = [api.create_project(name=f"p{number}") for number in range(3)]
    first = api.get("/projects", limit=2)
    second = api.get("/projects", limit=2, cursor=first["next_cursor"])
    assert [item["id"] for item in first["items"] + second["items"]] == ids
    assert second["next_cursor"] is None


def test_with_no_classes_a_project_takes_its_detectors_in_one_spelling(api):
    detectors = [
        {"name": "a", "kind": "external", "classes": ["couch", "Dining Table"]},
        {"name": "b", "kind": "external", "classes": ["diningtable", "cone", "sofa"]},
    ]
    project = api.project(api.create_project(classes=[], detectors=detectors))
    assert names(project["classes"]) == ["couch", "Dining Table", "cone"]
    assert project["detectors"][1]["class_map"] == [1, 2, 0]


def test_an_exact_name_is_preferred_to_another_spelling():
    targets = ["person", "Pedestrian", "pedestrian"]
    assert match_classes(["pedestrian", "PEDESTRIAN", "people", "cone"], targets) == [2, 1, 0, None]


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"name": " "}, "name:"),
        ({"name": "a\0b"}, "name: must not contain control characters"),
        ({"classes": ["car", "car "]}, "classes: 'car' is listed 2 times"),
        ({"kind": "video"}, "kind:"),
        ({"clases": ["car"]}, "clases:"),
        ({"detectors": [{"kind": "model", "spec": "detr"}]}, "must start with its kind"),
        ({"detectors": [{"kind": "external", "name": "a"}]}, "classes of the detector 'a'"),
        ({"fusion": {"flag_margin": 2}}, "fusion.flag_margin:"),
    ],
)
def test_a_bad_project_is_refused_by_field(api, fields, complaint):
    response = api.http.post("/api/projects", json={"name": "x", "detectors": [], **fields})
    assert response.status_code == 422
    assert complaint in response.json()["detail"]
    assert api.get("/projects")["items"] == []


def test_broken_json_and_unknown_ids_get_clear_answers(api):
    headers = {"Content-Type": "application/json"}
    broken = api.http.post("/api/projects", content=b'{"name": ', headers=headers)
    assert (broken.status_code, "not valid JSON" in broken.json()["detail"]) == (422, True)
    assert "Content-Type" in api.http.post("/api/projects", data={"a": 1}).json()["detail"]
    assert api.http.get("/api/projects/7").json() == {"detail": "There is no project 7."}
    assert api.http.get(f"/api/projects/{10**30}").status_code == 422
    assert api.http.post("/api/frames/7/open").json() == {"detail": "There is no frame 7."}


def test_a_save_survives_its_class_being_renamed_or_archived(api, project):
    api.add_frames(project, [{}])
    task = api.next(project)
    api.patch(f"/projects/{project}/classes/0", {"name": "automobile"})
    api.patch(f"/projects/{project}/classes/1", {"archived": True})
    api.submit(task, [drawn("car", BOX), drawn("person", BOX)])
    saved = api.open(task["frame"]["id"])["objects"]
    assert [entry["label"] for entry in saved] == ["automobile", "person"]


def test_a_renamed_class_keeps_its_meaning_for_new_detectors_and_open_frames(api):
    knows = {"kind": "external", "classes": ["car", "truck"]}
    project = api.create_project([], [{"name": "a", **knows}])
    api.add_frames(project, [{"a": [detection("car", BOX)]}])
    task = api.next(project)
    api.patch(f"/projects/{project}/classes/0", {"name": "vehicle"})
    added = api.post(f"/projects/{project}/detectors", {"name": "b", **knows})
    assert (len(added["classes"]), added["detectors"][1]["class_map"]) == (2, [0, 1])
    api.patch(f"/projects/{project}/classes/1", {"name": "car"})
    api.submit(task, task["objects"])
    assert api.open(task["frame"]["id"])["objects"][0]["label"] == "vehicle"


def test_an_archived_class_is_no_longer_proposed(api, project):
    api.add_frames(
        project, [unanimous(detection("car", BOX), detection("person", [200, 0, 300, 99]))]
    )
    api.patch(f"/projects/{project}/classes/0", {"archived": True})
    assert [entry["label"] for entry in api.next(project)["objects"]] == ["person"]


def test_a_new_class_picks_up_detections_that_had_no_class(api):
    detectors = [{"name": "a", "kind": "external", "classes": ["car", "Traffic_Cone"]}]
    project = api.create_project(classes=["car"], detectors=detectors)
    api.add_frames(project, [{"a": [detection("Traffic_Cone", BOX)]}] * 2)
    assert api.next(project)["objects"] == []
    api.post(f"/projects/{project}/classes", {"name": "traffic cone"})
    assert [entry["label"] for entry in api.next(project)["objects"]] == ["traffic cone"]


def test_names_cannot_be_taken_twice(api, project):
    base = f"/api/projects/{project}"
    assert api.http.post(f"{base}/classes", json={"name": "car"}).status_code == 409
    assert api.http.patch(f"{base}/classes/1", json={"name": "car"}).status_code == 409
    assert api.http.patch(f"{base}/detectors/1", json={"name": "a"}).status_code == 409
    assert names(api.project(project)["classes"]) == ["car", "person", "truck"]


def test_fusion_settings_change_one_at_a_time(api, project):
    api.patch(f"/projects/{project}", {"fusion": {"method": "vote"}})
    fusion = api.patch(f"/projects/{project}", {"fusion": {"flag_margin": 0.3}})["fusion"]
    assert (fusion["method"], fusion["flag_margin"]) == ("vote", 0.3)


def test_deleting_a_project_leaves_the_others_whole(api, project, run_fusion_jobs):
    other = api.create_project()
    for each in (project, other):
        api.add_frames(each, [unanimous(detection("car", BOX))])
        api.submit(api.next(each))
    api.call("DELETE", f"/projects/{other}")
    run_fusion_jobs()
    assert [item["id"] for item in api.get("/projects")["items"]] == [project]
    assert len(api.export(project)["annotations"]) == 1
    assert api.insights(api.create_project())["frames"] == 0
