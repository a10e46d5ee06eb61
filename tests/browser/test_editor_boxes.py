"""Drawing and changing boxes, and looking at them."""

import io

import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from tests.browser.editor_driver import Editor, middle
from tests.browser.editor_street import CAR, EMPTY_SPOT, NEW_BOX, PERSON, Street, near, shifted
from tests.support.api import CLASSES, detection, image_bytes, unanimous


def test_a_box_is_drawn_by_a_drag_or_by_two_clicks(api, page):
    street = Street(api)
    editor = street.edit(page)
    editor.press("n", "3")
    editor.drag(NEW_BOX[2:], NEW_BOX[:2])
    editor.press("n")
    editor.click((560, 20))
    editor.click((650, 100))
    editor.press("2", "n")
    editor.click((10, 10))
    editor.press("Escape")
    editor.click((30, 30))
    editor.submit()

    objects = street.submitted()
    assert len(objects) == 5
    assert near(objects, NEW_BOX)["label"] == "truck"
    assert near(objects, [560, 20, 640, 100])["label"] == "person"


def test_a_box_is_moved_and_resized_and_the_others_stay_exactly_as_proposed(api, page):
    street = Street(api)
    editor = street.edit(page)
    car = near(street.stored()["objects"], CAR)
    editor.click(middle(CAR))
    editor.drag((510, 240), (530, 250))
    editor.drag((560, 340), (600, 400))
    editor.drag((500, 280), (470, 200))
    editor.submit()

    objects = street.submitted()
    assert near(objects, [470, 160, 600, 400])["origin"] == "moved"
    assert near(objects, car["box"], within=0)["origin"] == "accepted"


def test_escape_abandons_a_drag(api, page):
    editor = Street(api).edit(page)
    editor.hover(middle(PERSON))
    page.mouse.down()
    editor.hover(EMPTY_SPOT)
    editor.press("Escape")
    page.mouse.up()
    assert near(editor.submit(), PERSON)


def test_a_key_pressed_before_the_button_is_let_go_ends_the_drag_on_its_own_box(api, page):
    street = Street(api)
    editor = street.edit(page)
    editor.hover((510, 240))
    page.mouse.down()
    editor.hover((530, 240))
    editor.press("Tab")
    page.mouse.up()
    editor.submit()
    moved = [entry for entry in street.submitted() if entry["origin"] != "accepted"]
    assert moved == [near(moved, shifted(PERSON, 20, 0))]


def test_arrows_nudge_and_resize(api, page):
    editor = Street(api).edit(page)
    editor.click(middle(PERSON))
    editor.press("ArrowRight", "ArrowRight", "Shift+ArrowUp", "Alt+ArrowLeft", "Alt+ArrowDown")
    assert near(editor.submit(), [482, 140, 541, 321], within=0.01)


def test_undo_and_redo_take_one_gesture_at_a_time(api, page):
    editor = Street(api).edit(page)
    editor.drag((510, 240), (560, 240))
    editor.press("Delete")
    editor.draw(NEW_BOX)
    editor.press("Control+z", "Control+z", "Control+z")
    expect(editor.button("Undo")).to_be_disabled()
    editor.press("Control+Shift+z", "Control+y")
    expect(editor.rows).to_have_count(2)
    editor.button("Undo deletion").click()

    objects = editor.submit()
    assert len(objects) == 3
    assert near(objects, shifted(PERSON, 50, 0))


def test_starting_over_restores_the_proposal(api, page):
    editor = Street(api).edit(page)
    editor.press("Control+a", "Backspace")
    expect(editor.rows).to_have_count(0)
    editor.button("Start this frame over").click()
    expect(editor.rows).to_have_count(3)


def test_several_boxes_are_selected_moved_and_relabelled_together(api, page):
    editor = Street(api).edit(page)
    editor.drag((20, 280), (220, 440), holding="Shift")
    editor.click(middle(PERSON), holding="Shift")
    expect(editor.inspector).to_contain_text("2 selected")
    editor.drag((510, 240), (520, 260))
    editor.press("3")

    objects = editor.submit()
    assert [near(objects, shifted(box, 10, 20))["class_id"] for box in (CAR, PERSON)] == [2, 2]


