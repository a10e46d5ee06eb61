"""The 2D editor in headless Chromium: submit to next frame drawn, dragging, and its JavaScript.

python -m benchmarks.editor_speed [--boxes N N] [--frames N]
"""

import argparse
import gzip
import io
import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from tests.support.api import CLASSES, Api, detection
from tests.support.live import LiveServer
from tests.support.services import wait_for

PHOTO = (1920, 1080)
SPARE_FRAMES = 5
PAUSE_MS = 1000
DRAG_STEPS = 120
CHROMIUM = [
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
]

# The stage names its frame in the animation frame that paints the photo and all of the boxes. The
# timer after it fires once the browser has rendered that frame.
WATCH = """
window.drawn = [];
addEventListener("click", ({ timeStamp }) => (window.clicked = timeStamp), true);
new MutationObserver(([{ target, oldValue }]) => {
  if (target.dataset.frame !== oldValue) setTimeout(() => drawn.push(performance.now()));
}).observe(document, { subtree: true, attributeFilter: ["data-frame"], attributeOldValue: true });
"""
RECORD_PAINTS = """() => {
  window.paints = [];
  const record = (time) => { paints.push(time); requestAnimationFrame(record); };
  requestAnimationFrame(record);
}"""


def made_up_photo(rng: np.random.Generator) -> bytes:
    grain = rng.integers(90, 160, (PHOTO[1] // 3, PHOTO[0] // 3, 3), np.uint8)
    Image.fromarray(grain).resize(PHOTO).save(photo := io.BytesIO(), "JPEG", quality=80)
    return photo.getvalue()


def make_project(api: Api, *, frames: int, boxes: int) -> int:
    """A project that lasts for `frames` submits. Each has its own photo, so none comes cached."""
    rng = np.random.default_rng(0)
    project: int = api.create_project(detectors=["a"])

    def frame(number: int) -> dict[str, Any]:
        corners = rng.uniform(0, 0.88, (boxes, 2)) * PHOTO
        sizes = rng.uniform(0.02, 0.12, (boxes, 2)) * PHOTO
        found = np.hstack([corners, corners + sizes]).round(1).tolist()
        return {
            "name": f"{number}.jpg",
            "media": api.upload(made_up_photo(rng)),
            "detections": {"a": [detection(rng.choice(CLASSES), box) for box in found]},
        }

    api.push(project, [frame(number) for number in range(frames + SPARE_FRAMES)])
    wait_for(lambda: not api.progress(project)["learning"], "the previews", 600)
    return project


@contextmanager
def _editor(url: str, token: str, project: int) -> Iterator[Page]:
    """The project's next frame, drawn in a fresh profile."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=CHROMIUM
        )
        page = browser.new_page(base_url=url, viewport={"width": 1600, "height": 900})
        assert page.request.post("/api/session", data={"token": token}).ok
        page.add_init_script(WATCH)
        page.goto(f"/projects/{project}/label", wait_until="commit")
        drawn_at(page, 0)
        yield page
        browser.close()


def drawn_at(page: Page, index: int) -> float:
    # The page's security policy rules out `wait_for_function`.
    wait = """async (index) => {
      const deadline = performance.now() + 60000;
      while (drawn.length <= index && performance.now() < deadline) {
        await new Promise(requestAnimationFrame);
      }
      return drawn[index];
    }"""
    return float(page.evaluate(wait, index))


def _spread(milliseconds: Sequence[float]) -> dict[str, float]:
    ranks = np.percentile(milliseconds, [50, 95, 100], method="inverted_cdf").round(1).tolist()
    return {"n": len(milliseconds), **dict(zip(["p50_ms", "p95_ms", "max_ms"], ranks, strict=True))}


def _objects_shown(page: Page) -> int:
    heading = page.get_by_role("complementary").get_by_role("heading", level=2).first.inner_text()
    return int(heading.split()[0].replace(",", ""))


def _javascript(page: Page) -> dict[str, int]:
    urls = page.evaluate("performance.getEntriesByType('resource').map(({ name }) => name)")
    scripts = [page.request.get(url).body() for url in set(urls) if url.endswith(".js")]
    return {
        "files": len(scripts),
        "bytes": sum(map(len, scripts)),
        "gzip_bytes": sum(len(gzip.compress(script, 6)) for script in scripts),
    }


def measure_editor(
    url: str, token: str, project: int, *, frames: int = 20, correct: bool = False
) -> dict[str, Any]:
    """Click Submit on `frames` frames, a second apart. With `correct`, move a box on each first."""
    with _editor(url, token, project) as page:
        waits, counts = [], []
        for index in range(1, frames + 1):
            if correct:
                for key in ("Tab", "Shift+ArrowRight", "Escape"):
                    page.keyboard.press(key)
            page.wait_for_timeout(PAUSE_MS)
            page.get_by_role("button", name="Submit", exact=True).click()
            waits.append(drawn_at(page, index) - page.evaluate("clicked"))
            counts.append(_objects_shown(page))
        return {
            "submit_to_drawn": _spread(waits),
            "fewest_boxes_drawn": min(counts),
            "first_load_ms": round(drawn_at(page, 0)),
            "javascript": _javascript(page),
        }


def measure_drag(url: str, token: str, project: int) -> dict[str, Any]:
    """The time between the screen's frames while a box is dragged, and then the whole view."""
    with _editor(url, token, project) as page:
        stage = page.get_by_role("application", name="Image")
        area = stage.bounding_box()
        assert area
        x, y = area["x"] + area["width"] / 2, area["y"] + area["height"] / 2
        page.evaluate(RECORD_PAINTS)

        def drag(button: Any) -> dict[str, float]:
            page.mouse.move(x, y)
            page.mouse.down(button=button)
            page.wait_for_timeout(PAUSE_MS)
            page.evaluate("paints.length = 0")
            for step in range(DRAG_STEPS):
                page.mouse.move(x + 2 * step, y + step)
            paints = page.evaluate("paints")
            page.mouse.up(button=button)
            return _spread(np.diff(paints).tolist())

        figures = {"boxes": _objects_shown(page), "box": drag("left")}
        # Only a drag that took hold of a box leaves a draft.
        page.get_by_text("Draft saved").wait_for()
        return figures | {"view": drag("middle")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boxes", type=int, nargs="*", default=[15, 300])
    parser.add_argument("--frames", type=int, default=20)
    parser.add_argument("--drag-boxes", type=int, default=1000)
    options = parser.parse_args()
    figures = {}
    with (
        tempfile.TemporaryDirectory() as folder,
        LiveServer(Path(folder), "--no-detectors") as live,
    ):
        for boxes in options.boxes:
            for correct, how in ((False, "accepted"), (True, "corrected")):
                project = make_project(live.api, frames=options.frames, boxes=boxes)
                figures[f"{boxes} boxes, {how}"] = measure_editor(
                    live.url, live.token, project, frames=options.frames, correct=correct
                )
        if options.drag_boxes:
            project = make_project(live.api, frames=0, boxes=options.drag_boxes)
            figures["dragging"] = measure_drag(live.url, live.token, project)
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
