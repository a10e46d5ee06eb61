import re

import pytest
from playwright.sync_api import expect

from tests.browser.editor_driver import Editor, middle
from tests.browser.lidar_yard import FOUND, Yard, yard_points
from tests.support.api import as_proposed, detection, drawn, image_bytes, unanimous

COUNT = 8
SUBMIT = re.compile("^Submit")
WALKER = [400, 250, 460, 400]


def car_at(step):
    return [40 + 6 * step, 60, 200 + 6 * step, 180]


class Scene:
    """A car drives through eight frames, of which the first three are submitted."""

    def __init__(self, api, page):
        self.api, self.page, self.project = api, page, api.create_project()
        frames = [
            {
                "name": f"{step}.jpg",
                "scene": "street",
                "media": api.upload(image_bytes(color=(90, 90, 90 + 10 * step))),
                "detections": unanimous(detection("car", car_at(step))),
            }
            for step in range(COUNT)
        ]
        api.push(self.project, frames)
        self.ids = [frame["id"] for frame in api.frames(self.project)]
        for _ in range(3):
            api.submit(api.next(self.project))
        self.slider = page.get_by_role("slider", name="Frame")
        self.track = page.get_by_role("status", name="Track")
        self.dialog = page.get_by_role("dialog")

    def open(self, step):
        self.editor = Editor(self.page).open(self.project, self.ids[step])
        self.wait_at(step)
        return self.editor

    def wait_at(self, step):
        """Until this frame is open for editing, not merely being watched."""
        self.page.wait_for_url(f"**/frames/{self.ids[step]}")
        expect(self.slider).to_have_attribute("aria-valuenow", str(step + 1))
        expect(self.page.get_by_role("button", name=SUBMIT)).to_be_enabled()
        self.editor.wait_for_frame(self.ids[step])

    def point_at(self, step):
        box = self.slider.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] * (step + 0.5) / COUNT, box["y"] + 25)

    def go_to(self, step):
        self.point_at(step)
        self.page.mouse.down()
        self.page.mouse.up()
        self.wait_at(step)

    def confirm(self, verb):
        expect(self.dialog.get_by_role("button", name=verb)).to_be_enabled()
        self.editor.press("Enter")
        expect(self.dialog).to_be_hidden()

    def stored(self, field):
        frames = self.api.get(f"/frames/{self.ids[0]}/scene/frames")
        return [[box[field] for box in frame["boxes"]] for frame in frames]

    def statuses(self):
        return self.api.get(f"/frames/{self.ids[0]}/scene")["statuses"]


@pytest.fixture
def scene(api, page):
    return Scene(api, page)


def test_a_correction_is_carried_to_a_frame_that_was_fetched_ahead(scene, page):
    with page.expect_request(f"**/{scene.api.frames(scene.project)[4]['media']}/image"):
        editor = scene.open(3)
    expect(editor.rows).to_contain_text(["car1carried"])
    editor.click(middle(car_at(3)))
    editor.choose_class("truck")
    editor.press("q")
    editor.submit()
    scene.wait_at(4)
    expect(editor.rows).to_contain_text(["truck1carriedoccluded"])
    expect(page.get_by_role("region", name="Timeline")).to_contain_text("4 of 8 submitted")
    editor.press("d")
    scene.wait_at(3)
    expect(editor.selected_rows).to_contain_text("truck1")
    expect(editor.rows).not_to_contain_text(["carried"])


def test_watching_opens_only_the_frame_that_it_ends_on(scene, page):
    editor, opened = scene.open(0), []
    page.on("request", lambda sent: sent.url.endswith("/open") and opened.append(sent.url))
    editor.click(middle(car_at(0)))
    scene.point_at(1)
    page.mouse.down()
    scene.point_at(2)
    editor.wait_for_frame(scene.ids[2])
    assert "#ffffff" in editor.colours([0, 0, 640, 480], "active")
    expect(page.get_by_role("button", name=SUBMIT)).to_be_disabled()
    editor.press("Escape")
    page.mouse.up()
    scene.wait_at(0)
    editor.press("Shift+P")
    scene.wait_at(COUNT - 1)
    assert [url.split("/")[-2] for url in opened] == [str(scene.ids[-1])]
    assert scene.statuses() == ["done"] * 3 + ["todo"] * 5


