"""An administrator, a lead and an annotator, each in a browser of their own."""

import re

import httpx
import pytest
from playwright.sync_api import expect

from tests.browser.editor_driver import Editor
from tests.browser.editor_street import NEW_BOX, Street, near
from tests.browser.pages_helpers import MARKUP, button, drop, region, saved, write_photos
from tests.support.api import PASSWORD

NEW_PASSWORD = "an entirely new password"


@pytest.fixture
def stranger(new_context):
    return lambda: new_context().new_page()


def sign_in(page, name, password=PASSWORD):
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Password", exact=True).fill(password)
    button(page, "Sign in").click()


def choose_password(page, label, password):
    page.get_by_label(label, exact=True).fill(password)
    page.get_by_label("The same again").fill(password)


def take_secret(page, label="Link"):
    secret = page.get_by_role("dialog").get_by_label(label, exact=True).input_value()
    button(page, "Copy").click()
    button(page, "Copied").wait_for()
    button(page, "Done").click()
    return secret


def invite(page, role, note=""):
    button(page, "Invite").click()
    page.get_by_label("Who it is for").fill(note)
    page.get_by_role("radio", name=role, exact=True).check()
    button(page, "Create link").click()
    return take_secret(page)


def tabs(page):
    return page.get_by_role("navigation", name="Project").get_by_role("link")


def test_an_administrator_brings_in_a_lead_and_looks_after_accounts(page, stranger, api, live):
    project = api.create_project(name="Harbour")
    page.goto(f"/projects/{project}/settings/team")
    link, name = invite(page, "Lead", note=MARKUP), f"{MARKUP} Lee"
    expect(region(page, "Open invitations")).to_contain_text(MARKUP)

    lee = stranger()
    lee.goto(link)
    expect(lee.get_by_role("heading", name="Join Harbour")).to_be_visible()
    expect(lee).to_have_url("/join")
    lee.reload()
    lee.get_by_label("Name").fill("Admin")
    choose_password(lee, "Choose a password", PASSWORD)
    button(lee, "Create account").click()
    expect(lee.get_by_role("alert")).to_contain_text("is taken")
    lee.get_by_label("Name").fill(name)
    button(lee, "Create account").click()
    expect(lee.get_by_role("heading", name="Harbour", exact=True)).to_be_visible()
    lee.goto(link)
    expect(lee.get_by_role("alert")).to_contain_text("was used")

    page.get_by_role("link", name="Users").click()
    row = page.get_by_role("row").filter(has_text=name)
    expect(row).to_contain_text("Harbour: lead")
    row.get_by_role("button").click()
    page.get_by_role("menuitem", name="Reset password").click()
    lee.goto(take_secret(page))
    choose_password(lee, "New password", NEW_PASSWORD)
    button(lee, "Set password").click()
    expect(lee.get_by_role("heading", name="Projects")).to_be_visible()

    row.get_by_role("button").click()
    page.get_by_role("menuitem", name="Disable").click()
    saved(page, "Disable")
    expect(row).to_contain_text("Disabled")
    lee.reload()
    sign_in(lee, name, NEW_PASSWORD)
    expect(lee.get_by_role("alert")).to_contain_text("wrong")

    lee.goto(live.run("recover", name, "--port", live.port).stdout.strip())
    choose_password(lee, "New password", PASSWORD)
    button(lee, "Set password").click()
    expect(lee.get_by_role("heading", name="Harbour")).to_be_visible()


