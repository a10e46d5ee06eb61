"""Checking a proposal, and going from frame to frame."""

import re

from playwright.sync_api import expect

from tests.browser.editor_driver import Editor, middle
from tests.browser.editor_street import (
    CAR,
    DETECTIONS,
    DISPUTED,
    DISPUTED_BY_C,
    NEW_BOX,
    OUTVOTED,
    PERSON,
    Street,
    near,
)
from tests.support.api import detection, image_bytes, unanimous

AMBER = "#ffb224"


def around(box):
    return [box[0] - 12, box[1] - 12, box[2] + 12, box[3] + 12]


def test_a_flagged_box_stands_out_comes_first_and_says_why(api, page):
    street = Street(api)
    editor = street.edit(page)
    assert AMBER in editor.colours(around(DISPUTED), "resting")
    assert AMBER not in editor.colours(around(CAR), "resting")
    expect(editor.button("1 to check")).to_be_visible()

    editor.press("Tab")
    expect(editor.selected_rows).to_contain_text("class?")
    expect(editor.inspector).to_contain_text("The class is uncertain.")
    editor.press("Tab")
    expect(editor.selected_rows).not_to_contain_text("?")
    editor.press("Shift+Tab", "a")
    expect(page.get_by_text("No flags")).to_be_visible()
    assert AMBER not in editor.colours(around(DISPUTED), "resting")
    editor.submit()
    assert near(street.submitted(), DISPUTED, within=7)["origin"] == "confirmed"


def test_with_learned_fusion_tab_goes_from_the_least_sure_box_to_the_surest(api, page):
    project = api.create_project()
    found = unanimous(detection("car", CAR, 0.99), detection("person", PERSON, 0.7))
    found["a"].append(detection("truck", DISPUTED, 0.9))
    [frame] = api.add_frames(project, [found])
    proposed = sorted(api.open(frame)["objects"], key=lambda entry: entry["confidence"])
    assert len(proposed) > 1
    editor = Editor(page).start(project)
    for entry in proposed:
        editor.press("Tab")
        expect(editor.selected_rows).to_have_attribute("data-id", entry["id"])


def test_each_detectors_box_label_and_score_is_shown_and_can_be_taken(api, page):
    editor = Street(api).edit(page)
    editor.press("Tab")
    detectors = editor.inspector.get_by_role("group", name="Detectors").get_by_role("button")
    expect(detectors).to_have_text(["atruck0.93", "bcar0.92", "cperson0.91"])
    detectors.last.hover()
    right_edge_of_c = [425, 140, 427, 170]
    assert "#c6f36b" in editor.colours(right_edge_of_c, "active")
    editor.press("v")
    expect(detectors.and_(page.locator("[aria-pressed=true]")).first).to_be_visible()
    detectors.last.click()
    assert near(editor.submit(), DISPUTED_BY_C, within=0)


def test_the_likeliest_other_class_is_one_key_away(api, page):
    street = Street(api)
    editor = street.edit(page)
    proposed = near(street.stored()["objects"], DISPUTED, within=7)
    editor.press("Tab", "w")
    editor.submit()
    corrected = near(street.submitted(), proposed["box"], within=0)
    assert corrected["class_id"] == proposed["alternatives"][0]["class_id"]
    assert corrected["origin"] == "relabelled"


def test_an_outvoted_candidate_is_shown_on_request_and_accepted_with_a_click(api, page):
    street = Street(api)
    editor = street.edit(page)
    candidate = near(street.stored()["candidates"], OUTVOTED)
    assert not editor.colours(OUTVOTED, "resting")
    editor.press("g")
    assert editor.colours(OUTVOTED, "resting")
    editor.click(middle(OUTVOTED))
    editor.submit()
    assert near(street.submitted(), OUTVOTED)["id"] == candidate["id"]


def test_the_list_selects_and_brings_a_tiny_box_close(api, page):
    project = api.create_project()
    api.add_frames(project, [unanimous(detection("car", [600, 440, 608, 446]))])
    editor = Editor(page).start(project)
    fitted = editor.view
    editor.rows.get_by_role("button", name="car").click()
    assert editor.view["scale"] > 2 * fitted["scale"]
    editor.press("Shift+Z")
    assert editor.view == fitted
    editor.press("Enter")
    assert editor.submit()[0]["confirmed"]


def test_submitting_brings_each_next_frame_with_its_own_photo_until_all_are_done(api, page):
    project = api.create_project()
    colours = ["#ff0000", "#0000ff"]
    for colour in colours:
        media = api.upload(image_bytes(color=colour, file_format="PNG"))
        frames = api.add_frames(project, [DETECTIONS], media=media)
    with page.expect_response(f"**/media/{media}/image"):
        editor = Editor(page).start(project)
    for done, (frame, colour) in enumerate(zip(frames, colours, strict=True)):
        expect(page).to_have_url(re.compile(f"/frames/{frame}$"))
        expect(page.get_by_text(f"{done} of 2 done")).to_be_visible()
        assert editor.colours(NEW_BOX, "photo") == {colour}
        editor.submit()
    expect(page.get_by_role("heading", name="All done")).to_be_visible()


