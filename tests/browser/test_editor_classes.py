"""The class of a new box, and the classes on the digit keys."""

import re

from playwright.sync_api import expect

from tests.browser.editor_driver import Editor, middle
from tests.browser.editor_street import CAR, NEW_BOX, OUTVOTED, PERSON, Street, near
from tests.support.api import detection, unanimous

CAR_ID, PERSON_ID, TRUCK_ID = range(3)
ASKING = "asking the models"


def answer(*class_ids, pending=False):
    classes = [{"class_id": class_id, "probability": 0.4} for class_id in class_ids]
    return {"classes": classes, "pending": pending, "error": None}


class SlowClassifiers:
    """Keeps every question pending until the test sets `reply`."""

    def __init__(self, page):
        self.reply = answer(pending=True)
        # The editor gives up after some seconds, which a loaded machine must not reach.
        page.clock.set_fixed_time(0)
        page.route("**/suggestions", lambda route: route.fulfill(json=self.reply))


def test_a_drawn_box_takes_the_suggested_class_within_its_one_undo_step(api, page):
    street = Street(api)
    editor = street.edit(page)
    editor.draw(OUTVOTED)
    expect(editor.selected_rows).to_have_text("personsuggested")
    editor.press("Control+z")
    expect(editor.rows).to_have_count(3)
    expect(editor.button("Undo")).to_be_disabled()
    editor.press("Control+y")
    editor.wait_until_saved()
    assert near(street.draft(), OUTVOTED)["label"] == "person"


def test_a_class_chosen_for_drawing_stays_until_suggestions_are_asked_for_again(api, page):
    editor = Street(api).edit(page)
    editor.press("3")
    editor.draw(OUTVOTED)
    expect(editor.alternatives).to_have_text([re.compile("person")])
    expect(editor.selected_rows).to_have_text("truck")
    editor.press("w")
    expect(editor.selected_rows).to_have_text("person")

    editor.press("Delete", "3", "s")
    editor.draw(OUTVOTED)
    expect(editor.selected_rows).to_have_text("personsuggested")


def test_a_late_suggestion_names_only_a_box_whose_class_is_still_open(api, page):
    classifiers = SlowClassifiers(page)
    editor = Street(api).edit(page)
    editor.draw(OUTVOTED)
    editor.draw(NEW_BOX)
    expect(editor.inspector).to_contain_text(ASKING)
    editor.press("1")
    classifiers.reply = answer(TRUCK_ID, PERSON_ID)
    expect(editor.alternatives).to_have_text([re.compile("truck"), re.compile("person")])
    expect(editor.rows.filter(has_text="suggested")).to_have_count(1)
    objects = editor.submit()
    assert [near(objects, box)["class_id"] for box in (OUTVOTED, NEW_BOX)] == [TRUCK_ID, CAR_ID]


def test_a_suggestion_that_comes_during_a_submit_or_fails_changes_nothing(api, page):
    classifiers, street, submits = SlowClassifiers(page), Street(api), []
    page.route("**/annotation", lambda route: submits.append(route))
    editor = street.edit(page)
    editor.draw(NEW_BOX)
    with page.expect_request("**/annotation"):
        editor.press("Control+Enter")
    classifiers.reply = answer(TRUCK_ID)
    expect(editor.alternatives).to_have_text([re.compile("truck")])
    expect(editor.selected_rows).to_have_text("car")
    submits[0].continue_()
    editor.wait_for_frame(street.frames[1])
    assert near(street.submitted(), NEW_BOX)["label"] == "car"

    page.route("**/suggestions", lambda route: route.fulfill(status=500))
    editor.draw(OUTVOTED)
    editor.wait_until_saved()
    expect(editor.inspector).not_to_contain_text(ASKING)
    expect(editor.banner).to_have_count(0)
    assert near(street.draft(1), OUTVOTED)["label"] == "car"


def test_of_many_classes_those_in_use_get_the_digits_between_frames_and_keep_them(api, page):
    project = api.create_project([f"kind {number}" for number in range(80)])
    found = [unanimous(detection(f"kind {number}", CAR)) for number in (60, 2, 2)]
    api.add_frames(project, found)
    editor = Editor(page).start(project)
    keys = page.get_by_role("group", name="Classes").get_by_role("button")
    expect(keys.nth(9)).to_have_text("0kind 60")
    at_first = keys.all_text_contents()

    editor.draw(PERSON)
    editor.choose_class("kind 70")
    assert keys.all_text_contents() == at_first
    editor.submit()
    expect(keys).to_have_text([*at_first[:8], "9kind 70", *at_first[9:]])

    expect(page).to_have_url(re.compile(f"/frames/{editor.frame_id}$"))
    page.reload()
    editor.wait_for_frame().click(middle(CAR))
    editor.press("9")
    assert editor.submit()[0]["class_id"] == 70
