"""The REST calls that most tests need, on a live server or an in-process one."""

import io
import uuid

from PIL import Image

CLASSES = ["car", "person", "truck"]
DETECTORS = ["a", "b", "c"]
PASSWORD = "a long enough password"


def image_bytes(size=(640, 480), color="gray", file_format="JPEG", mode="RGB", **options):
    buffer = io.BytesIO()
    Image.new(mode, size, color).save(buffer, file_format, **options)
    return buffer.getvalue()


def detection(label, box, score=0.9):
    return {"label": label, "box": box, "score": score}


def unanimous(*detections):
    return {name: list(detections) for name in DETECTORS}


def drawn(label, box):
    return {"id": str(uuid.uuid4()), "label": label, "box": box}


def as_proposed(task):
    return [{key: entry[key] for key in ("id", "label", "box")} for entry in task["objects"]]


def token_in(link):
    return link["url"].partition("#token=")[2]


class Api:
    """Each call fails the test unless it succeeds; `http` is for those that should not."""

    def __init__(self, http, user_id=None):
        self.http = http
        self.user_id = user_id

    def call(self, method, path, body=None, **options):
        response = self.http.request(method, f"/api{path}", json=body, **options)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def get(self, path, **params):
        return self.call("GET", path, params=params)

    def post(self, path, body=None, **params):
        return self.call("POST", path, body, params=params)

    def patch(self, path, body):
        return self.call("PATCH", path, body)

    def create_project(self, classes=CLASSES, detectors=DETECTORS, **fields):
        """Detectors given by name are external ones that know every class."""
        bank = [{"name": d, "kind": "external"} if isinstance(d, str) else d for d in detectors]
        body = {"name": "Test", "kind": "image", "classes": classes, "detectors": bank, **fields}
        return self.post("/projects", body)["id"]

    def invite(self, project, role, name):
        """Bring a new person in, as they would come, and return an API token of theirs."""
        link = self.post(f"/projects/{project}/invitations", {"role": role})
        account = {"token": token_in(link), "name": name, "password": PASSWORD}
        self.post("/invitations/accept", account)
        cookie = "; ".join(f"{key}={value}" for key, value in self.http.cookies.items())
        self.http.cookies.clear()
        as_them = {"Authorization": "", "Cookie": cookie}
        return self.call("POST", "/account/tokens", {"name": "Tests"}, headers=as_them)["token"]

    def upload(self, content=None, name="photo.jpg"):
        content = image_bytes() if content is None else content
        return self.call("POST", "/media", params={"name": name}, content=content)["id"]

    def push(self, project, frames):
        return self.post(f"/projects/{project}/frames", {"frames": frames})

    def add_frames(self, project, detections, media=None):
        """Push a frame for each of these `detections`, and return the ids of all frames."""
        media = media or self.upload()
        first = self.progress(project)["frames"]["total"]
        frames = [
            {"name": f"{number}.jpg", "media": media, "detections": found}
            for number, found in enumerate(detections, start=first)
        ]
        assert self.push(project, frames)["errors"] == []
        return [frame["id"] for frame in self.frames(project)]

    def frames(self, project, **query):
        return self.get(f"/projects/{project}/frames", **{"limit": 1000, **query})["items"]

    def next(self, project, **query):
        return self.post(f"/projects/{project}/next", **query)

    def open(self, frame_id):
        return self.post(f"/frames/{frame_id}/open")

    def submit(self, task, objects=None):
        body = {
            "base_revision": task["frame"]["revision"],
            "objects": as_proposed(task) if objects is None else objects,
        }
        return self.call("PUT", f"/frames/{task['frame']['id']}/annotation", body)

    def project(self, project):
        return self.get(f"/projects/{project}")

    def progress(self, project):
        return self.get(f"/projects/{project}/progress")

    def insights(self, project):
        return self.get(f"/projects/{project}/insights")

    def export(self, project):
        return self.get(f"/projects/{project}/export", format="coco")
