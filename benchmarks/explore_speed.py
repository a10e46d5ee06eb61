"""The calls and the drawing of the Explore and Rounds pages, on a made-up pool.

python -m benchmarks.explore_speed [--images N] [--folder DIR] [--jobs]

Times are the processor's, of one thread. The map's points are made up too, unless --jobs asks for
the background jobs to be timed as well, which takes minutes at the default size.
"""

import argparse
import hashlib
import json
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from fastapi.testclient import TestClient
from playwright.sync_api import Page, sync_playwright
from sqlalchemy import delete, insert

from fuselabel.server.accounts.models import CredentialKind
from fuselabel.server.accounts.service import issue_secret
from fuselabel.server.app import create_app
from fuselabel.server.context import Server
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.detectors.packing import pack
from fuselabel.server.embeddings.models import Embedder
from fuselabel.server.explore.models import Map
from fuselabel.server.explore.points import Points
from fuselabel.server.explore.schemas import MapSummary
from fuselabel.server.explore.tasks import draw_map
from fuselabel.server.frames.models import Frame
from fuselabel.server.frames.preview import pack_preview
from fuselabel.server.media.models import Media
from fuselabel.server.rounds.tasks import compute_rounds
from fuselabel.server.settings import Settings
from tests.browser.conftest import QUIET, VIEWPORT
from tests.support.api import Api
from tests.support.live import LiveServer
from tests.support.vectors import give_vectors

DIMENSIONS, BOXES, CLASSES, SCENE, TOPICS, STEPS = 512, 8, 10, 40, 60, 40
PROJECT = "/projects/1"


def fill(server: Server, api: Api, count: int) -> None:
    """Drives of 40 frames, each near one of 60 topics, with one detector's 8 boxes a frame."""
    rng = np.random.default_rng(0)
    api.create_project([f"class {n}" for n in range(CLASSES)], ["a"], name="Made-up drives")
    media = [hashlib.sha256(str(n).encode()).hexdigest() for n in range(count)]
    ids, drives = np.arange(count) + 1, np.arange(count) // SCENE
    topics = np.sort(rng.integers(TOPICS, size=drives[-1] + 1))[drives]
    labels = np.minimum(rng.geometric(0.6, (count, BOXES)) - 1, CLASSES - 1)
    boxes = np.array([[70 * n, 0, 70 * n + 60, 60] for n in range(BOXES)])
    shared = {"width": 640, "height": 480}
    photo = {"kind": "image", "byte_count": 1, "has_display_copy": False, **shared}
    frames = [
        {"project_id": 1, "name": f"{n}.jpg", "media_id": media[n], "status": "todo", **shared}
        | {"scene": f"scene-{n // SCENE:04}", "preview": pack_preview(boxes, row, row * 0)[0]}
        for n, row in enumerate(labels)
    ]
    found = [
        {"frame_id": n, "detector_id": 0, "packed": pack(boxes, row, rng.random(BOXES), None)}
        for n, row in enumerate(labels, 1)
    ]
    with server.database.write() as session:
        for table, rows in {
            Media: [{"id": i, **photo} for i in media],
            Frame: frames,
            RawDetections: found,
        }.items():
            session.connection().execute(insert(table), rows)

    def scattered(size: int, *spreads: float) -> Any:
        levels = zip((topics, drives, ids - 1), spreads, strict=True)
        return sum(s * rng.standard_normal((g[-1] + 1, size), np.float32)[g] for g, s in levels)

    vectors = scattered(DIMENSIONS, 1, 1, 0.5)
    give_vectors(server.database, 1, dict(zip(media, vectors, strict=True)), {"bus": vectors[0]})
    x, y = 0.5 + scattered(2, 0.2, 0.025, 0.006).T
    points = Points(ids, x, y, topics, ids * 0 - 1, ids * 0).pack()
    sizes = {"images": count, "clusters": TOPICS, "lone": 0, "duplicates": 0, "threshold": 0.0}
    with server.database.write() as session:
        embedder = session.get_one(Embedder, 1)
        summary = MapSummary(version="1", stamp=embedder.stamp, space=embedder.space, **sizes)
        session.add(Map(project_id=1, summary=summary.model_dump(), points=points))


def milliseconds(action: Callable[[], object], repeats: int = 3) -> float:
    def once() -> float:
        started = time.process_time()
        action()
        return time.process_time() - started

    return round(1000 * statistics.median(once() for _ in range(repeats)), 1)


