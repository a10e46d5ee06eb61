"""The reviewer's journey, what comes back to the annotator, and a frame's history."""

import re
import uuid

import pytest
from playwright.sync_api import expect

from tests.browser.editor_driver import Editor, middle
from tests.browser.editor_street import CAR, DISPUTED, NEW_BOX, PERSON, Street, near, shifted
from tests.browser.lidar_driver import LidarEditor
from tests.browser.lidar_yard import FOUND, Yard
from tests.support.api import as_proposed, drawn
from tests.support.services import wait_for

MARKUP = "<b>Not</b> a truck\n<img src=x onerror=alert(1)>"
ADDED, REMOVED, MOVED, RELABELLED = "#38d9a9", "#ff6b6b", "#5ee6ff", "#ffd43b"


@pytest.fixture
def join(api, new_context):
    """A page of a new member's own browser."""

    def page_of(project, role, name):
        context = new_context()
        token = api.invite(project, role, f"{name} {project}")
        assert context.request.post("/api/session", data={"token": token}).ok
        return context.new_page()

    return page_of


def review(page, project, editor=Editor):
    page.goto(f"/projects/{project}/reviewing")
    return editor(page).wait_for_frame()


def remarks(page):
    return page.get_by_role("region", name="Review")


def submit_with_a_slip(street, index=0):
    """The car, of which all the detectors are sure, becomes a truck."""
    task = street.stored(index)
    objects = [entry | {"confirmed": True} for entry in as_proposed(task)]
    near(objects, CAR)["label"] = "truck"
    street.api.submit(task, objects)


def verdicts(street, index=0):
    return street.api.get(f"/frames/{street.frames[index]}/review")["reviews"]


def test_a_rejected_frame_is_mended_by_its_annotator_and_then_accepted(api, join):
    street = Street(api, frames=2)
    annotator = Editor(join(street.id, "annotator", "Ann")).start(street.id)
    annotator.click(middle(CAR))
    annotator.press("3")
    annotator.submit()

    page = join(street.id, "reviewer", "Rob")
    page.goto(f"/projects/{street.id}/review")
    waiting = page.get_by_role("list", name="Waiting for review").get_by_role("listitem")
    expect(waiting).to_contain_text(["sure of another class"])
    page.get_by_role("link", name="Start reviewing").click()
    reviewer = Editor(page).wait_for_frame(street.frames[0])
    expect(remarks(page)).to_contain_text("Submitted by Ann")
    reviewer.press("Tab")
    expect(reviewer.selected_rows).to_contain_text("truckclass disputed")
    reviewer.press("Shift+N")
    page.keyboard.insert_text(MARKUP)
    reviewer.press("Escape")
    reviewer.draw(NEW_BOX)
    page.reload()
    reviewer.wait_for_frame(street.frames[0]).press("Shift+R")
    expect(page.get_by_role("list", name="Comments to send")).to_contain_text(MARKUP)
    expect(page.get_by_label("Comment on the whole frame")).to_be_focused()
    reviewer.press("Control+Enter")
    expect(page.get_by_text("Nothing is left to review")).to_be_visible()
    on_object, on_spot = verdicts(street)[0]["comments"]
    assert on_object["text"] == MARKUP
    assert on_spot["spot"] == pytest.approx(middle(NEW_BOX), abs=1)

    annotator.submit()
    assert annotator.frame_id == street.frames[0]
    expect(remarks(annotator.page)).to_contain_text("Missing here")
    assert REMOVED in annotator.colours(NEW_BOX, "resting")
    annotator.press("Tab")
    expect(annotator.inspector).to_contain_text(MARKUP)
    annotator.press("1")
    annotator.submit()

    reviewer.page.goto(f"/projects/{street.id}/reviewing/{street.frames[0]}")
    expect(remarks(page)).to_contain_text("Rejected earlier by Rob")
    reviewer.wait_for_frame().press("Tab", "a", "Control+Enter")
    reviewer.wait_for_frame(street.frames[1])
    frame = street.stored()["frame"]
    assert (frame["approved"], frame["revision"]) == (True, 2)
    assert near(street.submitted(), CAR)["label"] == "car"


