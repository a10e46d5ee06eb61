"""Works the lidar editor as a person does. Places are in the scan's metres."""

import json

import numpy as np

from tests.browser.editor_driver import Editor

LAYERS = ("points", "lit", "resting", "active")
KNOB_DISTANCE = 26

# Counts the uploads to the graphics card, the buffers that it holds, and the points that it draws.
WATCH_WEBGL = """
const webgl = (window.webgl = { uploads: 0, buffers: 0, points: 0, most: 0 });
const watchers = {
    bufferData: () => webgl.uploads++,
    bufferSubData: () => webgl.uploads++,
    createBuffer: () => webgl.buffers++,
    deleteBuffer: () => webgl.buffers--,
    drawElements(_, count) {
        webgl.points += count;
        webgl.most = Math.max(webgl.most, count);
    },
};
for (const [name, watch] of Object.entries(watchers)) {
    const original = WebGL2RenderingContext.prototype[name];
    WebGL2RenderingContext.prototype[name] = function (...args) {
        watch(...args);
        return original.apply(this, args);
    };
}
"""


def place_in(box, along=0, across=0, up=0):
    """From -1 to 1 along the box's own axes."""
    x, y, z = np.array([along, across, up]) * box[3:6] / 2
    cos, sin = np.cos(box[6]), np.sin(box[6])
    return np.add(box[:3], [x * cos - y * sin, x * sin + y * cos, z])


class LidarEditor(Editor):
    def __init__(self, page):
        super().__init__(page)
        page.add_init_script(WATCH_WEBGL)
        self.stage = page.get_by_role("application", name="Scan")
        self.cameras = page.get_by_role("group", name="Cameras").get_by_role("button")

    def pane(self, view):
        return self.stage.locator(f"[data-view={view}]")

    def in_view(self, place, view="scene"):
        """The pixel within the view. A camera's distortion is left out."""
        self._wait_for_paint()
        lens = self.pane(view).locator("[data-lens]").get_attribute("data-lens")
        eye_from_scan, pixels_from_eye, flat = json.loads(lens)
        x, y, z, _ = np.append(place, 1) @ np.reshape(eye_from_scan, (4, 4))
        flattened = [x, y, 1] if flat else [x / z, y / z, 1]
        return (flattened @ np.reshape(pixels_from_eye, (3, 3)))[:2]

    def on_screen(self, point):
        """A point is a place in the scene, or the name of a view and a place."""
        view, place = point if isinstance(point[0], str) else ("scene", point)
        x, y = self.in_view(place, view)
        corner = self.pane(view).bounding_box()
        return float(corner["x"] + x), float(corner["y"] + y)

    def field(self, name):
        return self.inspector.get_by_role("textbox", name=name)

    @property
    def box(self):
        """The selected box, as the inspector gives it."""
        fields = self.inspector.get_by_role("group", name="Box").get_by_role("textbox")
        *size, x, y, z, degrees = fields.evaluate_all("all => all.map(one => Number(one.value))")
        return [x, y, z, *size, np.radians(degrees)]

    def turn(self, box, yaw):
        """Drags the top view's knob until the box has this heading."""
        x, y = self.on_screen(("top", place_in(box, 1)))
        self.page.mouse.move(x + KNOB_DISTANCE, y)
        self.page.mouse.down()
        self.page.mouse.move(*self.on_screen(("top", place_in([*box[:6], yaw], 1.5))))
        self.page.mouse.up()

    @property
    def webgl(self):
        self._wait_for_paint()
        return self.page.evaluate("window.webgl")

    def pixels(self, view, layer):
        """The solid pixels of one of a view's canvases: rows of x, y, red, green and blue."""
        self._wait_for_paint()
        canvas = self.pane(view).locator("canvas").nth(LAYERS.index(layer))
        found = canvas.evaluate(
            """(canvas) => {
                const { width, height } = canvas;
                const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
                const found = [];
                for (let i = 0; i < width * height; i++) {
                    if (data[4 * i + 3] < 200) continue;
                    const colour = data.subarray(4 * i, 4 * i + 3);
                    found.push(i % width, Math.floor(i / width), ...colour);
                }
                return JSON.stringify(found);
            }"""
        )
        return np.array(json.loads(found), int).reshape(-1, 5)
