import numpy as np
import pytest
from playwright.sync_api import expect

from fuselabel.geometry.cameras import Calibration, move_points, to_pixels
from tests.browser.editor_street import Street
from tests.browser.lidar_driver import LidarEditor, place_in
from tests.browser.lidar_folders import kitti_project
from tests.browser.lidar_yard import (
    BEHIND,
    FOUND,
    MISSED,
    OUTVOTED,
    ROAD,
    Yard,
    about,
    two_cameras,
    yard_points,
)
from tests.support.api import detection, unanimous
from tests.support.datasets import DATA, exported, needs_data
from tests.support.scans import INTRINSICS, LOOKING_AHEAD


@needs_data
def test_a_cuboid_corrected_on_a_real_kitti_frame_is_exported_as_its_true_label(api, page):
    def rows_of_frame_0(text):
        rows = [line.split() for line in text.splitlines()]
        return [row for row in rows if row[0] == "0" and row[2] != "DontCare"]

    # Track 2, a car parked 20 m ahead.
    true = [19.581, -2.898, -0.778, 3.158, 1.567, 1.413, -0.059]
    true_row = rows_of_frame_0((DATA / "lidar/kitti-tracking/label_02/0001.txt").read_text())[2]
    project, [frame] = kitti_project(api)
    proposed = min(api.open(frame)["objects"], key=lambda one: abs(one["box"][0] - true[0]))["box"]
    assert proposed != about(true, 0.1)

    editor = LidarEditor(page).open(project, frame)
    editor.click(proposed[:3])
    detectors = editor.inspector.get_by_role("group", name="Detectors").get_by_role("button")
    expect(detectors).to_have_count(5)
    editor.turn(proposed, true[6])
    for view, corner in (("top", (1, 1, 0)), ("top", (-1, -1, 0))):
        editor.drag((view, place_in(editor.box, *corner)), (view, place_in(true, *corner)))
    for up in (1, -1):
        editor.drag(("front", place_in(editor.box, up=up)), ("front", place_in(true, up=up)))
    editor.submit()

    [labels] = [
        text
        for name, text in exported(api, project, "kitti-tracking").items()
        if "label_02" in name
    ]
    row = min(rows_of_frame_0(labels.decode()), key=lambda row: abs(float(row[15]) - 19.3))
    assert row[2] == "Car"
    assert [float(value) for value in row[10:17]] == about(map(float, true_row[10:17]), 0.03)
    assert [float(value) for value in row[6:10]] == about(map(float, true_row[6:10]), 3)


def test_a_box_is_adjusted_by_handles_keys_and_numbers(api, page):
    yard = Yard(api)
    editor = yard.edit(page)
    expect(editor.pane("photo")).to_have_count(0)
    editor.click(FOUND[:3])
    lit = len(editor.pixels("side", "lit"))
    uploads = editor.webgl["uploads"]

    editor.drag(("side", place_in(FOUND, 1, 0, 1)), ("side", place_in(FOUND, 1.25, 0, 1.4)))
    assert editor.box[3:] == about([4.95, 1.8, 1.8, 0.4])
    editor.press("Control+z")
    editor.drag(FOUND[:3], np.add(FOUND[:3], [0, -4, 0]))
    assert editor.box[:3] == about([10, -7, FOUND[2]], 0.2)
    assert len(editor.pixels("side", "lit")) < lit / 10
    assert editor.webgl["uploads"] == uploads
    editor.press("x")
    expect(editor.banner).to_contain_text("no points above the ground")
    editor.press("Control+z")

    editor.hover(("side", FOUND[:3]))
    editor.press("w", "w", "q", "q", "g")
    assert editor.box == about([10, -3, FOUND[2] + 0.04, *FOUND[3:6], 0.4175 - np.pi], 0.01)
    editor.hover([0, 0, ROAD])
    editor.press("g", "d", "Shift+g", "Control+z", "Control+z", "Control+z", "Control+z")
    assert editor.box == about(FOUND, 0.01)
    expect(editor.rows).to_have_count(3)

    for typed, key in (("9", "Escape"), ("wide", "Enter"), ("2,6", "Enter")):
        assert editor.box[4] == 1.8
        editor.field("Width").fill(typed)
        editor.press(key)
        expect(editor.banner).to_have_count(int(typed == "wide"))
    assert yard.saved(editor, FOUND)["box"][4] == 2.6
    page.mouse.dblclick(*editor.on_screen(("front", FOUND[:3])))
    assert editor.box == about(FOUND, 0.12)

    editor.field("Height").fill("1.75")
    assert 1.75 in [one["box"][5] for one in editor.submit()]


