"""What the tests of the pages share: files to drop, and a model worker that is told what to say."""

import httpx
import msgspec
import numpy as np

from fuselabel import worker_protocol as protocol
from tests.support.api import image_bytes

MARKUP = '<img src=x onerror="throw 1"><b>&amp;'


def write_photos(folder, names):
    """Each photo differs from the others."""
    paths = [folder / name for name in names]
    for number, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(image_bytes((64 + number, 48)))
    return paths


def drop(page, *paths):
    """Drag files or folders in from outside the browser, as the window system would."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 700, "y": 400, "data": data})
    session.detach()


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def cards(page):
    return page.get_by_role("list", name="Frames").get_by_role("listitem")


def open_project(page, project, path=""):
    page.goto(f"/projects/{project}{path}")
    button(page, "Add photos").wait_for()


def skip_to_next_poll(page):
    """Needs `page.clock.install()` before the page is opened."""
    page.clock.fast_forward(5_000)


def saved(page, action):
    """Press a dialog's button, wait for the dialog to close, and return what it sent."""
    with page.expect_request(lambda request: request.method != "GET") as sent:
        button(page.get_by_role("dialog"), action).click()
    page.get_by_role("dialog").wait_for(state="detached")
    return sent.value.post_data_json


class ScriptedWorker:
    """Speaks the workers' protocol to a server that runs no models of its own."""

    def __init__(self, live):
        token = live.run("token", "--worker").stdout.strip()
        headers = {"Authorization": f"Bearer {token}", "Content-Type": protocol.CONTENT_TYPE}
        self.http = httpx.Client(base_url=f"{live.url}/api/worker", headers=headers, timeout=60)

    def send(self, path, message):
        response = self.http.post(path, content=msgspec.msgpack.encode(message))
        return response.raise_for_status().content

    def heartbeat(self, frames_per_second):
        self.send(
            "/heartbeat", protocol.Heartbeat("rack-7", "models", "cuda:0", [], frames_per_second)
        )

    def claim(self, frames):
        answer = self.send("/claim", protocol.Claim(frames))
        return msgspec.msgpack.decode(answer, type=protocol.Work | None)

    def load(self, errors):
        """`errors` names the specs that do not load; the others know cars."""
        work = self.claim(1)
        reports = [
            protocol.Loaded(model.detector_id, ["car"], "v1", error=errors.get(model.spec))
            for model in work.models
        ]
        self.send(f"/loaded/{work.job_id}", reports)

    def detect(self, frames, error=None):
        work = self.claim(frames)
        car = protocol.Arrays.of(np.array([10, 10, 200, 200]), np.zeros(1), np.ones(1), None)
        found = None if error else car
        reports = [
            protocol.FrameReport(
                frame.job_id, [protocol.Result(i, found, error, 0.1) for i in frame.detector_ids]
            )
            for frame in (work.frames if work else [])
        ]
        self.send("/detections", reports)
