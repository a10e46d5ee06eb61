"""From dropped photos to a COCO file, with real models in a real browser."""

import pytest
from playwright.sync_api import expect
from pycocotools.coco import COCO

from fuselabel.cli.sample import sample_photos
from fuselabel.geometry import iou
from tests.browser.editor_driver import Editor
from tests.browser.pages_helpers import button, drop
from tests.support.live import LiveServer

MODELS_TIMEOUT_MS = 800_000
# Read off the photo of the coffee, roughly.
CUP, SAUCER = [172, 18, 410, 305], [78, 80, 480, 388]


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("journey")) as server:
        yield server


@pytest.mark.timeout(1200)
def test_upload_detect_correct_learn_export(context, live, api):
    context.clear_cookies()
    page = context.new_page()
    page.goto(live.link)
    page.get_by_role("link", name="New project").first.click()
    page.get_by_label("Name").fill("Journey")
    page.get_by_label("Classes").fill("cat, cup, spoon, saucer")
    drop(page, *(photo for photo in sample_photos() if photo.stem in ("chelsea", "coffee")))
    expect(page.get_by_text("2 photos to upload")).to_be_visible()
    button(page, "Create project").click()
    page.get_by_role("link", name="Start labelling").click()

    editor = Editor(page).wait_for_frame(timeout=MODELS_TIMEOUT_MS)
    bank = [d for d in api.project(1)["detectors"] if d["status"] == "active"]
    assert len(bank) == 3
    assert "hf:facebook/detr-resnet-50" in [detector["spec"] for detector in bank]
    assert api.insights(1)["objects"] == 0
    [cat] = api.open(editor.frame_id)["objects"]
    assert (cat["label"], len(cat["sources"])) == ("cat", 3)
    expect(editor.rows).to_contain_text(["cat"])
    editor.submit()

    editor.wait_for_frame(timeout=MODELS_TIMEOUT_MS)
    proposed = api.open(editor.frame_id)["objects"]
    [cup] = [entry for entry in proposed if entry["label"] == "cup"]
    assert iou([cup["box"]], [CUP]).item() > 0.7
    editor.rows.filter(has_text="spoon").first.click()
    editor.press("Delete")
    editor.draw(SAUCER)
    editor.choose_class("saucer")
    submitted = editor.submit()

    insights = api.insights(1)
    assert (insights["frames"], insights["objects"]) == (2, 1 + len(submitted))
    for detector in insights["detectors"]:
        cells = {(cell["true"], cell["predicted"]) for cell in detector["confusion"]}
        assert {(0, 0), (1, 1)} <= cells
    assert any(row["truths"][0]["class_id"] is None for row in insights["bks"])
    assert all(pair["both"] >= 2 for pair in insights["diversity"])
    page.goto("/projects/1/insights?view=detectors")
    expect(page.get_by_role("table").first).to_be_visible()
    expect(page.get_by_role("rowheader", name="cup").first).to_be_visible()

    button(page, "Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download COCO JSON").click()
    coco = COCO(download.value.path())
    assert [image["file_name"] for image in coco.imgs.values()] == ["chelsea.png", "coffee.png"]
    boxes = {coco.cats[entry["category_id"]]["name"]: entry["bbox"] for entry in coco.anns.values()}
    assert set(boxes) == {"cat", "cup", "saucer"}
    assert boxes["saucer"] == pytest.approx([78, 80, 402, 308], abs=1.5)
    assert boxes["cup"][:2] == cup["box"][:2]
