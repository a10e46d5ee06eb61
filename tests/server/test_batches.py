import hashlib
import json

import pytest

from tests.support.api import detection
from tests.support.datasets import on_sqlite, zipped
from tests.support.exports_of_others import coco, photo
from tests.support.scans import write_video

BOX = [10, 20, 50, 60]


def batch(api, project, parts, **options):
    return api.http.post(f"/api/projects/{project}/batch", files=parts, params=options)


def test_one_call_takes_photos_and_several_detectors_results(api, project, member):
    listed = {"frames": [{"name": "é/2.jpg", "detections": {"a": [detection("car", BOX)]}}]}
    parts = [
        *(("media", (name, photo(name))) for name in ("é/1.jpg", "é/2.jpg")),
        ("media", ("3.jpg", b"no photo")),
        ("frames", (None, json.dumps(listed))),
        ("detections", ("r.json", coco(["é/2.jpg"], score=0.5))),
        ("detections.yolo", ("2.txt", "0 0.3 0.5 0.4 0.5 0.8")),
    ]
    lead, options = member(project, "lead"), {"detector": "b", "prefix": "day/", "scene": "s"}
    first = batch(lead, project, parts, **options).json()
    assert (first["created"], first["detected"]) == (2, 2)
    assert [error["name"] for error in first["errors"]] == ["day/3.jpg"]
    frames = api.frames(project)
    assert [(f["name"], f["index"]) for f in frames] == [("day/é/1.jpg", 1), ("day/é/2.jpg", 2)]
    assert len(api.open(frames[1]["id"])["objects"][0]["sources"]) == 3
    again = batch(lead, project, parts, **options).json()
    assert (again["created"], again["unchanged"], again["detected"]) == (0, 2, 0)


@on_sqlite
@pytest.mark.parametrize(
    ("part", "complaint"),
    [
        (("file", ("1.jpg", b"")), "a part is named media"),
        (("media", (None, "1.jpg")), "put @ before"),
        (("detections", ("r.json", "[]")), "say whose"),
        (("frames", (None, '{"frames": [{}]}')), "needs a `name`"),
    ],
)
def test_a_malformed_batch_adds_nothing(api, project, part, complaint):
    assert complaint in batch(api, project, [("media", ("0.jpg", photo(0))), part]).json()["detail"]
    cut = b'--x\r\nContent-Disposition: form-data; name="media"; filename="1.jpg"\r\n\r\n' + photo(
        1
    )
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    answer = api.http.post(f"/api/projects/{project}/batch", content=cut, headers=headers)
    assert "cut short" in answer.json()["detail"]
    assert api.frames(project) == []


def test_a_lead_learns_nothing_of_other_projects_files(api, project, member):
    other = api.create_project()
    ours, theirs = api.upload(photo(1)), api.upload(photo(2))
    api.push(project, [{"name": "ours.jpg", "media": ours}])
    api.push(other, [{"name": "theirs.jpg", "media": theirs}])
    question = {"media": [ours, theirs, hashlib.sha256().hexdigest()]}
    question["names"] = ["ours.jpg", "theirs.jpg"]
    path = f"/projects/{project}/files/known"
    known = member(project, "lead").post(path, question)
    assert (known["media"], known["frames"]) == ([ours], {"ours.jpg": ours})
    assert set(api.post(path, question)["media"]) == {ours, theirs}


def test_late_detections_find_their_frames_by_name(api, project):
    [frame] = api.add_frames(project, [None])
    found = {"a": [detection("car", BOX)], "b": [detection("car", BOX)]}
    frames = [{"name": name, "detections": found} for name in ("0.jpg", "other.jpg", "\0", 5)]
    answer = api.post(f"/projects/{project}/detections", {"frames": frames})
    assert (answer["updated"], len(answer["errors"])) == (1, 3)
    assert [entry["label"] for entry in api.open(frame)["objects"]] == ["car"]


@on_sqlite
def test_a_refused_photo_lends_its_detections_to_no_other(api, project, tmp_path):
    [old] = api.add_frames(project, [None])
    parts = [
        ("media", ("0.jpg", photo(0))),
        ("media", ("a.mp4", write_video(tmp_path / "a.mp4").read_bytes())),
    ]
    results = ("detections.a", ("r.json", coco(["0.jpg"], score=0.9)))
    assert batch(api, project, [*parts, results]).json()["detected"] == 0
    assert api.open(old)["objects"] == []
    archive = ("detections.a", ("more.zip", zipped({"0.txt": "0 0.3 0.5 0.4 0.5 0.8"})))
    assert "send an archive alone" in batch(api, project, [results, archive]).json()["detail"]


def test_a_refused_video_lends_its_detections_to_no_other(api, project, tmp_path):
    def video(**options):
        return ("media", ("a.mp4", write_video(tmp_path / "a.mp4", **options).read_bytes()))

    batch(api, project, [video()])
    last = api.frames(project)[-1]["name"]
    results = ("detections.a", ("r.json", coco([last], score=0.9)))
    answer = batch(api, project, [video(turn=180), results]).json()
    assert (answer["detected"], bool(answer["errors"])) == (0, True)