def test_a_copy_lands_beside_its_original_or_in_place_on_another_frame(api, page):
    street = Street(api)
    editor = street.edit(page)
    editor.draw(NEW_BOX)
    editor.press("Control+c", "Control+v")
    assert near(editor.submit(), shifted(NEW_BOX, 16, 11))
    editor.press("Control+v")
    editor.submit()
    assert near(street.submitted(1), NEW_BOX)["id"] != near(street.submitted(0), NEW_BOX)["id"]


def test_a_copy_from_a_larger_photo_lands_on_the_smaller_one(api, page):
    street = Street(api, frames=1)
    api.add_frames(street.id, [unanimous()], media=api.upload(image_bytes((200, 200))))
    editor = street.edit(page)
    editor.click(middle(PERSON))
    editor.press("Control+c")
    editor.submit()
    editor.press("Control+v")
    assert near(editor.submit(), [140, 20, 200, 200])


def test_ignore_regions_are_drawn_or_made_from_a_box(api, page):
    street = Street(api)
    editor = street.edit(page)
    editor.draw(NEW_BOX, tool="i")
    editor.click(middle(PERSON))
    editor.press("Shift+I")
    expect(editor.rows.filter(has_text="Ignore region")).to_have_count(2)
    editor.submit()
    objects = street.submitted()
    assert [near(objects, box)["ignore"] for box in (NEW_BOX, PERSON, CAR)] == [True, True, False]


def test_attributes_follow_the_class_and_typing_in_them_triggers_no_keys(api, page):
    street = Street(api)
    attributes = [
        {"name": "occluded"},
        {"name": "parked"},
        {"name": "colour", "kind": "choice", "options": ["red", "blue"]},
        {"name": "plate", "kind": "text"},
    ]
    api.patch(f"/projects/{street.id}/classes/0", {"attributes": attributes})
    editor = street.edit(page)
    editor.click(middle(CAR))
    editor.inspector.get_by_label("colour").select_option("blue")
    editor.inspector.get_by_label("plate").click()
    page.keyboard.type("<b>fn 23x")
    editor.press("Backspace")
    editor.click(middle(PERSON))
    expect(editor.inspector.get_by_label("plate")).to_have_count(0)
    editor.press("q")
    editor.click(middle(CAR))
    editor.press("p", "Space", "Escape")
    editor.inspector.get_by_text("parked").click()
    editor.press("ArrowDown")
    editor.submit()

    objects = street.submitted()
    expected = {"occluded": True, "parked": True, "colour": "blue", "plate": "<b>fn 23"}
    assert near(objects, shifted(CAR, 0, 1), within=0.1)["attributes"] == expected
    assert near(objects, PERSON)["attributes"] == {"occluded": True}


def test_one_of_many_classes_is_found_by_typing(api, page):
    markup = "<img src=x onerror=alert(1)>"
    street = Street(api, classes=[*CLASSES, *(f"kind {n}" for n in range(90)), markup])
    editor = street.edit(page)
    editor.click(middle(CAR))
    editor.press("c")
    page.keyboard.type("kind 8")
    editor.press("ArrowDown", "Enter")
    editor.click(middle(PERSON))
    editor.choose_class("<img")
    expect(editor.selected_rows).to_contain_text(markup)
    editor.submit()
    objects = street.submitted()
    assert [near(objects, box)["label"] for box in (CAR, PERSON)] == ["kind 80", markup]


def test_a_hidden_box_is_not_drawn_or_grabbed_but_is_submitted(api, page):
    editor = Street(api).edit(page)
    editor.rows.filter(has_text="person").last.get_by_role("button", name="Hide").click()
    assert not editor.colours(PERSON, "resting")
    editor.click(middle(PERSON))
    expect(editor.inspector).to_be_hidden()
    editor.press("Shift+H")
    assert editor.colours(PERSON, "resting")
    editor.click(middle(CAR))
    editor.press("h", "Escape")
    assert not editor.colours(CAR, "resting")
    assert len(editor.submit()) == 3