def test_a_fix_outlasts_a_lost_answer_and_can_be_compared_and_taken_back(api, page):
    street = Street(api, frames=1)
    submit_with_a_slip(street)
    editor = review(page, street.id)
    editor.press("Tab", "1", "Shift+Z")
    editor.drag(middle(PERSON), middle(shifted(PERSON, 40, 0)))
    editor.click(middle(DISPUTED))
    editor.press("Delete")
    editor.draw(NEW_BOX)
    page.route("**/reviews/*", lambda route: (route.fetch(), route.abort()), times=1)
    editor.button("Fix and accept").click()
    expect(page.get_by_text("Nothing is left to review")).to_be_visible()
    assert [entry["verdict"] for entry in verdicts(street)] == ["fixed"]

    editor.open(street.id, street.frames[0]).press("Shift+L")
    history = page.get_by_role("complementary", name="History")
    differences = history.get_by_role("status", name="Differences")
    expect(differences).to_have_text("1 added 1 removed 1 moved 1 relabelled")
    for box, colour in [(NEW_BOX, ADDED), (DISPUTED, REMOVED), (PERSON, MOVED), (CAR, RELABELLED)]:
        assert colour in editor.colours(box, "resting")
    editor.drag(middle(CAR), middle(shifted(CAR, 0, 30)))
    history.get_by_role("button", name="1. Submitted").click()
    expect(differences).to_have_text("1 relabelled")
    editor.button("Restore revision 1").click()
    expect(history).to_have_count(0)
    expect(editor.saved_state).to_have_text("No changes")
    assert street.stored()["frame"]["revision"] == 3
    assert near(street.submitted(), CAR)["label"] == "truck"


def test_a_verdict_on_a_frame_that_has_changed_is_not_given_and_keeps_its_comments(api, page):
    street = Street(api, frames=1)
    submit_with_a_slip(street)
    editor = review(page, street.id)
    editor.press("Shift+R")
    page.get_by_label("Comment on the whole frame").fill("Look again")
    api.submit(street.stored(), [drawn("car", NEW_BOX)])
    editor.press("Control+Enter")
    expect(editor.banner).to_contain_text("Your verdict was not given")
    expect(editor.rows).to_have_count(1)
    assert verdicts(street) == []

    # With a comment unsent, the key that accepts asks first.
    editor.press("Control+Enter")
    page.get_by_role("dialog").get_by_role("button", name="Reject").click()
    expect(page.get_by_text("Nothing is left to review")).to_be_visible()
    [verdict] = verdicts(street)
    assert (verdict["revision"], verdict["comments"][0]["text"]) == (2, "Look again")


def test_a_fix_does_not_overrule_a_rejection_that_its_reviewer_has_not_seen(api, join):
    street = Street(api, frames=1)
    submit_with_a_slip(street)
    page = join(street.id, "reviewer", "Rob")
    editor = review(page, street.id)
    editor.press("Tab", "1")
    rejection = {"verdict": "rejected", "revision": 1, "comments": [{"text": "A bus is missing"}]}
    api.call("PUT", f"/frames/{street.frames[0]}/reviews/{uuid.uuid4()}", rejection)
    editor.button("Fix and accept").click()
    expect(editor.banner.filter(has_text="Your verdict was not given")).to_be_visible()
    expect(remarks(page)).to_contain_text("A bus is missing")
    assert [entry["verdict"] for entry in verdicts(street)] == ["rejected"]

    editor.button("Fix and accept").click()
    expect(page.get_by_text("Nothing is left to review")).to_be_visible()
    assert near(street.submitted(), CAR)["label"] == "car"


