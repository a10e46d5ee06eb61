"""No edit is lost, whatever happens to the tab, the connection, the login or the project."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.editor_driver import Editor, middle
from tests.browser.editor_street import CAR, NEW_BOX, PERSON, Street, near
from tests.support.api import drawn

THEIR_BOX = [10, 10, 50, 30]


def lose_the_answer(route):
    route.fetch()
    route.abort()


def test_a_draft_is_on_the_server_and_comes_back_with_its_evidence(api, context):
    street = Street(api)
    editor = street.edit(context.new_page())
    editor.draw(NEW_BOX)
    editor.wait_until_saved()
    assert near(street.draft(), NEW_BOX)
    assert editor.page.evaluate("Object.keys(localStorage).filter(k => k.includes('draft'))") == []
    editor.page.close()

    editor = Editor(context.new_page()).start(street.id)
    expect(editor.button("1 to check")).to_be_visible()
    assert near(editor.submit(), NEW_BOX)


@pytest.mark.parametrize("fault", [lambda route: route.abort(), lose_the_answer])
def test_edits_that_the_server_never_acknowledged_survive_a_closed_tab(api, context, fault):
    street = Street(api)
    editor = Editor(context.new_page()).open(street.id, street.frames[2])
    editor.page.route("**/draft", fault)
    editor.draw(NEW_BOX)
    expect(editor.saved_state).to_have_text("Saved in this browser only")
    editor.page.route("**/draft", lambda route: route.abort())
    editor.press("3")
    editor.page.close()

    Editor(context.new_page()).start(street.id).wait_until_saved()
    assert near(street.draft(2), NEW_BOX)["label"] == "truck"


def test_editing_goes_on_without_a_connection_and_is_saved_when_it_returns(api, context, page):
    street = Street(api)
    editor = street.edit(page)
    context.set_offline(True)
    editor.draw(NEW_BOX)
    editor.press("f")
    expect(editor.banner).to_contain_text("The server cannot be reached.")
    expect(page.get_by_label("Waiting for the server")).to_have_count(0)
    editor.press("2")
    context.set_offline(False)
    editor.wait_until_saved()
    expect(editor.banner).to_have_count(0)
    assert near(street.draft(), NEW_BOX)["label"] == "person"


def test_a_submit_without_a_connection_goes_through_when_it_returns(api, context, page):
    street = Street(api)
    editor = street.edit(page)
    context.set_offline(True)
    editor.press("Control+Enter")
    editor.button("Keep editing").click()
    editor.draw(NEW_BOX)
    editor.press("Control+Enter")
    expect(editor.banner).to_contain_text("will be submitted")
    expect(editor.saved_state).to_have_text("Saved in this browser only")
    context.set_offline(False)
    editor.wait_for_frame(street.frames[1])
    assert near(street.submitted(), NEW_BOX)


def test_a_submit_whose_answer_is_lost_makes_one_revision(api, page):
    street = Street(api)
    editor = street.edit(page)
    page.route("**/annotation", lose_the_answer, times=1)
    editor.draw(NEW_BOX)
    editor.submit()
    assert editor.frame_id == street.frames[1]
    assert street.stored()["frame"]["revision"] == 1


def test_an_expired_login_keeps_the_work_and_leads_back_to_it(api, live, context, page):
    street = Street(api)
    editor = street.edit(page)
    context.clear_cookies()
    editor.draw(NEW_BOX)
    editor.press("Control+Enter")
    expect(editor.banner).to_contain_text("You are signed out.")
    editor.banner.get_by_role("link", name="Sign in").click()
    expect(page).to_have_url(re.compile("/signin"))
    page.get_by_label("Sign-in link or token").fill(live.token)
    page.keyboard.press("Enter")
    editor.wait_for_frame(street.frames[0]).wait_until_saved()
    assert near(street.draft(), NEW_BOX)


def test_leaving_the_editor_saves_the_last_edit_and_frees_the_frame(api, page):
    street = Street(api, frames=1)
    editor = street.edit(page)
    assert api.next(street.id) is None
    editor.draw(NEW_BOX)
    with page.expect_response("**/release"):
        page.get_by_role("link", name="All projects").click()
    assert near(api.next(street.id)["draft"]["objects"], NEW_BOX)


def test_the_lease_is_renewed_every_minute(api, page):
    page.clock.install()
    street = Street(api, frames=1)
    street.edit(page)
    api.post(f"/frames/{street.frames[0]}/release")
    with page.expect_response("**/heartbeat"):
        page.clock.fast_forward("01:01")
    assert api.next(street.id) is None


def test_two_tabs_that_go_on_get_different_frames(api, context):
    street = Street(api, frames=4)
    tabs = [Editor(context.new_page()).open(street.id, frame) for frame in street.frames[:2]]
    for tab in tabs:
        tab.submit()
    assert [tab.frame_id for tab in tabs] == street.frames[2:]


def test_of_two_tabs_the_loser_keeps_its_version_until_it_chooses(api, context):
    street = Street(api)
    first, second = street.edit(context.new_page()), street.edit(context.new_page())
    first.draw(THEIR_BOX)
    first.wait_until_saved()
    second.draw(NEW_BOX)
    expect(second.banner).to_contain_text("also edited in another tab")
    assert near(street.draft(), THEIR_BOX)

    second.page.reload()
    second.wait_for_frame()
    assert not second.colours(THEIR_BOX, "resting")
    second.page.get_by_text("Show theirs").click()
    assert second.colours(THEIR_BOX, "resting")
    second.button("Keep mine").click()
    second.wait_until_saved()
    assert near(street.draft(), NEW_BOX)
    assert not near(street.draft(), THEIR_BOX)


def test_a_submit_from_a_stale_tab_does_not_erase_the_other_tabs_draft(api, context):
    street = Street(api)
    first, second = street.edit(context.new_page()), street.edit(context.new_page())
    first.draw(THEIR_BOX)
    first.wait_until_saved()
    first.page.close()
    second.press("Control+Enter")
    second.button("Take theirs").click()
    second.wait_until_saved()
    assert near(second.submit(), THEIR_BOX)


def test_the_loser_of_two_submits_can_still_submit_their_version(api, page):
    street = Street(api)
    editor = street.edit(page)
    editor.draw(NEW_BOX)
    editor.wait_until_saved()
    api.submit(street.stored(), [drawn("car", THEIR_BOX)])
    editor.press("Control+Enter")
    expect(editor.banner).to_contain_text("submitted while you were editing")
    editor.button("Submit mine").click()
    editor.wait_for_frame(street.frames[1])
    assert street.stored()["frame"]["revision"] == 2
    assert near(street.submitted(), NEW_BOX)


def test_saving_goes_on_after_a_refused_submit_whose_rival_could_not_be_fetched(api, page):
    street = Street(api)
    editor = street.edit(page)
    api.submit(street.stored(), [drawn("car", THEIR_BOX)])
    page.route("**/open", lambda route: route.fulfill(status=403), times=1)
    editor.press("Control+Enter")
    editor.button("Keep mine").click()
    editor.wait_until_saved()
    assert near(street.draft(), CAR)


def test_taking_their_version_can_be_undone(api, page):
    street = Street(api)
    editor = street.edit(page)
    api.submit(street.stored(), [drawn("car", THEIR_BOX)])
    editor.draw(NEW_BOX)
    editor.button("Take theirs").click()
    expect(editor.rows).to_have_count(1)
    expect(editor.saved_state).to_have_text("No changes")
    editor.press("Control+z")
    editor.wait_until_saved()
    assert near(street.draft(), NEW_BOX)


def test_giving_up_an_outdated_draft_spares_one_that_another_tab_wrote_since(api, context):
    street = Street(api)
    first = street.edit(context.new_page())
    first.draw(NEW_BOX)
    first.wait_until_saved()
    outdated = street.stored()
    # As if someone else had submitted: one's own submit would delete the draft.
    first.page.route(
        "**/open",
        lambda route: route.fulfill(json=outdated | {"frame": outdated["frame"] | {"revision": 1}}),
        times=1,
    )
    first.page.reload()
    expect(first.banner).to_contain_text("submitted while you were editing")
    second = street.edit(context.new_page())
    second.draw(THEIR_BOX)
    expect(second.rows).to_have_count(5)
    second.wait_until_saved()
    first.button("Take theirs").click()
    expect(first.rows).to_have_count(5)
    assert near(street.draft(), THEIR_BOX)


def test_a_class_renamed_or_removed_while_drawing_with_it_still_saves(api, page):
    street = Street(api)
    editor = street.edit(page)
    api.patch(f"/projects/{street.id}/classes/0", {"name": "automobile"})
    api.patch(f"/projects/{street.id}/classes/2", {"archived": True})
    editor.draw(NEW_BOX)
    editor.click(middle(PERSON))
    editor.press("3")
    editor.wait_until_saved()
    editor.submit()
    objects = street.submitted()
    labels = [near(objects, box)["label"] for box in (NEW_BOX, CAR, PERSON)]
    assert labels == ["automobile", "automobile", "truck"]


def test_the_editor_says_when_someone_else_has_taken_the_frame(api, page):
    editor = Street(api).edit(page)
    page.route("**/heartbeat", lambda route: route.fulfill(status=409, json={"detail": "taken"}))
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(editor.banner).to_contain_text("Someone else has this frame open.")
