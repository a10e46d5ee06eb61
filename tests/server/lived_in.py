"""A little of everything that a server can hold, and what its people would see of it."""

import hashlib

import numpy as np

from tests.server.scene_helpers import label_next, previewed, push_scene, put_edit, save_draft
from tests.support.api import as_proposed, detection, drawn, image_bytes, unanimous
from tests.support.scans import camera, road
from tests.support.vectors import give_vectors

CUBOID = [10, 0, -1, 4, 2, 1.5, 0.1]


def fill(api, database, run_jobs):
    """Only with calls that the first release has, since released/write.py uses it too."""
    photos = api.create_project(name="Straße 東京")
    ids = list(push_scene(api, photos, "a", range(5)).values())
    for _ in range(3):
        label_next(api, photos)
    edit = previewed(api, ids[1], kind="class", track=1, label="truck")
    assert put_edit(api, ids[1], edit).is_success
    again = api.open(ids[0])
    api.submit(again, [*as_proposed(again), drawn("person", [0.1, 1 / 3, 300, 400])])
    save_draft(api, api.open(ids[3]), [drawn("person", [5, 5, 50, 90])])
    turned = api.upload(image_bytes((40, 30), file_format="BMP"))
    metadata = {"nothing": None, "quote": "it's 100% :é\\", "large": 2**53}
    found = unanimous(detection("car", [1, 1, 20, 20]))
    loose = [{"name": f"é/{n}", "media": turned, "metadata": metadata} for n in range(4)]
    api.push(photos, [frame | {"detections": found} for frame in loose])
    give_vectors(database, photos, {turned: np.eye(16)[0]})
    api.post(f"/projects/{photos}/rounds/chosen", {"frame_ids": [api.frames(photos)[-1]["id"]]})
    api.patch(f"/projects/{photos}/classes/1", {"name": "pedestrian"})

    scans = api.create_project(kind="lidar")
    scan = {"name": "0.bin", "media": api.upload(road(200).tobytes(), "0.bin")}
    rig = {"cameras": [camera(api.upload())], "ego_pose": np.eye(4).tolist()}
    api.push(scans, [scan | rig | {"detections": unanimous(detection("car", CUBOID))}])
    label_next(api, scans)

    deleted = api.create_project()
    api.add_frames(deleted, [{}])
    api.call("DELETE", f"/projects/{deleted}")
    run_jobs()


def look(api):
    """Plain data, in which nothing depends on the time or on who looks first."""
    return [_project(api, entry["id"]) for entry in api.get("/projects")["items"]]


def _project(api, project):
    own = api.project(project)
    return {
        **_only(own, "id", "name", "kind"),
        "classes": [entry["name"] for entry in own["classes"]],
        "detectors": [entry["name"] for entry in own["detectors"]],
        "frames": [_frame(api, frame) for frame in api.frames(project)],
        "rounds": [
            _only(r, "number", "state", "frames") for r in api.get(f"/projects/{project}/rounds")
        ],
        "learned": _only(api.insights(project), "frames", "bks"),
    }


def _frame(api, frame):
    seen = _only(frame, "id", "name", "status", "scene", "index")
    original = api.http.get(f"/api/media/{frame['media']}/original").content
    seen["original"] = hashlib.sha256(original).hexdigest()
    assert api.http.get(f"/api/media/{frame['media']}/thumbnail").status_code == 200
    if frame["status"] in ("done", "started"):
        task = api.open(frame["id"])
        seen |= _only(task["frame"], "revision", "cameras")
        seen["objects"] = [_only(o, "id", "label", "box", "track") for o in task["objects"]]
        seen["draft"] = task["draft"] and [_only(o, "id", "box") for o in task["draft"]["objects"]]
    return seen


def _only(entry, *keys):
    return {key: entry[key] for key in keys}
