"""Fuselabel as a team runs it: `serve` and a fusion worker, on PostgreSQL and Redis."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import httpx

from benchmarks import editor_speed
from benchmarks.server.workload import (
    CLASSES,
    HEIGHT,
    PAGE,
    WIDTH,
    Caller,
    batches_of,
    made_up_boxes,
    seconds,
)
from tests.support.api import Api, as_proposed, detection, image_bytes
from tests.support.live import Process, run
from tests.support.services import PostgreSQL, Redis, free_port, wait_for


class Fuselabel:
    title = "Fuselabel"

    def __init__(self, running: ExitStack, folder: Path, database: PostgreSQL, people: int) -> None:
        running.callback((broker := Redis()).kill)
        settings = {"database_url": database.new_database(), "broker_url": broker.url}
        settings |= {"data_dir": folder / "data", "default_embedder": "false"}
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        server = Process(["serve", "--port", self.port], folder / "serve.log", **settings)
        running.callback(server.kill)
        server.wait_for_output("Serving on")
        running.callback(Process(["worker", "--queue", "fusion"], folder / "log", **settings).kill)
        self.pid, self.token = server.popen.pid, run("token", **settings).stdout.strip()
        headers = {"Authorization": f"Bearer {self.token}"}
        self.api = Api(httpx.Client(base_url=self.url, headers=headers, timeout=3600))
        self.lead = Caller(self.port, headers["Authorization"])
        self.media = self.api.upload(image_bytes((WIDTH, HEIGHT)))
        lobby = self.create_project()
        tokens = [self.api.invite(lobby, "annotator", f"annotator {n}") for n in range(people)]
        self.people = [Caller(self.port, f"Bearer {token}") for token in tokens]

    def create_project(self) -> int:
        return int(self.api.create_project(classes=CLASSES, detectors=["a"]))

    def fill(self, frames: int, *, checked: bool = False) -> tuple[int, float]:
        project = self.create_project()
        self.admit_people(project)
        spent = self.push(project, range(frames))
        if checked:
            self.import_labels(project, self.write_labels(range(frames)))
        self.wait_until_idle(project)
        return project, spent

    def admit_people(self, project: int) -> None:
        for person in self.people:
            user = person.call("GET", "/session")["id"]
            self.lead.call("PUT", f"/projects/{project}/members/{user}", {"role": "annotator"})

    def push(self, project: int, frames: Sequence[int]) -> float:
        """The seconds spent in requests."""

        def frame(number: int) -> dict[str, Any]:
            found = [detection(*box) for box in made_up_boxes(number)]
            return {"name": name_of(number), "media": self.media, "detections": {"a": found}}

        def send(body: bytes) -> None:
            answer = self.lead.call("POST", f"/projects/{project}/frames", body)
            assert answer["created"], answer

        bodies = (json.dumps({"frames": list(map(frame, batch))}) for batch in batches_of(frames))
        return sum(seconds(send, body.encode()) for body in bodies)

    def write_labels(self, frames: range) -> Path:
        """A COCO file of the same boxes as were pushed."""
        images = [
            {"id": n, "file_name": name_of(n), "width": WIDTH, "height": HEIGHT} for n in frames
        ]
        categories = [{"id": n, "name": name} for n, name in enumerate(CLASSES, start=1)]
        path = self.folder / "labels.json"
        with path.open("w") as file:
            file.write(json.dumps({"images": images, "categories": categories})[:-1])
            separator = ', "annotations": ['
            for n in frames:
                for label, (x1, y1, x2, y2), _ in made_up_boxes(n):
                    box = f"[{x1}, {y1}, {x2 - x1:.1f}, {y2 - y1:.1f}]"
                    kind = CLASSES.index(label) + 1
                    file.write(
                        f'{separator}{{"image_id": {n}, "category_id": {kind}, "bbox": {box}}}'
                    )
                    separator = ","
            file.write("]}")
        return path

    def import_labels(self, project: int, path: Path) -> None:
        with path.open("rb") as file:
            self.api.call("POST", f"/projects/{project}/import?name={path.name}", content=file)

    def wait_until_idle(self, project: int) -> None:
        progress = partial(self.lead.call, "GET", f"/projects/{project}/progress")
        wait_for(lambda: not progress()["learning"], "the background jobs", 7200)

    def page_path(self, project: int, position: int) -> str:
        path = f"/projects/{project}/frames?limit={PAGE}"
        first = self.lead.call("GET", path)["items"][0]["id"]
        return f"{path}&cursor={first + position - 1}"

    def take(self, person: Caller, project: int) -> Any:
        return person.call("POST", f"/projects/{project}/next")

    def submit(self, person: Caller, task: Any) -> int:
        body = {"base_revision": task["frame"]["revision"], "objects": as_proposed(task)}
        person.call("PUT", f"/frames/{task['frame']['id']}/annotation", body)
        return int(task["frame"]["id"])

    def export(self, project: int) -> bytes:
        return self.lead.fetch(f"/projects/{project}/export?format=coco")

    def label_in_browser(self, boxes: int, frames: int) -> tuple[float, int]:
        project = editor_speed.make_project(self.api, frames=frames, boxes=boxes)
        found = editor_speed.measure_editor(self.url, self.token, project, frames=frames)
        return found["submit_to_drawn"]["p50_ms"], found["javascript"]["gzip_bytes"]


def name_of(number: int) -> str:
    return f"drive-{number // 500}/{number:07}.jpg"
