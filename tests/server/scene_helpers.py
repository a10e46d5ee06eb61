import uuid

from tests.support.api import detection, unanimous


def car_at(step):
    return [10 + 4 * step, 10, 110 + 4 * step, 110]


def push_scene(api, project, scene, indices, boxes=lambda step: [car_at(step)], **fields):
    """Frames are named `scene` and their index. Returns the ids of all frames, by name."""
    media = api.upload()
    frames = [
        {
            "name": f"{scene}{index}",
            "media": media,
            "scene": scene,
            "index": index,
            "detections": unanimous(*(detection("car", box) for box in boxes(index))),
            **fields,
        }
        for index in indices
    ]
    assert api.push(project, frames)["errors"] == []
    return {frame["name"]: frame["id"] for frame in api.frames(project)}


def label_next(api, project):
    """Accept the next frame as proposed, and return its name."""
    if task := api.next(project):
        api.submit(task)
    return task and task["frame"]["name"]


def save_draft(api, task, objects):
    body = {
        "base_revision": task["frame"]["revision"],
        "base_version": task["draft"]["version"] if task["draft"] else 0,
        "writer": str(uuid.uuid4()),
        "sequence": 1,
        "objects": objects,
    }
    api.call("PUT", f"/frames/{task['frame']['id']}/draft", body)


def put_edit(api, frame_id, body, edit_id=None):
    return api.http.put(f"/api/frames/{frame_id}/scene/edits/{edit_id or uuid.uuid4()}", json=body)


def previewed(api, frame_id, **edit):
    body = {"base_revision": api.open(frame_id)["frame"]["revision"], "edit": edit}
    preview = api.post(f"/frames/{frame_id}/scene/edits/preview", body)
    return body | {"confirmation": preview["confirmation"]}


def edit_track(api, frame_id, **edit):
    response = put_edit(api, frame_id, previewed(api, frame_id, **edit))
    assert response.is_success, response.text
    return response.json()
