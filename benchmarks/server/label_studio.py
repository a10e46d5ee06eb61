"""Label Studio on PostgreSQL under uWSGI, as its own image runs it, with nothing sent outside."""

import gzip
import io
import json
import os
import secrets
import shutil
import signal
import statistics
import subprocess
import threading
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import httpx
import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks import editor_speed
from benchmarks.server.workload import (
    BOXES,
    CLASSES,
    HEIGHT,
    PAGE,
    WIDTH,
    Caller,
    batches_of,
    made_up_boxes,
    seconds,
)
from tests.support.services import PostgreSQL, free_port, wait_for

SITE = Path(__file__).with_name("label_studio_site")
WORKERS = 4
QUIET = {
    "COLLECT_ANALYTICS": "false",
    "CONVERTER_DOWNLOAD_RESOURCES": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
}
CHOICES = "".join(f'<Label value="{name}"/>' for name in CLASSES)
INTERFACE = (
    '<View><Image name="photo" value="$url"/>'
    f'<RectangleLabels name="boxes" toName="photo">{CHOICES}</RectangleLabels></View>'
)
# Keeps the time at which each task is first on screen, with its photo and all of its boxes.
WATCH = """
localStorage["dm:labelstream:mode"] = "all";
window.drawn = [];
addEventListener("click", ({ timeStamp }) => (window.clicked = timeStamp), true);
const seen = new Set();
(function look() {
  requestAnimationFrame(look);
  const editor = window.Htx, labels = editor?.annotationStore?.selected;
  if (!labels || editor.isLoading || seen.has(editor.task?.id)) return;
  const photo = labels.names.get("photo"), stage = photo?.stageRef;
  if (!stage?.container().isConnected || !photo.currentImageEntity.imageLoaded) return;
  if (labels.regions.filter((box) => box.shapeRef?.getStage() === stage).length < BOXES) return;
  if (stage.getLayers().some((layer) => layer._waitingForDraw)) return;
  seen.add(editor.task.id);
  setTimeout(() => drawn.push(performance.now()));
})();
"""


