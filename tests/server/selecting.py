"""Pools to select from: frames with vectors that a test chooses."""

import hashlib

import numpy as np
from sqlalchemy import insert

from fuselabel.server.media.models import Media
from tests.support.vectors import give_vectors


def add_photos(server, count, tag=""):
    """Media rows without files, as nothing here looks at a pixel."""
    ids = [hashlib.sha256(f"{tag}{number}".encode()).hexdigest() for number in range(count)]
    photo = {"kind": "image", "byte_count": 1, "width": 640, "height": 480}
    with server.database.write() as session:
        session.execute(insert(Media), [{"id": i, "has_display_copy": False, **photo} for i in ids])
    return ids


def add_pool(server, api, project, vectors, texts=None, fields=lambda row: {}):
    """Push a frame for each vector, named by its row in the project."""
    first = api.progress(project)["frames"]["total"]
    media = add_photos(server, len(vectors), tag=f"{project}/{first}/")
    frames = [{"name": str(row), "media": m, **fields(row)} for row, m in enumerate(media, first)]
    assert api.push(project, frames)["errors"] == []
    give_vectors(server.database, project, dict(zip(media, vectors, strict=True)), texts)


def blobs(sizes, noise=0.06):
    """Blob i lies around axis i."""
    axes = np.repeat(np.eye(16)[: len(sizes)], sizes, axis=0)
    return axes + np.random.default_rng(0).normal(0, noise, axes.shape)


class Rounds:
    def __init__(self, api, project, run_jobs):
        self.api, self.project, self.run_jobs = api, project, run_jobs
        self.path = f"/projects/{project}/rounds"

    def preview(self, **settings):
        number = self.api.post(self.path, settings)["number"]
        self.run_jobs()
        return self.get(number)

    def get(self, number):
        return self.api.get(f"{self.path}/{number}")

    def picks(self, entry, **query):
        return self.api.get(f"{self.path}/{entry['number']}/frames", limit=1000, **query)["items"]

    def names(self, entry):
        return [pick["name"] for pick in self.picks(entry)]

    def act(self, entry, action, **query):
        return self.api.post(f"{self.path}/{entry['number']}/{action}", **query)

    def balance(self, entry):
        return self.api.get(f"{self.path}/{entry['number']}/balance")

    def export(self, entry, **query):
        return self.api.http.get(f"/api{self.path}/{entry['number']}/export", params=query)

    def queue(self, names, **options):
        ids = {frame["name"]: frame["id"] for frame in self.api.frames(self.project)}
        return self.api.post(
            f"{self.path}/chosen", {"frame_ids": [ids[n] for n in names], **options}
        )

    def label_next(self, count):
        """Submit the queue's next frames, and return their names."""
        names = []
        for _ in range(count):
            task = self.api.next(self.project)
            self.api.submit(task)
            names.append(task["frame"]["name"])
        return names

    def refusal(self, status, path="", **body):
        response = self.api.http.post(f"/api{self.path}{path}", json=body)
        assert response.status_code == status, response.text
        return response.json()["detail"]
