"""Real Chromium on a live server. The pages are those of the last `make frontend`."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.live import LiveServer

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
VIEWPORT = {"width": 1440, "height": 900}

expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def browser():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    assert program, "Chromium is not installed; `make test` installs it"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(scope="session")
def live(tmp_path_factory):
    """One server without models for all tests; each test makes its own project."""
    with LiveServer(tmp_path_factory.mktemp("live"), "--no-detectors") as server:
        yield server


@pytest.fixture
def api(live):
    return live.api


@pytest.fixture
def new_context(browser, live):
    """Makes browser profiles. A script error, or a request to another site, fails the test."""
    contexts, faults = [], []
    own = (live.url, "blob:", "data:")

    def make():
        contexts.append(context := browser.new_context(base_url=live.url, viewport=VIEWPORT))
        context.on("weberror", lambda event: faults.append(event.error))
        context.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        context.on("console", lambda log: "Security Policy" in log.text and faults.append(log.text))
        return context

    yield make
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def context(new_context, live):
    """Signed in as the administrator."""
    context = new_context()
    assert context.request.post("/api/session", data={"token": live.token}).ok
    return context


@pytest.fixture
def page(context):
    return context.new_page()