def test_a_drawn_object_is_interpolated_between_keyframes(scene, page):
    editor = scene.open(3)
    editor.draw(WALKER)
    editor.choose_class("person")
    editor.press("k")
    expect(scene.track).to_have_text("person 2")
    scene.go_to(7)
    editor.press("k")
    editor.drag(middle(WALKER), (middle(WALKER)[0] + 120, middle(WALKER)[1]))
    for step in (4, 8):
        expect(page.get_by_role("img", name=f"Keyframe {step}")).to_be_visible()
    editor.press("Shift+K")
    expect(scene.dialog).to_contain_text("3 frames still to be checked")
    scene.confirm("Interpolate")
    scene.go_to(5)
    expect(editor.selected_rows).to_contain_text("person2interpolated")
    assert scene.statuses()[3:] == ["started", "todo", "todo", "todo", "started"]
    [walker] = [entry for entry in editor.submit() if entry["track"] == 2]
    assert walker["box"] == pytest.approx([460, 250, 520, 400], abs=2)
    scene.wait_at(3)


def test_edits_of_a_track_say_how_many_submitted_frames_they_change(scene):
    editor = scene.open(1)
    editor.click(middle(car_at(1)))
    editor.choose_class("truck")
    editor.press("Shift+C")
    expect(scene.dialog).to_contain_text("This changes 3 submitted frames")
    editor.press("Escape")
    assert scene.stored("class_id")[0] == [0]
    editor.press("Shift+C")
    scene.confirm("Relabel")
    assert scene.stored("class_id")[:3] == [[2]] * 3
    editor.press("Shift+M")
    expect(scene.dialog).to_contain_text("This changes 2 submitted frames")
    scene.confirm("Split")
    expect(scene.track).to_have_text("truck 2")
    editor.press("m")
    expect(scene.dialog.get_by_role("option")).to_have_text(["truck 11 frame"])
    scene.confirm("Merge")
    expect(scene.track).to_have_text("truck 1")
    assert scene.stored("track")[:3] == [[1]] * 3
    expect(editor.banner).to_have_count(0)


def test_an_edit_overtaken_by_a_submission_is_counted_again(scene, api):
    editor = scene.open(0)
    editor.click(middle(car_at(0)))
    editor.press(*["Alt+ArrowRight"] * 9, "Shift+B")
    expect(scene.dialog).to_contain_text("This changes 3 submitted frames")
    task = api.open(scene.ids[3])
    api.submit(task, [*as_proposed(task), drawn("person", WALKER)])
    editor.press("Enter")
    expect(scene.dialog.get_by_role("alert")).to_contain_text("have changed")
    expect(scene.dialog).to_contain_text("This changes 4 submitted frames")
    scene.confirm("Resize")
    widths = [boxes[0][2] - boxes[0][0] for boxes in scene.stored("box")[:4]]
    assert widths == pytest.approx([widths[0]] * 4)
    assert widths[0] > 165


def test_a_pasted_copy_never_shares_a_track_with_its_original(scene):
    editor = scene.open(2)
    editor.click(middle(car_at(2)))
    editor.press("Control+c", "Control+v")
    assert [entry["track"] for entry in editor.submit()] == [1, None]
    assert scene.stored("track")[2] == [1, 2]
    expect(scene.track).to_have_text("car 2")


def test_a_cuboid_is_followed_through_a_scene_and_given_one_size(api, page):
    yard = Yard(api, [yard_points(seed) for seed in range(3)], scene="yard")
    for _ in range(2):
        api.submit(api.next(yard.id))
    editor = yard.edit(page)
    editor.rows.filter(has_text="car").get_by_role("button").first.click()
    assert editor.box[:2] == pytest.approx(FOUND[:2], abs=0.1)
    editor.field("Length").fill("5")
    editor.press("Enter", "Shift+B")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("This changes 2 submitted frames")
    editor.press("Enter")
    expect(dialog).to_be_hidden()
    editor.press("Shift+P")
    page.wait_for_url(f"**/frames/{yard.frames[2]}")
    editor.wait_for_frame(yard.frames[2])
    expect(editor.selected_rows).to_contain_text("carried")
    assert editor.box[3] == pytest.approx(5, abs=0.01)
