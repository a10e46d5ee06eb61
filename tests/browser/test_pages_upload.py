import re

from playwright.sync_api import expect

from tests.browser.editor_driver import Editor
from tests.browser.pages_helpers import (
    button,
    cards,
    drop,
    open_project,
    region,
    write_photos,
)
from tests.support.scans import road, write_video


def frame_names(api, project):
    return [frame["name"] for frame in api.frames(project)]


def upload_status(page):
    return region(page, "Upload").get_by_role("status")


def hold(page, name):
    """Keep one file's upload waiting; the list receives its route."""
    held = []
    page.route(re.compile(rf"/api/media\?name={name}$"), lambda route: held.append(route), times=1)
    return held


def test_a_dropped_folder_with_one_broken_file_among_ten(page, api, tmp_path):
    good = ["1.jpg", "2.jpg", "10.jpg", "a/001.jpg", "b/001.jpg", "b/001.png"]
    good += ["c/<b>&amp; #1?.jpg", "c/d/é.jpg", "no-suffix"]
    folder = tmp_path / "trip"
    write_photos(folder, [*good, ".hidden.jpg", ".thumbnails/1.jpg"])
    (folder / "3.jpg").write_bytes(b"no photo")
    page.goto("/")
    page.get_by_role("link", name="New project").click()
    page.get_by_label("Classes").fill("truck, car\n\n<b>bus\ncar")
    drop(page, folder)
    expect(page.get_by_text("10 photos to upload")).to_be_visible()
    expect(page.get_by_label("Name")).to_have_value("trip")
    with page.expect_response("**/api/projects") as created:
        button(page, "Create project").click()

    expect(upload_status(page)).to_have_text("9 photos added, 1 file not added")
    refused = page.get_by_role("list", name="Files not added").get_by_role("listitem")
    expect(refused).to_have_text([re.compile(r"^trip/3\.jpg.*(image|photo)")])
    expect(cards(page)).to_have_count(9)
    expect(cards(page).nth(6)).to_contain_text("c/<b>&amp; #1?.jpg")
    project = created.value.json()
    assert "detectors" not in created.value.request.post_data_json
    assert [entry["name"] for entry in project["classes"]] == ["truck", "car", "<b>bus"]
    assert frame_names(api, project["id"]) == good

    write_photos(folder, ["1.jpg", "3.jpg"])
    drop(page, folder)
    expect(upload_status(page)).to_have_text("10 photos added, 9 already in the project")


def test_a_folder_keeps_its_name_only_where_its_frames_need_it(page, api, tmp_path):
    project = api.create_project(detectors=[])
    names = ["monday/1.jpg", "tuesday/1.jpg", "tuesday/2.jpg", "old/1.jpg", "old/3.jpg"]
    photos = write_photos(tmp_path, names)
    api.push(project, [{"name": "old/1.jpg", "media": api.upload(photos[3].read_bytes())}])
    open_project(page, project)
    for folder, status in (
        ("old", "1 photo added, 1 already in the project"),
        ("monday", "1 photo added"),
        ("tuesday", "2 photos added"),
    ):
        drop(page, tmp_path / folder)
        expect(upload_status(page)).to_have_text(status)
    assert frame_names(api, project) == [*names[3:], "1.jpg", *names[1:3]]


def test_a_refused_model_is_named_and_the_form_is_kept(page, api):
    page.goto("/projects/new")
    page.get_by_label("Name").fill("Own models")
    page.get_by_label("Choose models").check()
    page.get_by_label("Models, one to a line").fill("hf:a/b\nbest.pt")
    button(page, "Create project").click()
    expect(page.get_by_role("alert")).to_contain_text("best.pt")
    page.get_by_label("No detectors").check()
    with page.expect_request("**/api/projects") as sent:
        button(page, "Create project").click()
    wanted = {"name": "Own models", "kind": "image", "classes": [], "detectors": []}
    assert sent.value.post_data_json == wanted
    expect(page.get_by_role("alert").filter(has_text="no classes to draw with")).to_be_visible()


