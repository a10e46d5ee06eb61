import pytest
from playwright.sync_api import expect

from tests.browser.pages_helpers import button, drop, open_project, write_photos


@pytest.fixture
def stranger(context):
    context.clear_cookies()
    return context.new_page()


def test_the_printed_link_signs_in_and_leaves_no_token_behind(stranger, live, api):
    project = api.create_project(name="Linked")
    stranger.goto(live.link.replace("/signin", f"/signin?next=/projects/{project}"))
    expect(stranger.get_by_role("heading", name="Linked")).to_be_visible()
    addresses = stranger.evaluate("navigation.entries().map((entry) => entry.url)")
    assert addresses == [f"{live.url}/projects/{project}"]


def test_a_wrong_token_is_refused_and_a_pasted_link_leads_back(stranger, live, api):
    wanted = f"/projects/{api.create_project()}?status=done&search=a%26b"
    stranger.goto(wanted)
    field = stranger.get_by_label("Sign-in link or token")
    expect(stranger.get_by_text("fuselabel token --link")).to_be_visible()
    field.fill("fl_wrong")
    field.press("Enter")
    expect(stranger.get_by_role("alert")).to_contain_text("not valid")
    field.fill(f" {live.link} ")
    field.press("Enter")
    expect(stranger).to_have_url(wanted)


def test_next_never_leaves_the_server(stranger, live):
    same_server_by_another_name = live.url.replace("http://127.0.0.1", "//localhost")
    stranger.goto(f"/signin?next={same_server_by_another_name}/x#token={live.token}")
    expect(stranger).to_have_url("/")


def test_an_upload_outlives_a_lost_session_and_signing_out_ends_one(
    page, context, live, api, tmp_path
):
    project = api.create_project()
    open_project(page, project)
    context.clear_cookies()
    drop(page, *write_photos(tmp_path, ["1.jpg"]))
    page.get_by_label("Sign-in link or token").fill(live.token)
    button(page, "Sign in").click()
    expect(page).to_have_url(f"/projects/{project}")
    expect(page.get_by_text("1 photo added")).to_be_visible()
    button(page, "Sign out").click()
    expect(page.get_by_role("heading", name="Sign in to Fuselabel")).to_be_visible()
    assert context.request.get("/api/session").status == 401
