import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from sqlalchemy import update

from fuselabel.server.context import Server
from fuselabel.server.embeddings.models import Embedder, EmbedderStatus
from fuselabel.server.settings import Settings
from tests.browser.pages_helpers import MARKUP, button, open_project, region, saved
from tests.server.selecting import blobs
from tests.support.api import detection, image_bytes, unanimous
from tests.support.vectors import give_vectors

CAR, TRUCK = detection("car", [1, 1, 20, 20]), detection("truck", [30, 20, 60, 40])
SIZES = [14, 9, 1]
SECOND_CLUSTER = np.array([0xFF, 0x87, 0x87])


@pytest.fixture
def database(live):
    database = Server.open(Settings(data_dir=live.data, database_url=None)).database
    yield database
    database.close()


@pytest.fixture
def project(api):
    """Removed afterwards, so that no job of it waits for other tests' scripted workers."""
    project = api.create_project()
    frames = [
        {
            "name": f"{MARKUP}{n}" if n == 23 else f"{n}.jpg",
            "media": api.upload(image_bytes((64 + n, 48))),
            "scene": f"scene-{n // 4:04}",
            "detections": unanimous(CAR, *[TRUCK] * (n == 5)),
        }
        for n in range(sum(SIZES))
    ]
    api.push(project, frames)
    yield project
    api.call("DELETE", f"/projects/{project}")


@pytest.fixture
def embedded(api, database, project):
    vectors = blobs(SIZES)
    vectors[1] = vectors[0]
    photos = dict(zip((frame["media"] for frame in api.frames(project)), vectors, strict=True))
    give_vectors(database, project, photos, texts={"bus at night": vectors[23]})
    return project


def places_of(canvas, colour):
    """Where a colour is drawn, on the page."""
    pixels = np.asarray(Image.open(io.BytesIO(canvas.screenshot())).convert("RGB"))
    box = canvas.bounding_box()
    return np.argwhere((pixels == colour).all(axis=2))[:, ::-1] + (box["x"], box["y"])


def test_a_lasso_on_the_map_and_a_search_can_be_queued(page, api, embedded):
    open_project(page, embedded, "/explore")
    canvas, results = page.get_by_role("img", name="Map of 24 images"), region(page, "Results")
    images = results.get_by_role("listitem")
    expect(canvas).to_be_visible(timeout=120_000)
    results.get_by_label("Threshold").fill("0.5")
    button(results, "Cluster again").click()
    expect(button(results, "Take it from the data")).to_be_enabled()
    expect(results.get_by_role("button", name="Cluster 2 9 images")).to_be_visible()

    expect(button(page, "Photos")).to_have_attribute("aria-pressed", "true")
    button(page, "Photos").click()
    page.mouse.move(0, 0)
    second = places_of(canvas, SECOND_CLUSTER)
    page.mouse.move(*second[0].tolist())
    expect(page.get_by_role("tooltip").filter(has_text=".jpg")).to_be_visible()
    (left, top), (right, bottom) = second.min(axis=0).tolist(), second.max(axis=0).tolist()
    button(page, "Lasso").click()
    page.mouse.move(left, top)
    page.mouse.down()
    for corner in ((right, top), (right, bottom), (left, bottom)):
        page.mouse.move(*corner)
    page.mouse.up()
    expect(results.get_by_role("heading")).to_have_text("Lasso")
    for number in range(14, 23):
        expect(results.get_by_label(f"{number}.jpg", exact=True)).to_be_attached()

    results.get_by_label("20.jpg", exact=True).check()
    button(results, "Queue 1 frame").click()
    expect(images.filter(has_text="20.jpg")).to_contain_text("Queued")
    page.get_by_text("Status", exact=True).click()
    button(page.get_by_role("group", name="Legend"), "Queued 1").click()
    button(results, "More like this").click()
    expect(images).to_have_count(23)

    page.get_by_label("Search by text").fill("bus at night")
    page.keyboard.press("Enter")
    expect(images.first).to_contain_text(f"{MARKUP}23")
    images.first.get_by_role("checkbox").check()
    results.get_by_label("Ahead of earlier rounds").check()
    button(results, "Queue 1 frame").click()
    expect(images.first).to_contain_text("Queued")
    assert api.next(embedded)["frame"]["name"] == f"{MARKUP}23"

    button(results, "Back").click()
    results.get_by_text("Near-duplicates").click()
    results.get_by_role("button", name="Near-duplicates 1").click()
    expect(images.first).to_contain_text("0.jpg")


def test_a_round_is_previewed_applied_exported_and_withdrawn(page, api, project):
    open_project(page, project, "/rounds")
    button(page, "New round").click()
    expect(page.get_by_label("Open-world exploring")).to_be_disabled()
    page.get_by_role("dialog").get_by_text("Scenes", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("1 of the 6 scenes")
    saved(page, "Preview")
    expect(region(page, "Picks").get_by_role("listitem")).to_have_text(["scene-0001"])
    expect(region(page, "Class balance").get_by_role("row", name="truck")).to_contain_text("6.0×")

    button(page, "Apply to the queue").click()
    expect(page.get_by_role("navigation", name="Rounds")).to_contain_text("Applied")
    assert api.next(project)["frame"]["name"] == "4.jpg"
    button(page, "Export list").click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="Scene names").click()
    assert download.value.path().read_text() == "scene-0001\n"
    button(page, "Withdraw").click()
    expect(page.get_by_text("24 of 24 frames and 6 of 6 scenes left")).to_be_visible()


def test_an_embedder_that_cannot_load_is_replaced_in_one_click(page, api, database, project):
    open_project(page, project, "/explore")
    page.get_by_role("button", name="Use CLIP ViT-B/32").click()
    expect(region(page, "Embedding")).to_be_visible()
    with database.write() as session:
        failing = update(Embedder).filter_by(project_id=project)
        session.execute(failing.values(status=EmbedderStatus.UNAVAILABLE, error=MARKUP))
    expect(page.get_by_role("alert")).to_contain_text(MARKUP)
    page.get_by_role("button", name="Use DINOv2").click()
    expect(region(page, "Embedding")).to_contain_text("hf:facebook/dinov2-small")
    expect(page.get_by_label("Search by text")).to_be_disabled()