def test_a_lead_adds_photos_writes_guidelines_and_runs_the_team(stranger, api, live, tmp_path):
    project = api.create_project(name="Orchard")
    api.invite(project, "lead", "Orchard lead")
    api.invite(api.create_project(name="Elsewhere"), "annotator", "Borrowed")
    lead = stranger()
    lead.goto("/")
    sign_in(lead, "orchard LEAD")
    expect(lead.get_by_role("heading", level=2)).to_have_text(["Orchard"])
    expect(lead.get_by_role("link", name=re.compile("Users|New project"))).to_have_count(0)
    lead.get_by_role("link", name="Orchard").filter(has_text="No frames").click()
    button(lead, "Add photos").wait_for()
    drop(lead, *write_photos(tmp_path, ["1.jpg", "2.jpg"]))
    expect(lead.get_by_text("2 photos added")).to_be_visible()

    lead.get_by_role("link", name="Settings").click()
    button(lead, "Rename").wait_for()
    expect(button(lead, "Delete project")).to_have_count(0)
    lead.get_by_role("link", name="Guidelines").click()
    lead.get_by_label("Text of the guidelines").fill(f"{MARKUP}\nApples only.")
    lead.reload()
    button(lead, "Save").click()
    expect(lead.get_by_text("Saved", exact=True)).to_be_visible()
    assert api.project(project)["guidelines"] == f"{MARKUP}\nApples only."

    lead.get_by_role("link", name="Team").click()
    borrowed = stranger()
    borrowed.goto(invite(lead, "Annotator"))
    button(borrowed, "I already have an account").click()
    borrowed.get_by_label("Name").fill("Borrowed")
    borrowed.get_by_label("Password", exact=True).fill(PASSWORD)
    button(borrowed, "Sign in and join").click()
    expect(tabs(borrowed)).to_have_text(["Frames"])
    lead.reload()
    expect(lead.get_by_label("Role of Orchard lead")).to_be_disabled()
    lead.get_by_label("Role of Borrowed").select_option("Reviewer")
    expect(lead.get_by_label("Role of Borrowed")).to_have_value("reviewer")
    borrowed.reload()
    expect(tabs(borrowed).filter(has_text=re.compile("Insights|Settings"))).to_have_text(
        ["Insights"]
    )
    button(lead, "Remove").click()
    saved(lead, "Remove")
    expect(borrowed.get_by_text(f"There is no project {project}.")).to_be_visible()

    lead.get_by_title("Your account").click()
    button(lead, "New token").click()
    lead.get_by_label("What it is for").fill(MARKUP)
    button(lead, "Create").click()
    script = {"Authorization": f"Bearer {take_secret(lead, 'Token')}"}
    assert httpx.get(f"{live.url}/api/projects/{project}/export", headers=script).is_success
    button(lead.get_by_role("row").filter(has_text=MARKUP), "Revoke").click()
    saved(lead, "Revoke")
    assert httpx.get(f"{live.url}/api/projects", headers=script).status_code == 401


def test_an_annotator_labels_through_a_lost_session_and_sees_only_their_part(stranger, api):
    street = Street(api, frames=2, name="Street")
    ada, refused = stranger(), []
    ada.on("response", lambda answer: answer.status in (403, 404) and refused.append(answer.url))
    ada.goto(api.post(f"/projects/{street.id}/invitations", {})["url"])
    ada.get_by_label("Name").fill("Street annotator")
    choose_password(ada, "Choose a password", PASSWORD)
    button(ada, "Create account").click()
    expect(tabs(ada)).to_have_text(["Frames"])
    expect(ada.get_by_role("button", name=re.compile("Add photos|Import|Export"))).to_have_count(0)
    for closed in (
        f"/projects/{street.id}/settings/team",
        "/users",
        f"/projects/{street.id}/insights",
    ):
        ada.goto(closed)
        expect(ada.get_by_text("This page is not open to you")).to_be_visible()

    ada.get_by_role("link", name="Start labelling").click()
    editor = Editor(ada).wait_for_frame(street.frames[0])
    ada.context.clear_cookies()
    editor.draw(NEW_BOX)
    editor.banner.get_by_role("link", name="Sign in").click()
    sign_in(ada, "Street annotator")
    editor.wait_for_frame(street.frames[0]).wait_until_saved()
    editor.submit()
    ada.goto("/account")
    assert near(street.submitted(), NEW_BOX)
    assert refused == []

    button(ada, "Change password").click()
    ada.get_by_label("Current password").fill(PASSWORD)
    choose_password(ada, "New password", NEW_PASSWORD)
    saved(ada, "Save")
    button(ada, "Sign out").click()
    sign_in(ada, "Street annotator", NEW_PASSWORD)
    expect(ada.get_by_role("heading", name="Street", exact=True)).to_be_visible()


@pytest.mark.slow
@pytest.mark.parametrize("role", ["annotator", "reviewer", "lead"])
def test_no_tab_asks_for_what_its_role_is_refused(stranger, api, role):
    project = Street(api).id
    api.submit(api.next(project))
    page, refused = stranger(), []
    page.on("response", lambda answer: answer.status == 403 and refused.append(answer.url))
    page.goto(f"/signin?next=/projects/{project}#token={api.invite(project, role, f'Any {role}')}")
    tabs(page).first.wait_for()
    for address in [tab.get_attribute("href") for tab in tabs(page).all()]:
        page.goto(address, wait_until="networkidle")
        expect(page.get_by_text(re.compile("cannot be shown|not open to you"))).to_have_count(0)
    assert refused == []


def test_the_api_reference_works_with_nothing_from_another_site(page, api):
    api.create_project(name="Seen from the reference")
    page.goto("/")
    page.get_by_role("link", name="API").click()
    expect(button(page, "Authorize")).to_be_visible()
    creating = page.locator("#operations-projects-create_project")
    creating.get_by_role("button").first.click()
    expect(creating).to_contain_text('"name": "Streets"')
    listing = page.locator("#operations-projects-list_projects")
    listing.get_by_role("button").first.click()
    button(listing, "Try it out").click()
    listing.get_by_placeholder("limit").fill("1000")
    button(listing, "Execute").click()
    expect(listing).to_contain_text("Seen from the reference")