def test_a_locked_box_cannot_be_changed_and_ctrl_d_changes_none(api, page):
    editor = Street(api).edit(page)
    editor.click(middle(PERSON))
    editor.press("l", "Shift+ArrowLeft", "1", "Delete")
    editor.drag(middle(PERSON), EMPTY_SPOT)
    expect(editor.saved_state).to_have_text("No changes")
    editor.press("l", "Control+d", "Meta+d")
    expect(editor.saved_state).to_have_text("No changes")
    editor.press("Delete")
    expect(editor.rows).to_have_count(2)


def test_the_wheel_zooms_at_the_pointer_dragging_pans_and_a_double_click_fits(api, page):
    editor = Street(api).edit(page)
    fitted, anchor = editor.view, editor.on_screen(EMPTY_SPOT)
    editor.hover(EMPTY_SPOT)
    page.mouse.wheel(0, -120)
    expect(page.get_by_title("Zoom", exact=True)).not_to_have_text(f"{fitted['scale']:.0%}")
    assert editor.view["scale"] > fitted["scale"]
    assert editor.on_screen(EMPTY_SPOT) == pytest.approx(anchor, abs=1)

    before = editor.view
    editor.drag(EMPTY_SPOT, (340, 420))
    editor.drag((510, 240), (520, 240), holding="Space")
    assert editor.view["x"] == pytest.approx(before["x"] + 20 * before["scale"], abs=1)
    editor.draw(NEW_BOX)

    page.mouse.dblclick(*editor.on_screen((450, 420)))
    assert editor.view == fitted
    objects = editor.submit()
    assert near(objects, NEW_BOX)
    assert near(objects, PERSON)


def test_a_sideways_photo_is_shown_upright_with_boxes_in_its_upright_pixels(api, page):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    stored = Image.new("RGB", (400, 200), "black")
    stored.paste("white", (0, 0, 200, 200))
    file = io.BytesIO()
    stored.save(file, "JPEG", exif=exif)
    project = api.create_project()
    api.add_frames(project, [unanimous()], media=api.upload(file.getvalue()))
    editor = Editor(page).start(project)
    assert editor.colours([20, 20, 180, 180], "photo") == {"#ffffff"}
    assert editor.colours([20, 220, 180, 380], "photo") == {"#000000"}
    editor.draw([100, 300, 260, 405])
    assert near(editor.submit(), [100, 300, 200, 400])


def test_a_thousand_boxes_are_listed_and_a_drag_leaves_them_unpainted(api, page):
    corners = [(40 * column, 40 * row) for row in range(25) for column in range(40)]
    cars = [detection("car", [x, y, x + 32, y + 32]) for x, y in corners]
    project = api.create_project()
    api.add_frames(project, [unanimous(*cars)], media=api.upload(image_bytes((1600, 1000))))
    editor = Editor(page).start(project)
    expect(page.get_by_role("heading", name="1,000 objects")).to_be_visible()
    assert editor.rows.count() < 50

    editor.click((16, 16))
    end = editor.on_screen((300, 300))
    page.mouse.down()
    editor.stage.locator("canvas").nth(1).evaluate(
        "canvas => { canvas.getContext('2d').clearRect = () => (window.repainted = true) }"
    )
    page.mouse.move(*end, steps=10)
    assert not page.evaluate("window.repainted")
    page.mouse.up()

    editor.press("Escape", "Shift+Tab")
    expect(editor.selected_rows).to_be_in_viewport()
    assert near(editor.submit(), [284, 284, 316, 316], within=2)


def test_the_help_lists_the_keys_and_takes_none_of_them(api, page):
    editor = Street(api).edit(page)
    editor.click(middle(CAR))
    editor.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Submit and go onCtrlEnter")
    editor.press("Delete", "Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(editor.selected_rows).to_have_count(1)
