"""The REST calls of the labelling loop, at two project sizes, on made-up frames of 15 boxes.

python -m benchmarks.server_speed [--frames N N]
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from tests.support.api import CLASSES, Api, detection
from tests.support.live import LiveServer
from tests.support.services import PostgreSQL, Redis, wait_for

BOXES, BATCH, ANNOTATORS, FRAMES_EACH = 15, 1000, 10, 50


def batches(count: int, media: str) -> list[str]:
    rng = np.random.default_rng(0)

    def frame(number: int) -> dict[str, Any]:
        corners, sizes = rng.uniform(0, 400, (BOXES, 2)), rng.uniform(20, 80, (BOXES, 2))
        boxes = np.hstack([corners, corners + sizes]).round(1).tolist()
        found = [detection(rng.choice(CLASSES), box, rng.uniform(0.5, 1)) for box in boxes]
        return {"name": str(number), "media": media, "detections": {"a": found}}

    starts = range(0, count, BATCH)
    return [json.dumps({"frames": [frame(n) for n in range(s, s + BATCH)]}) for s in starts]


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def median_ms(action: Callable[[], object]) -> float:
    return round(1000 * statistics.median(seconds(action) for _ in range(FRAMES_EACH)), 1)


def measure(api: Api, count: int) -> dict[str, float]:
    project = api.create_project(detectors=["a"])
    path, bodies = f"/projects/{project}", batches(count, api.upload())
    headers = {"Content-Type": "application/json"}

    def push() -> None:
        for body in bodies:
            api.call("POST", f"{path}/frames", content=body, headers=headers)

    def label_one(_: object = None) -> None:
        api.submit(api.next(project))

    def label_together() -> None:
        with ThreadPoolExecutor(ANNOTATORS) as pool:
            list(pool.map(label_one, range(ANNOTATORS * FRAMES_EACH)))

    figures = {"frames": count, "push, frames/s": round(count / seconds(push))}
    wait_for(lambda: not api.progress(project)["learning"], "the previews", 3600)
    figures["a page of 50, ms"] = median_ms(lambda: api.frames(project, limit=50))
    figures["next and submit, ms"] = median_ms(label_one)
    figures["ten annotators, frames/s"] = round(ANNOTATORS * FRAMES_EACH / seconds(label_together))
    done = api.progress(project)["frames"]["done"]
    figures["export, frames/s"] = round(done / seconds(lambda: api.http.get(f"/api{path}/export")))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, nargs="+", default=[1000, 20_000])
    counts = parser.parse_args().frames
    with ExitStack() as running:
        database, broker = PostgreSQL(), Redis()
        running.callback(database.stop)
        running.callback(broker.kill)
        team = {"database_url": database.new_database(), "broker_url": broker.url}
        for name, settings in (("SQLite", {}), ("PostgreSQL", team)):
            folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
            with LiveServer(folder, "--no-detectors", **settings) as server:
                for count in counts:
                    print(name, json.dumps(measure(server.api, count)), flush=True)


if __name__ == "__main__":
    main()
