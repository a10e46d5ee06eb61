"""A lead sets up a webhook, hears of a twin, and prunes it."""

import pytest
import standardwebhooks
from playwright.sync_api import expect

from fuselabel.pruning import TWIN_FRAMES
from tests.browser.pages_helpers import MARKUP, button, open_project, region, saved
from tests.support.banks import CLASS_NAMES, label_frames, push_frames, seeing
from tests.support.live import LiveServer
from tests.support.receiver import Receiver
from tests.support.services import wait_for


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def live(tmp_path_factory, receiver):
    folder, allowed = tmp_path_factory.mktemp("pruning"), f"{receiver.url}/hooks"
    with LiveServer(folder, "--no-detectors", webhook_addresses=allowed) as server:
        yield server


def test_from_a_new_webhook_to_a_restored_detector(page, api, receiver):
    bank = dict.fromkeys(["a", MARKUP], seeing(0.6, seed=1))
    project = api.create_project(CLASS_NAMES, list(bank))
    frame_ids = push_frames(api, project, bank, TWIN_FRAMES)
    open_project(page, project, "/settings/webhooks")
    dialog, deliveries = page.get_by_role("dialog"), page.get_by_role("table", name="Deliveries")
    button(page, "Add a webhook").click()
    page.get_by_label("Address").fill(f"{receiver.url}/admin")
    button(dialog, "Add").click()
    expect(dialog).to_contain_text("has not allowed this address")
    page.get_by_label("Address").fill(f"{receiver.url}/hooks/labels")
    button(dialog, "Add").click()
    secret = page.get_by_label("Secret", exact=True).input_value()
    button(dialog, "Done").click()

    receiver.status = 500
    button(page, "Send a test").click()
    expect(deliveries).to_contain_text("Answered 500.")
    receiver.status = 200
    button(deliveries, "Resend").click()
    expect(deliveries).to_contain_text("delivered")

    label_frames(api, frame_ids)
    wait_for(lambda: receiver.events("prune.prompt"), "the prompt's message", 60)
    for sent in receiver.received:
        standardwebhooks.Webhook(secret).verify(sent.body, sent.headers)
    banner = page.get_by_role("status", name="Prompt to prune")
    expect(banner).to_contain_text(f"{MARKUP} adds next to nothing. It gave the same boxes as a")
    button(page, "Delete").click()
    saved(page, "Delete")
    expect(deliveries).to_be_hidden()

    banner.get_by_role("link").click()
    card = region(page, f"{MARKUP} adds next to nothing")
    expect(card.get_by_role("group", name="Its exact twin")).to_contain_text("a")
    button(card, "Snooze for 7 days").click()
    expect(card).to_contain_text("Snoozed until")
    assert api.insights(project)["prune"] == []
    button(card, "Prune").click()
    expect(card).to_be_hidden()
    assert api.project(project)["detectors"][1]["status"] == "archived"
    button(region(page, "Out of the bank"), "Restore").click()
    expect(region(page, "Out of the bank")).to_be_hidden()
    assert api.project(project)["detectors"][1]["status"] == "active"