def test_a_comment_whose_box_is_gone_can_be_read_and_cleared(api, page):
    street = Street(api, frames=1)
    submit_with_a_slip(street)
    editor = review(page, street.id)
    editor.draw(NEW_BOX)
    editor.press("Shift+N")
    page.keyboard.insert_text("Is this a car?")
    editor.press("Escape", "Delete", "Control+Enter")
    orphan = page.get_by_label("Comment on a box that is gone")
    expect(orphan).to_have_value("Is this a car?")
    orphan.clear()
    editor.button("Accept instead").click()
    expect(page.get_by_text("Nothing is left to review")).to_be_visible()
    assert verdicts(street)[0]["comments"] == []


def test_review_it_opens_the_frame_once_the_editor_has_given_it_back(api, page):
    street = Street(api, frames=1)
    submit_with_a_slip(street)
    editor = Editor(page).open(street.id, street.frames[0])
    editor.draw(NEW_BOX)
    calls = []
    page.on("request", lambda request: calls.append(request.url.rpartition("/")[2]))
    page.get_by_role("link", name="Review it").click()
    expect(editor.button("Fix and accept")).to_be_enabled()
    assert calls.index("release") < calls.index("open")


def test_a_skipped_frame_waits_and_a_deleted_box_can_be_put_back(api, page):
    street = Street(api, frames=2)
    for index in (0, 1):
        task = street.stored(index)
        api.submit(task, [one for one in as_proposed(task) if not near([one], PERSON)])
    editor = review(page, street.id)
    skipped = editor.frame_id
    editor.press("Shift+S")
    editor.wait_for_frame(sum(street.frames) - skipped).press("Control+Enter")
    editor.button("Start from the top").click()
    editor.wait_for_frame(skipped)
    remarks(page).get_by_role("button", name="Add").click()
    editor.press("Control+Enter")
    expect(page.get_by_text("Nothing is left to review")).to_be_visible()
    assert near(api.open(skipped)["objects"], PERSON)["label"] == "person"


def test_a_scan_is_rejected_fixed_and_compared(api, page):
    yard = Yard(api)
    [frame] = yard.frames
    task = api.open(frame)
    objects = as_proposed(task)
    car = min(objects, key=lambda one: abs(one["box"][0] - FOUND[0]))
    car["label"] = "person"
    api.submit(task, objects)
    editor = review(page, yard.id, LidarEditor)
    editor.press("Tab")
    expect(editor.selected_rows).to_contain_text("personclass disputed")
    editor.press("1", "Shift+R")
    expect(page.get_by_label("Comment on the whole frame")).to_be_focused()
    editor.press("Control+Enter")
    expect(page.get_by_text("Nothing is left to review")).to_be_visible()

    editor.start(yard.id).press("Tab")
    expect(editor.inspector).to_contain_text("The class should be car.")
    editor.press("1")
    editor.submit()
    editor.open(yard.id, frame).press("Shift+L")
    expect(page.get_by_role("status", name="Differences")).to_have_text("1 relabelled")
    expect(page.get_by_role("list", name="Revisions")).to_contain_text("Rejected by")


def test_only_a_box_that_was_dwelt_on_counts_as_looked_at_and_time_outlasts_a_reload(api, page):
    street = Street(api, frames=2)
    editor = street.edit(page)
    editor.press("Control+a", "a")
    editor.submit()

    editor.press("Tab")
    page.wait_for_timeout(600)
    page.reload()
    editor.wait_for_frame(street.frames[1]).submit()
    doubts = [api.get(f"/frames/{frame}/review")["doubts"] for frame in street.frames]
    assert [[doubt["reason"] for doubt in found] for found in doubts] == [["unseen_flag"], []]
    [revision] = api.get(f"/frames/{street.frames[1]}/revisions")["items"]
    assert revision["active_seconds"] >= 0.6


