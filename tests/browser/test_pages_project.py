import json

import pytest
from playwright.sync_api import expect

from tests.browser.editor_driver import Editor
from tests.browser.pages_helpers import (
    MARKUP,
    ScriptedWorker,
    button,
    cards,
    open_project,
    region,
    skip_to_next_poll,
)
from tests.support.api import detection, unanimous
from tests.support.services import wait_for

BOX = [100, 100, 300, 300]
CAR = unanimous(detection("car", BOX))


def test_the_list_shows_cover_and_progress_and_names_stay_text(page, api):
    project = api.create_project(name=MARKUP)
    api.add_frames(project, [CAR, CAR])
    api.submit(api.next(project))
    page.goto("/")
    card = page.locator(f"a[href='/projects/{project}']")
    expect(card).to_contain_text("1 of 2 submitted")
    expect(card.get_by_role("heading")).to_have_text(MARKUP)
    expect(card.locator("img")).to_have_js_property("naturalWidth", 400)
    card.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(page).to_have_title(f"{MARKUP} · Fuselabel")
    page.goto("/projects/999999")
    expect(page.get_by_text("There is no project 999999.")).to_be_visible()


def test_filters_are_kept_in_the_address_and_a_card_opens_its_frame(page, api):
    project = api.create_project(fusion={"method": "vote", "combiner": "majority"})
    disputed = {"a": [detection("car", BOX)], "b": [detection("truck", BOX)], "c": []}
    frames = api.add_frames(project, [CAR, disputed, CAR])
    api.submit(api.next(project))
    open_project(page, project)
    expect(cards(page)).to_have_count(3)
    expect(cards(page).first.locator("img + svg path")).to_have_attribute(
        "d", "M100 100H300V300H100Z"
    )
    expect(cards(page).nth(1).get_by_title("1 flagged box")).to_be_visible()

    button(page, "Submitted 1").click()
    expect(cards(page)).to_contain_text(["0.jpg"])
    button(page, "To do 2").click()
    button(page, "Flagged").click()
    page.get_by_label("Search frames").fill("2.j")
    expect(page.get_by_text("No frame matches")).to_be_visible()
    page.reload()
    expect(page).to_have_url(f"/projects/{project}?status=todo&flagged=true&search=2.j")
    expect(page.get_by_label("Search frames")).to_have_value("2.j")
    page.get_by_label("Search frames").clear()
    expect(cards(page)).to_have_count(1)
    cards(page).click()
    Editor(page).wait_for_frame(frames[1])


def test_a_long_grid_holds_few_cards_and_keeps_its_place(page, api):
    project = api.create_project(detectors=[])
    frames = api.add_frames(project, [None] * 900)
    open_project(page, project)
    last = cards(page).filter(has_text="899.jpg")
    wait_for(lambda: page.mouse.wheel(0, 100_000) or last.count(), "the last frame", 60)
    assert cards(page).count() < 100
    shown = [int(text.split(".")[0]) for text in cards(page).all_text_contents()]
    assert shown == list(range(shown[0], 900))
    last.click()
    Editor(page).wait_for_frame(frames[-1])
    api.submit(api.open(frames[-1]))
    page.go_back()
    expect(last).to_be_in_viewport()
    expect(last).to_contain_text("Submitted")


def test_export_says_what_it_leaves_out(page, api):
    project = api.create_project(name="Roads/é")
    api.add_frames(project, [CAR, CAR])
    page.clock.install()
    open_project(page, project)
    button(page, "Export").click()
    dialog = page.get_by_role("dialog")
    expect(button(dialog, "Download COCO JSON")).to_be_disabled()
    api.submit(api.next(project))
    skip_to_next_poll(page)
    expect(dialog).to_contain_text("That leaves out 1 frame.")
    expect(dialog).to_contain_text("Ignore regions are left out.")
    with page.expect_download() as download:
        dialog.get_by_role("link", name="Download COCO JSON").click()
    coco = json.loads(download.value.path().read_text())
    assert [image["file_name"] for image in coco["images"]] == ["0.jpg"]
    assert download.value.suggested_filename.endswith("é.coco.json")


@pytest.fixture
def project_with_models(api):
    models = [{"kind": "model", "spec": f"hf:test/{name}"} for name in ("good", "gone")]
    project = api.create_project(detectors=models)
    api.add_frames(project, [None] * 6)
    yield project
    api.call("DELETE", f"/projects/{project}")


def test_detection_from_no_worker_to_failed_frames(page, live, api, project_with_models):
    worker = ScriptedWorker(live)
    page.clock.install()
    open_project(page, project_with_models)
    panel, alerts = region(page, "Detection"), page.get_by_role("alert")
    status = panel.get_by_role("status")
    expect(status).to_have_text("Waiting for a worker")
    expect(alerts).to_have_count(0)
    page.clock.fast_forward(10_000)
    expect(alerts).to_contain_text("No worker is alive")

    worker.heartbeat(None)
    expect(status).to_have_text("Loading 2 models")
    worker.load({"hf:test/good": "offline", "hf:test/gone": f"not on the hub {MARKUP}"})
    expect(alerts).to_contain_text("No detector could be loaded")
    alerts.get_by_role("link", name="Manage detectors").click()
    good = page.get_by_role("group", name="good")
    expect(good).to_contain_text("offline")
    button(good, "Reload").click()
    expect(good).to_contain_text("loading")
    page.go_back()
    worker.load({})
    worker.detect(2)
    worker.heartbeat(0.5)
    expect(panel).to_contain_text("4 frames queued · 0.5 frames/s · about 8 s left")
    panel.get_by_text("Carrying on without gone").click()
    expect(panel.get_by_text(f"not on the hub {MARKUP}")).to_be_visible()
    expect(alerts).to_have_count(0)
    panel.get_by_role("button", name="worker").click()
    expect(page.get_by_role("row", name="rack-7")).to_contain_text("cuda:0")

    button(panel, "Pause").click()
    expect(status).to_have_text("Detection is paused")
    assert worker.claim(1) is None
    button(panel, "Resume").click()
    expect(status).to_have_text("Detecting")
    button(panel, "Cancel").click()
    expect(status).to_have_text("Detection is idle")
    button(panel, "Detect what is left").click()
    expect(panel).to_contain_text("4 frames queued")

    worker.heartbeat(0.5)
    worker.detect(3)
    wait_for(
        lambda: (
            worker.detect(1, MARKUP) or api.progress(project_with_models)["detection"]["failed"]
        ),
        "the frame's last try",
        60,
    )
    skip_to_next_poll(page)
    button(page, "Show the errors").click()
    expect(cards(page)).to_have_count(1)
    expect(cards(page).get_by_text(f"good: {MARKUP}")).to_be_in_viewport()
    button(alerts, "Retry").click()
    expect(panel).to_contain_text("1 frame queued")
    worker.detect(1)
    expect(page.get_by_text("No frame matches")).to_be_visible()