def test_boxes_are_added_by_a_click_by_hand_and_from_the_candidates(api, page):
    yard = Yard(api)
    editor = yard.edit(page)
    editor.press("n")
    editor.click(place_in(MISSED, up=1))
    expect(editor.rows).to_have_count(3)
    fitted = yard.saved(editor, MISSED)
    assert (fitted["label"], fitted["box"][:6]) == ("car", about(MISSED[:6], 0.3))
    editor.press("Control+z", "Shift+y")

    page.route("**/fit", lambda route: route.abort())
    editor.press("n", "3")
    editor.click(place_in(MISSED, up=1))
    expect(editor.banner).to_contain_text("draw its box by hand")
    editor.drag(place_in(MISSED, -1, -1, -1), place_in(MISSED, 1, -1, -1))
    editor.click(place_in(MISSED, 0, 1, -1))
    by_hand = yard.saved(editor, MISSED)
    assert (by_hand["label"], by_hand["box"]) == ("truck", about(MISSED, 0.15))

    editor.press("i")
    editor.drag([-4, -4, ROAD], [-8, -4, ROAD])
    editor.click([-6, -7, ROAD])
    region = yard.saved(editor, [-6, -5.5, ROAD])
    assert (region["ignore"], region["box"][3:5]) == (True, about([4, 3], 0.15))

    editor.press("g")
    editor.click(OUTVOTED[:3])
    assert yard.saved(editor, OUTVOTED)["box"] == about(OUTVOTED)


def test_cameras_follow_the_selection_and_show_boxes_and_points_where_the_server_puts_them(
    api, page
):
    distortion = [-0.3, 0.1, 0.01, -0.02, 0.0]
    # None of these is so near a face that rounding could put it on the other side.
    on_car = [place_in(FOUND, *own) for own in np.random.default_rng(0).uniform(-0.9, 0.9, (99, 3))]
    points = np.vstack([yard_points()[np.hypot(*(yard_points() - FOUND[:3]).T[:2]) > 3], on_car])
    editor = Yard(api, [points], cameras=two_cameras(api, distortion=distortion)).edit(page)
    editor.press("Tab")
    expect(editor.pane("photo")).to_contain_text("back")
    editor.inspector.get_by_role("button", name="c car").click()
    assert editor.box[0] == pytest.approx(BEHIND[0] - 0.4)

    editor.press("Escape", "j", "f", "o")
    editor.click(("photo", FOUND[:3]))
    assert editor.box == about(FOUND, 0.01)
    # The view's pixels from the photo's, by way of two places whose undistorted pixels are known.
    centre = editor.in_view([1, 0, 0], "photo")
    scale = (editor.in_view([1, -1, 0], "photo") - centre)[0] / 500
    lens = Calibration(np.array(INTRINSICS), np.array(LOOKING_AHEAD), tuple(distortion))

    def bounds_of(places):
        pixels = to_pixels(lens, move_points(lens.camera_from_lidar, np.array(places)))
        return corners_of(centre + (pixels - (320, 240)) * scale)

    def corners_of(pixels):
        return [*pixels[:, :2].min(axis=0), *pixels[:, :2].max(axis=0)]

    outline = editor.pixels("photo", "active")
    corners = [place_in(FOUND, x, y, z) for x in (1, -1) for y in (1, -1) for z in (1, -1)]
    white = outline[(outline[:, 2:] > 200).all(axis=1)]
    assert corners_of(white) == about(bounds_of(corners), 2.5)
    assert corners_of(editor.pixels("photo", "lit")) == about(bounds_of(on_car), 2.5)


def test_points_are_drawn_on_demand_and_scans_are_prefetched_and_freed(api, page):
    holes = np.vstack([yard_points(), np.full((7, 3), np.nan)])
    yard = Yard(api, [holes, yard_points(1)])
    fetched = []
    page.on("requestfinished", lambda sent: sent.url.endswith("/points") and fetched.append(sent))
    with page.expect_event("requestfinished", lambda _: len(fetched) == 2):
        editor = LidarEditor(page).start(yard.id)
    expect(editor.pane("scene")).to_contain_text("7 dropped")

    page.wait_for_function("() => document.fonts.status === 'loaded'")
    before = editor.webgl
    editor.hover(FOUND[:3])
    page.wait_for_timeout(300)
    assert editor.webgl == before

    looks = [editor.pixels("scene", "points")]
    for key in ("y", "u", "]"):
        editor.press(key)
        looks.append(editor.pixels("scene", "points"))
    plain, by_intensity, without_ground, larger = looks
    assert len(by_intensity) == len(plain)
    assert by_intensity[:, 2:].tolist() != plain[:, 2:].tolist()
    assert len(without_ground) < len(larger) < len(plain)

    was = editor.in_view(FOUND[:3])
    editor.drag([0, 0, ROAD], [0, 3, ROAD])
    orbited = editor.in_view(FOUND[:3])
    assert list(orbited) != about(was, 5)
    editor.drag([0, 0, ROAD], [0, 3, ROAD], holding="Space")
    assert list(editor.in_view(FOUND[:3])) != about(orbited, 5)
    assert editor.webgl["uploads"] == before["uploads"]

    editor.submit()
    editor.wait_for_frame(yard.frames[1])
    assert len(fetched) == 2
    assert editor.webgl["uploads"] > before["uploads"]
    assert editor.webgl["buffers"] == before["buffers"]