class LabelStudio:
    title = "Label Studio"

    def __init__(
        self, running: ExitStack, folder: Path, database: PostgreSQL, people: int, programs: Path
    ) -> None:
        [package] = programs.parent.glob("lib/*/site-packages/label_studio")
        settings = {
            "DJANGO_DB": "default",
            "DJANGO_SETTINGS_MODULE": "site_settings",
            "LABEL_STUDIO_BASE_DATA_DIR": str(folder),
            "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN": "true",
            "POSTGRE_HOST": "127.0.0.1",
            "POSTGRE_NAME": database.new_database().rpartition("/")[2],
            "POSTGRE_PORT": str(database.port),
            "POSTGRE_USER": "fuselabel",
            "PYTHONPATH": os.pathsep.join([str(SITE), str(package)]),
        }
        log = running.enter_context((folder / "log").open("w"))
        options: Any = {"env": os.environ | QUIET | settings, "stdout": log, "stderr": log}
        self.folder, self.port, self.password = folder, free_port(), secrets.token_urlsafe()
        self.url, tokens = f"http://127.0.0.1:{self.port}", folder / "tokens"
        setup = [programs / "python", SITE / "site_setup.py", tokens, str(people), self.password]
        assert not subprocess.run(setup, **options).returncode, (folder / "log").read_text()
        serve = [programs / "uwsgi", "--http", f"127.0.0.1:{self.port}", "--master", "--need-app"]
        serve += ["--processes", str(WORKERS), "--module", "site_wsgi", "--disable-logging"]
        serve += ["--enable-threads", "--buffer-size", "65535", "--http-timeout", "600"]
        server = subprocess.Popen(serve, start_new_session=True, **options)
        running.callback(server.wait)
        running.callback(os.killpg, server.pid, signal.SIGKILL)
        self.pid = server.pid
        wait_for(lambda: "spawned uWSGI worker" in (folder / "log").read_text(), self.title)
        # uWSGI's router closes each connection without saying so.
        self.people = [
            Caller(self.port, f"Token {token}", keep_alive=False)
            for token in json.loads(tokens.read_text())
        ]
        self.lead = self.people[0]
        self.title += f" {self.lead.call('GET', '/version/')['release']}"

    def fill(
        self, frames: int, boxes: int = BOXES, *, checked: bool = False, photos: str = "/absent"
    ) -> tuple[int, float]:
        body = {"title": "Benchmark", "label_config": INTERFACE}
        project = self.lead.call("POST", "/projects/", body)["id"]
        push, spent = partial(self.lead.call, "POST", f"/projects/{project}/import"), 0.0
        for batch in batches_of(range(frames)):
            tasks = [_task(f"{photos}/{n}.jpg", n, boxes, checked) for n in batch]
            spent += seconds(push, json.dumps(tasks).encode())
        self.lead.call("PATCH", f"/projects/{project}/", {"model_version": "a"})
        return project, spent

    def page_path(self, project: int, position: int) -> str:
        return f"/tasks/?project={project}&page_size={PAGE}&page={position // PAGE + 1}"

    def take(self, person: Caller, project: int) -> Any:
        return person.call("GET", f"/projects/{project}/next/")

    def submit(self, person: Caller, task: Any) -> int:
        [proposed] = task["predictions"]
        body = {"result": proposed["result"], "parent_prediction": proposed["id"], "lead_time": 1}
        person.call("POST", f"/tasks/{task['id']}/annotations/", body)
        return int(task["id"])

    def export(self, project: int) -> bytes:
        query = "exportType=COCO&download_resources=false"
        archive = self.lead.fetch(f"/projects/{project}/export?{query}")
        return zipfile.ZipFile(io.BytesIO(archive)).read("result.json")

    def label_in_browser(self, boxes: int, frames: int) -> tuple[float, int]:
        """The median ms from a click on Submit to the next frame; bytes of gzipped JavaScript."""
        count = frames + editor_speed.SPARE_FRAMES
        with self._serving_photos(count) as photos, sync_playwright() as playwright:
            project, _ = self.fill(count, boxes, photos=photos)
            only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"),
                args=[*editor_speed.CHROMIUM, only_loopback, "--no-proxy-server"],
            )
            page = browser.new_page(base_url=self.url, viewport={"width": 1600, "height": 900})
            page.request.get("/user/login/")
            [csrf] = [c["value"] for c in page.context.cookies() if c["name"] == "csrftoken"]
            form = {"email": "user0@example.com", "password": self.password}
            page.request.post("/user/login/", form={**form, "csrfmiddlewaretoken": csrf})
            requested: set[str] = set()
            page.on("request", lambda request: requested.add(request.url.partition("?")[0]))
            page.add_init_script(WATCH.replace("BOXES", str(boxes)))
            page.goto(f"/projects/{project}/data?labeling=1", wait_until="commit")
            editor_speed.drawn_at(page, 0)
            waits = []
            for index in range(1, frames + 1):
                page.wait_for_timeout(editor_speed.PAUSE_MS)
                page.get_by_role("button", name="submit current annotation").click()
                waits.append(editor_speed.drawn_at(page, index) - page.evaluate("clicked"))
            browser.close()
        scripts = [url for url in requested if url.startswith(self.url) and url.endswith(".js")]
        size = sum(len(gzip.compress(httpx.get(url).content, 6)) for url in scripts)
        return statistics.median(waits), size

    @contextmanager
    def _serving_photos(self, count: int) -> Iterator[str]:
        rng, folder = np.random.default_rng(0), self.folder / "photos"
        folder.mkdir(exist_ok=True)
        for number in range(count):
            (folder / f"{number}.jpg").write_bytes(editor_speed.made_up_photo(rng))

        class Photos(SimpleHTTPRequestHandler):
            def end_headers(self) -> None:
                self.send_header("Access-Control-Allow-Origin", "*")
                self.send_header("Cache-Control", "max-age=3600")
                super().end_headers()

            def log_message(self, *_: Any) -> None:
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), partial(Photos, directory=folder)) as server:
            threading.Thread(target=server.serve_forever).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}"
            finally:
                server.shutdown()


def _task(url: str, number: int, boxes: int, checked: bool) -> dict[str, Any]:
    shared = {"type": "rectanglelabels", "from_name": "boxes", "to_name": "photo"}
    shared |= {"original_width": WIDTH, "original_height": HEIGHT}
    regions = []
    for index, (label, (x1, y1, x2, y2), _) in enumerate(made_up_boxes(number, boxes)):
        shares = {"x": x1 / WIDTH, "y": y1 / HEIGHT}
        shares |= {"width": (x2 - x1) / WIDTH, "height": (y2 - y1) / HEIGHT}
        value = {name: round(100 * share, 3) for name, share in shares.items()}
        value |= {"rotation": 0, "rectanglelabels": [label]}
        regions.append({"id": f"r{index}", **shared, "value": value})
    task = {"data": {"url": url}, "predictions": [{"model_version": "a", "result": regions}]}
    return {**task, "annotations": [{"result": regions}]} if checked else task