def test_frames_keep_their_order_and_arrive_while_someone_labels(page, api, tmp_path):
    names = [f"{number}.jpg" for number in range(1, 13)]
    project = api.create_project(detectors=[])
    open_project(page, project)
    held = hold(page, "3.jpg")
    drop(page, *reversed(write_photos(tmp_path, names)))
    expect(upload_status(page)).to_have_text("Uploading 2 of 12")
    page.get_by_role("link", name="Start labelling").click()
    editor = Editor(page).wait_for_frame()
    assert frame_names(api, project) == names[:2]

    page.once("dialog", lambda dialog: dialog.dismiss())
    with page.expect_event("dialog") as warning:
        page.close(run_before_unload=True)
    assert warning.value.type == "beforeunload"

    with page.expect_response(f"**/api/projects/{project}/frames"):
        held[0].continue_()
    expect(editor.stage).to_be_visible()
    page.get_by_role("link", name="Test").click()
    expect(upload_status(page)).to_have_text("12 photos added")
    assert frame_names(api, project) == names


def test_an_upload_waits_out_a_lost_connection_and_retries_what_failed(page, api, tmp_path):
    photos = write_photos(tmp_path, ["set/1.jpg", "set/2.jpg", "set/3.jpg"])
    (tmp_path / "set/labels.txt").write_text("0 0.5 0.5 0.1 0.1")
    project = api.create_project(detectors=[])
    open_project(page, project, "/insights")
    page.route(re.compile(r"name=.*2\.jpg"), lambda route: route.fulfill(status=500), times=3)
    button(page, "Add photos").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.route("**/api/**", lambda route: route.abort())
    page.get_by_label("Photo folder").set_input_files(photos[0].parent)
    expect(region(page, "Upload")).to_contain_text("The upload will go on by itself")
    page.unroute("**/api/**")

    expect(upload_status(page)).to_have_text("2 photos added, 2 files not added")
    expect(region(page, "Upload")).to_contain_text("set/labels.txtnot a photo")
    expect(region(page, "Upload")).to_contain_text("set/2.jpgThe server answered 500.")
    button(page, "Retry 1 file").click()
    expect(upload_status(page)).to_have_text("3 photos added, 1 file not added")
    assert frame_names(api, project) == ["1.jpg", "3.jpg", "2.jpg"]


def test_a_stopped_upload_can_be_taken_up_and_a_taken_name_is_reported(page, api, tmp_path):
    project = api.create_project(detectors=[])
    api.add_frames(project, [None])
    open_project(page, project)
    hold(page, "2.jpg")
    button(page, "Add photos").click()
    photos = write_photos(tmp_path, ["0.jpg", "1.jpg", "2.jpg", "3.jpg"])
    page.get_by_label("Photo files").set_input_files(photos)
    expect(upload_status(page)).to_have_text("Uploading 2 of 4")
    button(page, "Stop").click()
    button(page, "Retry 2 files").click()
    expect(upload_status(page)).to_have_text("3 photos added, 1 file not added")
    expect(region(page, "Upload")).to_contain_text("0.jpga frame of this name already exists")
    assert frame_names(api, project) == [photo.name for photo in photos]


def test_a_dropped_video_waits_for_its_rate_and_becomes_a_scene(page, api, tmp_path):
    project = api.create_project()
    open_project(page, project)
    drop(page, write_video(tmp_path / "clip.mp4"))
    page.get_by_label("Frames a second").fill("3")
    button(page, "Add 1 video").click()
    expect(upload_status(page)).to_have_text("1 video added")
    expect(cards(page)).to_have_count(3)
    assert [frame["index"] for frame in api.frames(project, scene="clip.mp4")] == [0, 10, 20]


def test_dropped_scans_make_a_lidar_project_and_a_scene(page, api, tmp_path):
    folder = tmp_path / "drive"
    folder.mkdir()
    for number in (1, 2):
        (folder / f"{number}.bin").write_bytes(road(seed=number).tobytes())
    page.goto("/projects/new")
    page.get_by_label("Each folder is a scene").check()
    drop(page, folder)
    expect(page.get_by_text("2 scans to upload")).to_be_visible()
    with page.expect_response("**/api/projects") as created:
        button(page, "Create project").click()
    expect(upload_status(page)).to_have_text("2 scans added")
    expect(cards(page).first.locator("img")).to_have_js_property("naturalWidth", 400)
    assert len(api.frames(created.value.json()["id"], scene="drive")) == 2