def test_a_scan_in_utm_coordinates_is_framed_and_edited_to_the_centimetre(api, page):
    shift = np.array([500_000, 5_400_000, 300, 0, 0, 0, 0])
    car = (FOUND + shift).tolist()
    yard = Yard(api, [yard_points() + shift[:3]], unanimous(detection("car", car)))
    editor = yard.edit(page)
    assert np.ptp(editor.pixels("scene", "points")[:, :2], axis=0).min() > 300
    editor.click(car[:3])
    assert np.ptp(editor.pixels("top", "lit")[:, 0]) == pytest.approx(
        (editor.in_view(place_in(car, 1), "top") - editor.in_view(place_in(car, -1), "top"))[0],
        rel=0.08,
    )
    editor.hover(("side", car[:3]))
    editor.press("d")
    assert yard.saved(editor, car)["box"][:3] == about(place_in(car, 0.02 / 2.2), 0.001)


def test_without_webgl_the_editor_says_so_and_the_boxes_still_work(api, page):
    page.add_init_script("""
        const original = HTMLCanvasElement.prototype.getContext;
        HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
            return kind.startsWith("webgl") ? null : original.call(this, kind, ...rest);
        };
    """)
    editor = Yard(api).edit(page)
    expect(editor.banner).to_contain_text("this browser has no WebGL 2")
    editor.click(FOUND[:3])
    assert editor.box == about(FOUND, 0.01)


def test_an_image_project_loads_no_3d_code(api, page):
    scripts = []
    page.on("response", lambda sent: sent.url.endswith(".js") and scripts.append(sent))
    Street(api).edit(page)
    assert scripts
    assert not any("WebGLRenderer" in script.text() for script in scripts)


@pytest.mark.slow
def test_two_million_points_open_and_a_drag_draws_few_of_them(api, page):
    rng = np.random.default_rng(0)
    road = np.column_stack([*rng.uniform(-50, 50, (2, 2_000_000)), np.full(2_000_000, ROAD)])
    yard = Yard(api, [np.vstack([yard_points(), road])])
    editor = LidarEditor(page)
    page.goto(f"/projects/{yard.id}/label")
    editor.wait_for_frame(timeout=120_000)
    editor.click(FOUND[:3])
    page.wait_for_function("() => window.webgl.most > 2e6", timeout=120_000)

    page.mouse.move(*editor.on_screen(("top", FOUND[:3])))
    page.mouse.down()
    before = editor.webgl
    page.mouse.move(*editor.on_screen(("top", place_in(FOUND, 0.5))))
    assert 0 < editor.webgl["points"] - before["points"] < 100_000
    page.mouse.up()
    assert yard.saved(editor, FOUND)["box"][:3] == about(place_in(FOUND, 0.5))

    page.mouse.move(*editor.on_screen([0, 0, ROAD]))
    page.mouse.down()
    before = editor.webgl
    page.mouse.move(*editor.on_screen([0, 9, ROAD]))
    assert 250_000 < editor.webgl["points"] - before["points"] < 400_000
    assert editor.webgl["uploads"] == before["uploads"]


def test_a_submit_waits_for_the_cuboids_that_are_still_being_fitted(api, page):
    yard, held = Yard(api), []
    editor = yard.edit(page)
    page.route("**/fit", lambda route: held.append(route))
    editor.press("n")
    for place in (place_in(MISSED, up=1), [-6, -6, ROAD]):
        with page.expect_request("**/fit"):
            editor.click(place)
    with page.expect_request("**/annotation") as request:
        editor.press("Control+Enter")
        page.wait_for_timeout(100)
        for route in held:
            route.continue_()
    assert len(request.value.post_data_json["objects"]) == 4