def test_a_tab_does_not_save_as_whoever_signs_in_next(api, live, context, page):
    street = Street(api)
    editor = street.edit(page)
    other = api.invite(street.id, "annotator", f"Bob {uuid.uuid4()}")
    assert context.request.post("/api/session", data={"token": other}).ok
    editor.draw(NEW_BOX)
    expect(editor.banner).to_contain_text("You are signed out.")
    page.reload()
    editor.wait_for_frame()
    expect(editor.saved_state).to_have_text("No changes")
    expect(editor.rows).to_have_count(3)

    assert context.request.post("/api/session", data={"token": live.token}).ok
    page.reload()
    editor.wait_until_saved()
    assert near(street.draft(), NEW_BOX)


def test_guidelines_are_announced_once_and_again_when_they_change(api, page):
    street = Street(api)
    api.patch(f"/projects/{street.id}", {"guidelines": MARKUP})
    editor = street.edit(page)
    editor.button("Read the guidelines").click()
    expect(page.get_by_role("dialog")).to_contain_text(MARKUP)
    editor.press("Escape")
    street.edit(page)
    expect(editor.banner).to_have_count(0)
    api.patch(f"/projects/{street.id}", {"guidelines": "Include mirrors."})
    street.edit(page)
    expect(editor.banner).to_contain_text("The guidelines have changed.")


def test_a_blind_frame_says_why_it_is_empty(api, page):
    street = Street(api, frames=30)
    page.goto(f"/projects/{street.id}/settings/review")
    page.get_by_label("Share of frames").fill("50")
    with page.expect_response(lambda answer: answer.request.method == "PATCH"):
        page.get_by_role("button", name="Save the share").click()
    blind = next(frame for frame in street.frames if api.open(frame)["frame"]["blind"])
    editor = Editor(page).open(street.id, blind)
    expect(editor.banner).to_contain_text("This frame comes without proposals.")
    expect(editor.rows).to_have_count(0)


def test_one_frame_is_leased_ahead_and_given_back_when_a_correction_could_change_it(api, page):
    street = Street(api, frames=7)
    editor = street.edit(page)
    with page.expect_response("**/heartbeat"):
        editor.submit()
    assert api.next(street.id)["frame"]["id"] == street.frames[3]
    with page.expect_response("**/heartbeat"):
        editor.submit()
    assert editor.frame_id == street.frames[2]

    with page.expect_response(f"**/{street.frames[4]}/release"):
        editor.draw(NEW_BOX)
    with page.expect_response("**/heartbeat"):
        editor.submit()
    assert editor.frame_id == street.frames[4]
    page.goto("about:blank")

    def next_in_the_queue():
        frame = api.next(street.id)["frame"]["id"]
        api.post(f"/frames/{frame}/release")
        return frame

    wait_for(lambda: next_in_the_queue() == street.frames[5], "the frame's return", 10)


def test_a_lead_assigns_frames_and_an_annotator_gets_them_but_no_controls(api, page, join):
    street = Street(api, frames=5)
    theirs = join(street.id, "annotator", "Ann")
    page.goto(f"/projects/{street.id}")
    page.get_by_label("Tick 3.jpg").check()
    page.get_by_role("button", name="Assign 1 frame").click()
    page.get_by_label("To", exact=True).select_option(index=1)
    page.get_by_role("dialog").get_by_role("button", name="Assign").click()
    page.get_by_text("Who has what").click()
    row = page.get_by_role("table", name="Who has what").get_by_role("row").last
    expect(row.get_by_role("cell")).to_contain_text(["Ann", "1", "0", "0"])

    theirs.goto(f"/projects/{street.id}")
    theirs.get_by_label("Assigned to", exact=True).select_option(label="Assigned to me")
    cards = theirs.get_by_role("list", name="Frames").get_by_role("listitem")
    expect(cards).to_have_text([re.compile("3.jpg")])
    expect(theirs.get_by_role("button", name="Assign")).to_have_count(0)
    expect(theirs.get_by_role("checkbox")).to_have_count(0)
    assert Editor(theirs).start(street.id).frame_id == street.frames[3]
