"""Processor time to score checked frames, and to answer for the insights, as a project grows.

    python -m benchmarks.insights_speed [FRAMES ...]

A hundred made-up frames are labelled through the API, on SQLite, and then copied in the database.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
from fastapi.testclient import TestClient
from sqlalchemy import String, cast, insert, literal, select, update

from fuselabel.server.accounts.models import CredentialKind
from fuselabel.server.accounts.service import issue_secret
from fuselabel.server.app import create_app
from fuselabel.server.context import Server
from fuselabel.server.database.base import Base
from fuselabel.server.insights import tasks
from fuselabel.server.insights.accuracy import measure_accuracy
from fuselabel.server.learning.models import Learning
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.settings import Settings
from tests.support.api import CLASSES, DETECTORS, Api, as_proposed, detection, drawn

ORIGINALS, OBJECTS = 100, 15
COPIED = ("frames", "detections", "proposals", "revisions", "lessons")


def label_originals(api: Api) -> int:
    rng, project, frames = np.random.default_rng(0), api.create_project(), []
    for _ in range(ORIGINALS):
        corners = rng.uniform(10, 380, (OBJECTS, 2))
        boxes = np.hstack([corners, corners + rng.uniform(40, 90, (OBJECTS, 2))])
        labels = rng.choice(CLASSES, OBJECTS).tolist()
        frames.append(
            {
                name: [
                    detection(label, (box + rng.normal(0, 2, 4)).tolist(), rng.uniform(0.3, 1))
                    for label, box in zip(labels, boxes, strict=True)
                ]
                for name in DETECTORS
            }
        )
    api.add_frames(project, frames)
    while task := api.next(project):
        api.submit(task, [*as_proposed(task)[1:], drawn("car", [500, 10, 600, 90])])
    return int(project)


def copy_originals(server: Server, have: int, want: int) -> None:
    with server.database.write() as session:
        while have < want:
            more = min(have, want - have)
            for table in (Base.metadata.tables[name] for name in COPIED):
                key = table.c.get("frame_id", table.c.get("id"))
                values = {column.name: column for column in table.c if column.name != "id"}
                values[key.name] = key + have
                if "name" in values:
                    values["name"] = cast(key + have, String) + literal(" copy")
                if "version" in values:
                    values["version"] = key + have
                rows = select(*values.values()).where(key <= more)
                session.execute(insert(table).from_select(list(values), rows))
            have += more
        session.execute(update(Learning).values(counts_version=want))


def milliseconds(work: Callable[..., object], *arguments: object, repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work(*arguments)
        times.append(1000 * (time.process_time() - start))
    return median(times)


def measure(server: Server, api: Api, sizes: list[int]) -> None:
    project, have = label_originals(api), ORIGINALS
    path = f"/projects/{project}/insights"
    tasks.score_frames(server.database, project)

    def catch_up() -> None:
        while not api.get(f"{path}/scores")["current"]:
            tasks.score_frames(server.database, project)

    def map_window() -> None:
        with server.database.snapshot() as session:
            measure_accuracy(session, setup=load_setup(session, project_id=project))

    for size in sizes:
        copy_originals(server, have, size)
        figures = {"scoring, a frame": milliseconds(catch_up) / (size - have)}
        figures["a job with no frames"] = milliseconds(
            tasks.score_frames, server.database, project, repeats=5
        )
        figures["a pass of mAP"] = milliseconds(map_window, repeats=5)
        for call in ("", "/scores", "/people", "/bks"):
            figures[f"GET insights{call}"] = milliseconds(api.get, path + call, repeats=21)
        print(f"{size:,} checked frames, ms of processor time")
        print(*(f"  {name:24} {value:7.2f}" for name, value in figures.items()), sep="\n")
        have = size


def main(sizes: list[int]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        server = Server.open(Settings(data_dir=Path(folder), database_url=None, broker_url=None))
        with server.database.write() as session:
            kind = CredentialKind.API_TOKEN
            token = issue_secret(session, user_id=server.administrator_id, kind=kind)
        headers = {"Authorization": f"Bearer {token}"}
        with TestClient(create_app(server), "http://127.0.0.1:8000", headers=headers) as http:
            measure(server, Api(http), sizes)
        server.database.close()


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [20_000, 200_000])