def time_calls(server: Server, api: Api, count: int, jobs: bool) -> dict[str, float]:
    times = {}

    def call(name: str, method: str, path: str, body: object = None, repeats: int = 3) -> None:
        def request() -> None:
            api.http.request(method, f"/api{PROJECT}/{path}", json=body).raise_for_status()

        times[name] = milliseconds(request, repeats)

    def compute(strategy: str) -> int:
        number = api.post(f"{PROJECT}/rounds", {"strategy": strategy, "percent": 10})["number"]
        times[f"job: {strategy} round"] = milliseconds(
            lambda: compute_rounds(server.database, 1), 1
        )
        assert api.get(f"{PROJECT}/rounds/{number}")["state"] == "preview"
        return int(number)

    first = f"rounds/{compute('random')}"
    call("apply 10%", "POST", f"{first}/apply", repeats=1)
    reads = ["embedder", "selection", "map", "map/points", "map/groups?kind=clusters", "rounds"]
    reads += ["map/colours?by=status", "map/colours?by=class", f"map/{first}"]
    for path in (*reads, f"{first}/frames", f"{first}/balance", f"{first}/export?format=csv"):
        call(path, "GET", path)
    call("48 images", "POST", "images", {"images": [{"frame_id": n + 1} for n in range(48)]})
    call("first search", "POST", "search", {"text": "bus"}, repeats=1)
    call("search by text", "POST", "search", {"text": "bus", "left_only": True})
    call("more like this", "POST", "search", {"like": {"frame_id": 1}})
    chosen = {"frame_ids": list(range(count // 2, count // 2 + 1000))}
    call("queue 1,000 frames", "POST", "rounds/chosen", chosen, repeats=1)
    api.post(f"{PROJECT}/rounds/{api.get(f'{PROJECT}/rounds')[0]['number']}/withdraw")
    call("withdraw 10%", "POST", f"{first}/withdraw", repeats=1)
    if jobs:
        compute("default")
        with server.database.write() as session:
            session.execute(delete(Map))
        api.post(f"{PROJECT}/map", {})
        times["job: map"] = milliseconds(lambda: draw_map(server.database, 1), 1)
        assert api.get(f"{PROJECT}/map")["summary"]
        compute("open-world")
    return times


def time_drawing(page: Page) -> dict[str, float]:
    """What the page's main thread spends on one step of a gesture, the drawing included."""
    page.goto(f"{PROJECT}/explore")
    canvas = page.get_by_role("img", name="Map of")
    box = canvas.bounding_box()
    assert box
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def spent() -> float:
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return float(next(m["value"] for m in metrics if m["name"] == "TaskDuration"))

    def per_step(step: Callable[[int], object], steps: int = STEPS) -> float:
        totals = [spent()]
        for number in range(steps):
            step(number)
            totals.append(spent())
        return round(1000 * float(np.median(np.diff(totals))), 1)

    def circle(number: int) -> None:
        angle = 2 * np.pi * number / STEPS
        page.mouse.move(x + 150 * np.cos(angle), y + 150 * np.sin(angle))

    times = {"hover": per_step(circle)}
    page.mouse.down()
    times["pan"] = per_step(circle)
    page.mouse.up()
    times["zoom"] = per_step(lambda number: page.mouse.wheel(0, -60 if number < STEPS / 2 else 60))
    page.keyboard.down("Shift")
    page.mouse.down()
    times["draw a lasso"] = per_step(circle)
    times["close the lasso"] = per_step(lambda _: page.mouse.up(), 1)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=200_000)
    parser.add_argument("--folder", type=Path, help="Keep the pool here, for another run")
    parser.add_argument("--jobs", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        server = Server.open(Settings(data_dir=folder / "data"))
        with server.database.write() as session:
            kind = CredentialKind.API_TOKEN
            token = issue_secret(session, user_id=server.administrator_id, kind=kind)
        headers = {"Authorization": f"Bearer {token}"}
        with TestClient(create_app(server), "http://127.0.0.1", headers=headers) as http:
            api = Api(http)
            if not api.get("/projects")["items"]:
                fill(server, api, options.images)
            print(json.dumps(time_calls(server, api, options.images, options.jobs), indent=1))
        with LiveServer(folder, "--no-detectors") as live, sync_playwright() as playwright:
            program = shutil.which("chromium")
            browser = playwright.chromium.launch(executable_path=program, args=QUIET)
            for scale in (1, 2):
                page = browser.new_page(
                    base_url=live.url, viewport=VIEWPORT, device_scale_factor=scale
                )
                page.request.post("/api/session", data={"token": live.token})
                print(f"pixel ratio {scale}:", json.dumps(time_drawing(page), indent=1))
                page.close()


if __name__ == "__main__":
    main()