def test_a_double_click_on_submit_submits_one_frame(api, page):
    street = Street(api)
    editor = street.edit(page)
    editor.button("Submit").click()
    editor.wait_for_frame(street.frames[1])
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    editor.draw(NEW_BOX)
    editor.wait_until_saved()
    assert street.statuses() == ["done", "started", "todo"]


def test_a_skipped_frame_keeps_its_draft_and_is_offered_last(api, page):
    street = Street(api, frames=2)
    editor = street.edit(page)
    editor.draw(NEW_BOX)
    editor.press("Shift+S")
    editor.wait_for_frame(street.frames[1]).submit()
    editor.button("Label the skipped frames").click()
    assert near(editor.wait_for_frame(street.frames[0]).submit(), NEW_BOX)


def test_going_back_corrects_a_submitted_frame_and_then_resumes_the_work(api, page):
    street = Street(api)
    editor = street.edit(page)
    editor.submit()
    editor.draw(NEW_BOX)
    editor.press("b")
    editor.wait_for_frame(street.frames[0])
    expect(page.get_by_text("Submitted", exact=True)).to_be_visible()
    editor.click(middle(CAR))
    editor.press("Delete")
    expect(page.get_by_text("Changes not submitted")).to_be_visible()
    editor.submit()

    assert editor.frame_id == street.frames[1]
    assert near(editor.submit(), NEW_BOX)
    assert street.stored()["frame"]["revision"] == 2
    assert not near(street.submitted(), CAR)


def test_paging_through_frames_checks_only_the_one_submitted(api, page):
    street = Street(api, frames=4)
    editor = street.edit(page)
    for key, index in [("f", 1), ("PageDown", 2), ("f", 3), ("d", 2), ("PageUp", 1)]:
        editor.press(key)
        editor.wait_for_frame(street.frames[index])
    editor.click(middle(CAR))
    editor.press("Delete")
    editor.submit()
    assert street.statuses() == ["todo", "done", "todo", "todo"]
    assert near(street.stored(2)["objects"], CAR)


def test_the_browsers_back_button_follows_the_frames(api, page):
    street = Street(api)
    editor = Editor(page).start(street.id)
    expect(page).to_have_url(re.compile(f"/frames/{street.frames[0]}$"))
    editor.submit()
    expect(page).to_have_url(re.compile(f"/frames/{street.frames[1]}$"))
    page.go_back()
    editor.wait_for_frame(street.frames[0])
    page.go_forward()
    editor.wait_for_frame(street.frames[1])


def test_an_empty_queue_opens_the_first_frame_that_arrives(api, page):
    project = api.create_project()
    page.goto(f"/projects/{project}/label")
    expect(page.get_by_role("heading", name="No frames yet")).to_be_visible()
    [frame] = api.add_frames(project, [unanimous()])
    assert Editor(page).wait_for_frame(frame).submit() == []


def test_a_frame_opened_before_its_detections_gets_them_when_they_arrive(api, page):
    def still_detecting(route):
        task = route.fetch().json()
        route.fulfill(json=task | {"frame": task["frame"] | {"status": "detecting"}})

    project, media = api.create_project(), api.upload()
    [frame] = api.add_frames(project, [{}], media=media)
    page.route("**/open", still_detecting)
    editor = Editor(page).open(project, frame)
    expect(editor.banner).to_contain_text("The detectors have not finished this frame.")
    api.push(project, [{"name": "0.jpg", "media": media, "detections": DETECTIONS}])
    page.unroute_all(behavior="wait")
    expect(editor.rows.first).to_be_visible()
    expect(editor.banner).to_have_count(0)


def test_what_cannot_be_opened_is_explained(api, page):
    page.goto(f"/projects/{api.create_project()}/frames/987654")
    expect(page.get_by_text("There is no frame 987654.")).to_be_visible()
    page.goto(f"/projects/{api.create_project()}/frames/{Street(api).frames[0]}")
    expect(page.get_by_text("belongs to another project")).to_be_visible()


def test_a_frame_whose_photo_cannot_be_shown_says_so_and_can_be_skipped(api, page):
    street = Street(api)
    page.route("**/media/*/image", lambda route: route.fulfill(body=b"not a photo"))
    editor = street.edit(page)
    expect(editor.banner).to_contain_text("The photo cannot be shown.")
    editor.button("Skip").click()
    editor.wait_for_frame(street.frames[1])
