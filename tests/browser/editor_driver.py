"""Works the editor as a person does. Points are in image pixels."""

import json
import re

from playwright.sync_api import expect


def middle(box):
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


class Editor:
    def __init__(self, page):
        self.page = page
        self.stage = page.get_by_role("application", name="Image")
        self.rows = page.get_by_role("list", name="Objects").get_by_role("listitem")
        self.selected_rows = self.rows.and_(page.locator("[aria-current=true]"))
        self.inspector = page.get_by_role("region", name="Selection")
        likely = self.inspector.get_by_role("group", name="Other likely classes")
        self.alternatives = likely.get_by_role("button")
        self.saved_state = page.get_by_role("status", name="Saved state")
        self.banner = page.get_by_role("alert")

    def start(self, project_id):
        self.page.goto(f"/projects/{project_id}/label")
        return self.wait_for_frame()

    def open(self, project_id, frame_id):
        self.page.goto(f"/projects/{project_id}/frames/{frame_id}")
        return self.wait_for_frame(frame_id)

    def wait_for_frame(self, frame_id=None, timeout=30_000):
        """Waits until the frame, or any frame, is drawn."""
        wanted = re.compile(r"\d+") if frame_id is None else str(frame_id)
        expect(self.stage).to_have_attribute("data-frame", wanted, timeout=timeout)
        return self

    @property
    def frame_id(self):
        return int(self.stage.get_attribute("data-frame"))

    @property
    def view(self):
        """`scale`, `x` and `y`, such that screen = image * scale + (x, y)."""
        self._wait_for_paint()
        return json.loads(self.stage.get_attribute("data-view"))

    def on_screen(self, point):
        view, stage = self.view, self.stage.bounding_box()
        return (
            stage["x"] + view["x"] + point[0] * view["scale"],
            stage["y"] + view["y"] + point[1] * view["scale"],
        )

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def hover(self, point):
        self.page.mouse.move(*self.on_screen(point))

    def click(self, point, holding=None):
        self.drag(point, point, holding)

    def drag(self, start, end, holding=None):
        start, end = self.on_screen(start), self.on_screen(end)
        if holding:
            self.page.keyboard.down(holding)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()
        if holding:
            self.page.keyboard.up(holding)

    def draw(self, box, tool="n"):
        self.press(tool)
        self.drag(box[:2], box[2:])

    def choose_class(self, name):
        self.press("c")
        self.page.get_by_role("combobox", name="Class").fill(name)
        self.press("Enter")
        expect(self.page.get_by_role("dialog")).to_be_hidden()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def wait_until_saved(self):
        expect(self.saved_state).to_have_text("Draft saved", timeout=15_000)

    def submit(self):
        """Submits, waits for the next frame or the end of the queue, and returns what was sent."""
        shown = self.page.locator(f"[data-frame='{self.frame_id}']")
        with self.page.expect_request("**/annotation") as request:
            self.press("Control+Enter")
        expect(shown).to_have_count(0, timeout=30_000)
        return request.value.post_data_json["objects"]

    def colours(self, box, layer):
        """The colours, as #rrggbb, of the solid pixels that a canvas layer has within a box."""
        view = self.view
        x1, x2 = (view["x"] + x * view["scale"] for x in box[::2])
        y1, y2 = (view["y"] + y * view["scale"] for y in box[1::2])
        canvas = self.stage.locator("canvas").nth(["photo", "resting", "active"].index(layer))
        values = canvas.evaluate(
            """(canvas, area) => {
                const { data } = canvas.getContext("2d").getImageData(...area);
                return [...new Set(new Uint32Array(data.buffer))];
            }""",
            [x1, y1, x2 - x1, y2 - y1],
        )
        pixels = (value.to_bytes(4, "little") for value in values)
        return {f"#{pixel[:3].hex()}" for pixel in pixels if pixel[3] > 127}

    def _wait_for_paint(self):
        self.page.evaluate("new Promise(requestAnimationFrame)")
