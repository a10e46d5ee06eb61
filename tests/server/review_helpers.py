import uuid

import pytest

from tests.support.api import as_proposed, detection, unanimous

on_sqlite = pytest.mark.parametrize("server", ["sqlite"], indirect=True)
"""For tests whose statements others run on PostgreSQL too."""
BOXES = [[10, 10, 110, 110], [200, 10, 300, 110], [400, 10, 500, 110]]
THREE_CARS = unanimous(*(detection("car", box) for box in BOXES))


def put_verdict(api, frame_id, verdict, revision=1, key=None, **fields):
    if verdict == "rejected":
        fields.setdefault("comments", [{"text": "Look again"}])
    body = {"verdict": verdict, "revision": revision, **fields}
    return api.http.put(f"/api/frames/{frame_id}/reviews/{key or uuid.uuid4()}", json=body)


def judge(api, frame_id, verdict, revision=1, **fields):
    response = put_verdict(api, frame_id, verdict, revision, **fields)
    assert response.is_success, response.text
    return response.json()


def label(api, frame_id, change=lambda objects: objects):
    """Submit the frame as it is opened, after `change`, and return what was sent."""
    task = api.open(frame_id)
    objects = change(sorted(as_proposed(task), key=lambda entry: entry["box"]))
    api.submit(task, objects)
    return objects


def look(api, frame_id):
    """Open a frame without keeping it."""
    task = api.open(frame_id)
    api.post(f"/frames/{frame_id}/release")
    return task


def next_id(api, project, **query):
    task = api.next(project, **query)
    return task and task["frame"]["id"]


def next_review(api, project, **query):
    return api.post(f"/projects/{project}/review/next", **query)


def waiting(api, project, **query):
    return api.get(f"/projects/{project}/review/queue", **query)["items"]


def assign(api, project, person, **work):
    body = {"user_id": person and person.user_id, **work}
    return api.post(f"/projects/{project}/assignments", body)
