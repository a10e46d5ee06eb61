from playwright.sync_api import expect

from tests.browser.pages_helpers import MARKUP, ScriptedWorker, button, open_project, saved


def test_rename_and_delete(page, api):
    project = api.create_project()
    open_project(page, project, "/settings")
    page.get_by_label("Name").fill(MARKUP)
    button(page, "Rename").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    button(page, "Delete project").click()
    expect(button(page, "Delete for good")).to_be_disabled()
    page.get_by_label("name to confirm").fill(MARKUP)
    button(page, "Delete for good").click()
    expect(page).to_have_url("/")
    assert api.http.get(f"/api/projects/{project}").status_code == 404


def test_classes(page, api):
    bank = [{"name": name, "kind": "external", "classes": ["car", "truck"]} for name in "abc"]
    project = api.create_project(detectors=bank)
    open_project(page, project, "/settings/classes")
    button(page, "Add classes").click()
    page.get_by_label("Names").fill("cone, car, barrier")
    saved(page, "Add")
    expect(page.get_by_role("rowheader")).to_have_text(
        ["car", "person", "truck", "cone", "barrier"]
    )
    expect(page.get_by_role("row", name="cone")).to_contain_text("no detector")

    button(page.get_by_role("row", name="truck"), "Edit").click()
    page.get_by_label("Name", exact=True).fill("car")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("already a class named 'car'")
    page.get_by_label("Name", exact=True).fill(MARKUP)
    page.get_by_label("Colour").fill("#123abc")
    page.get_by_label("Name", exact=True).click()
    button(page, "Add an attribute").click()
    page.get_by_label("Attribute name").last.fill("load")
    page.get_by_label("Attribute kind").last.select_option("Choice")
    page.get_by_placeholder("Options").press_sequentially("empty,full")
    saved(page, "Save")
    entry = api.project(project)["classes"][2]
    assert (entry["name"], entry["color"]) == (MARKUP, "#123abc")
    assert entry["attributes"][1] == {
        "name": "load",
        "kind": "choice",
        "options": ["empty", "full"],
    }

    row = page.get_by_role("row").filter(has_text=MARKUP)
    button(row, "Archive").click()
    expect(row).to_contain_text("Archived")
    assert api.project(project)["classes"][2]["archived"]
    button(row, "Restore").click()
    expect(row).to_contain_text("3 detectors")


def test_detectors(page, api):
    project = api.create_project(classes=["car", "cone"], detectors=[])
    open_project(page, project, "/settings/detectors")
    button(page, "Add a detector").click()
    page.get_by_label("Spec").fill("ultralytics:best.pt")
    button(page, "Add").click()
    expect(page.get_by_role("alert")).to_contain_text("fuselabel detector add")
    page.get_by_text("External", exact=True).click()
    page.get_by_label("Name").fill("mine")
    page.get_by_label("Classes it knows").fill("car, pylon")
    saved(page, "Add")
    expect(page.get_by_role("alert")).to_contain_text("No detector knows 1 classcone")

    button(page, "Class map").click()
    page.get_by_label("pylon means").first.fill("con")
    page.get_by_role("option", name="cone").click()
    button(page, "Do not use car").click()
    assert saved(page, "Save") == {"class_map": [None, 1]}
    expect(page.get_by_role("alert")).to_contain_text("No detector knows 1 classcar")

    button(page, "Edit").click()
    page.get_by_label("Lowest score").fill("-1.5")
    assert saved(page, "Save") == {"min_score": -1.5}
    button(page, "Edit").click()
    page.get_by_label("Name").fill(MARKUP)
    page.get_by_label("Lowest score").clear()
    assert saved(page, "Save") == {"name": MARKUP, "min_score": None}

    row = page.get_by_role("group", name=MARKUP)
    button(row, "Archive").click()
    expect(row).to_contain_text("archived")
    button(row, "Restore").click()
    expect(row).to_contain_text("active")


def test_a_classifier_is_no_detector_and_models_can_take_a_second_look(page, live, api, request):
    cones = {"name": "cones", "kind": "external", "classes": ["cone"]}
    project = api.create_project(classes=["car", "cone"], detectors=[cones])
    request.addfinalizer(lambda: api.call("DELETE", f"/projects/{project}"))
    open_project(page, project, "/settings/detectors")
    button(page, "Add a detector").click()
    page.get_by_text("Classifier", exact=True).click()
    page.get_by_label("Spec").fill("hf:test/namer")
    assert saved(page, "Add") == {"kind": "classifier", "spec": "hf:test/namer"}
    ScriptedWorker(live).load({})
    row = page.get_by_role("group", name="namer")
    expect(row).to_contain_text("1 of 1 class mapped · suggests classes for drawn boxes")
    expect(page.get_by_role("alert")).to_contain_text("No detector knows 1 classcar")
    second_look = page.get_by_role("switch", name="Second look")
    expect(second_look).to_have_count(0)

    button(page, "Add a detector").click()
    page.get_by_label("Spec").fill("hf:test/finder")
    saved(page, "Add")
    second_look.press("Space")
    expect(second_look).to_be_checked()
    assert api.project(project)["post_validation"]


def test_a_lidar_project_takes_detectors_of_scans_and_of_photos(page, api, request):
    project = api.create_project(kind="lidar", detectors=[])
    request.addfinalizer(lambda: api.call("DELETE", f"/projects/{project}"))
    page.goto(f"/projects/{project}/settings/detectors")
    for spec in ("geometric", "hf:test/finder"):
        button(page, "Add a detector").click()
        expect(page.get_by_text("Classifier", exact=True)).to_have_count(0)
        page.get_by_label("Spec").fill(spec)
        saved(page, "Add")
    button(page, "Add a detector").click()
    page.get_by_text("External", exact=True).click()
    page.get_by_label("Name").fill("mine")
    page.get_by_label("It finds rectangles").check()
    saved(page, "Add")
    expect(page.get_by_role("group", name="geometric")).to_contain_text("votes from a score")
    for name in ("finder", "mine"):
        expect(page.get_by_role("group", name=name)).to_contain_text("never votes")
    expect(page.get_by_role("switch", name="Second look")).to_have_count(0)


def test_fusion_shows_what_applies_and_sends_what_changed(page, api):
    project = api.create_project()
    open_project(page, project, "/settings/fusion")
    expect(page.get_by_text("Seconds to draw a missed box.")).to_be_visible()
    expect(page.get_by_label("Flag rule")).to_have_count(0)
    page.get_by_label("Share to flag").fill("0.9")
    page.get_by_label("Method").select_option("vote")
    expect(page.get_by_label("Share to flag")).to_have_count(0)
    page.get_by_label("Flag rule").select_option("entropy")
    expect(page.get_by_label("Margin")).to_have_count(0)
    page.get_by_label("Entropy").fill("1.25")
    with page.expect_request(lambda request: request.method == "PATCH") as sent:
        button(page, "Save").click()
    changed = {"method": "vote", "flag_rule": "entropy", "flag_entropy": 1.25}
    assert sent.value.post_data_json == {"fusion": changed}
    expect(page.get_by_role("status")).to_have_text("Saved")
    assert api.project(project)["fusion"].items() >= changed.items()
