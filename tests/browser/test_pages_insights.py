import re

from playwright.sync_api import expect

from tests.browser.pages_helpers import MARKUP, open_project, region
from tests.support.api import as_proposed, detection, drawn, unanimous

BOX, OTHER = [100, 100, 300, 300], [400, 300, 500, 400]


def show(page, view):
    page.get_by_role("radiogroup", name="View").get_by_text(view, exact=True).click()


def row(page, panel, name):
    named = page.get_by_role("cell", name=name, exact=True)
    return region(page, panel).get_by_role("row").filter(has=named).get_by_role("cell")


def test_the_detectors_views_follow_each_submission(page, api):
    project = api.create_project(classes=["unused", "car", MARKUP])
    found = {"a": [detection("car", BOX)], "b": [detection(MARKUP, BOX)], "c": []}
    api.add_frames(project, [found, found])
    open_project(page, project, "/insights?view=detectors")
    expect(page.get_by_text("No frame has been checked yet")).to_be_visible()
    api.submit(api.next(project), [drawn("car", BOX)])
    matrices = region(page, "Confusion matrices")
    expect(matrices.get_by_role("cell")).to_have_attribute("title", "car found: 1 of 1")

    api.submit(api.next(project), [drawn("car", [400, 300, 500, 400])])
    expect(matrices.get_by_title("car missed: 1 of 2")).to_have_text("1")
    expect(matrices.get_by_title("background taken for car: 1 of 1")).to_have_text("1")
    matrices.get_by_role("tab", name="b").click()
    expect(matrices.get_by_title(f"car taken for {MARKUP}: 1 of 2")).to_be_visible()
    expect(matrices.get_by_role("columnheader")).to_have_text(
        [re.compile("said"), "car", MARKUP, "missed"]
    )
    expect(row(page, "Accuracy and speed", "a")).to_contain_text(["a", "50.5%", "50.5%"])
    expect(row(page, "By class", "car")).to_have_text(["car", "2", "50%", "50%", "50%"])

    show(page, "Diversity")
    pair = page.get_by_role("group", name="a and b")
    expect(pair.get_by_title("Disagreement")).to_have_text("50.0%")
    expect(pair.get_by_title("Only a right")).to_have_text("1")
    expect(pair.get_by_title("Only b right")).to_have_text("0")
    expect(page.get_by_role("group", name="Mean disagreement")).to_contain_text("33.3%")
    expect(region(page, "Agreement").locator("li b")).to_have_text(["1", "1", "0", "0"])
    commonest = region(page, "BKS table").get_by_role("row").nth(1).get_by_role("cell")
    expect(commonest).to_contain_text(["car", MARKUP, "missed", "2", "background 50%"])
    table = region(page, "BKS table")
    expect(table).to_contain_text("2 combinations")
    table.get_by_role("switch").check()
    expect(table).to_contain_text("1 combination")
    table.get_by_placeholder("Any class").click()
    page.get_by_role("option", name="unused").click()
    expect(table).to_contain_text("0 combinations")


def test_a_lead_reads_effort_and_people_and_a_reviewer_sees_no_people(page, api):
    project = api.create_project()
    api.add_frames(project, [unanimous(detection("car", BOX))] * 2)
    task = api.next(project)
    body = {"base_revision": 0, "objects": [*as_proposed(task), drawn("person", OTHER)]}
    api.call("PUT", f"/frames/{task['frame']['id']}/annotation", body | {"active_seconds": 12})
    open_project(page, project, "/insights")
    fusion = row(page, "Effort", "Fusion, as shown")
    expect(fusion).to_have_text(["Fusion, as shown", "50.0%", "1", "1", "0", "0", "0", "1", ""])
    expect(region(page, "Effort").locator(".recharts-line")).to_have_count(4)
    expect(page.get_by_role("group", name="Saved", exact=True)).to_contain_text("7 s")
    expect(region(page, "Time saved")).to_contain_text("drawing a box takes 7 s")

    show(page, "Flags and trust")
    expect(region(page, "Rubber-stamping")).to_contain_text("No frames are served blind")
    show(page, "Progress")
    expect(row(page, "Class balance", "person")).to_have_text(["person", "1", "50%"])
    expect(row(page, "People", "admin")).to_contain_text(
        ["admin", "1", "2", "12 s", "12.0 s", "300"]
    )

    token = api.invite(project, "reviewer", f"Reviewer of {project}")
    assert page.request.post("/api/session", data={"token": token}).ok
    page.reload()
    expect(region(page, "Active time per frame")).to_contain_text("12.0 s")
    expect(region(page, "People")).to_have_count(0)
