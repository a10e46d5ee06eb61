import json
import zipfile

from playwright.sync_api import expect

from tests.browser.pages_helpers import button, drop
from tests.support.datasets import CALIBRATION, CAR_ROW, label_frames, write_files
from tests.support.exports_of_others import cvat_images


def test_labels_and_results_go_in_and_a_data_set_comes_out(page, api, tmp_path):
    project = api.create_project(kind="lidar", detectors=[])
    label_frames(api, project, [{"name": f"00000{number}.bin"} for number in range(2)])
    files = {"label_2/000000.txt": CAR_ROW, "label_2/<b>7.txt": CAR_ROW, "velodyne/0.bin": "x"}
    folder = write_files(tmp_path / "kitti", files | {"calib/000000.txt": CALIBRATION})
    page.goto(f"/projects/{project}")
    button(page, "Import").click()
    dialog = page.get_by_role("dialog")
    expect(button(dialog, "Import")).to_be_disabled()
    drop(page, folder)
    expect(dialog).to_contain_text("3 label files")
    button(dialog, "Import").click()
    expect(dialog).to_contain_text("KITTI object: 1 frame imported, with 1 box.")
    expect(dialog).to_contain_text("kitti/label_2/<b>7.txt: no frame matches it")

    write_files(folder, {"label_2/000000.txt": f"{CAR_ROW} 0.9"})
    dialog.get_by_label("Label folder").set_input_files(folder)
    button(dialog, "Import").click()
    expect(dialog).to_contain_text("Import them as detections")
    dialog.get_by_text("A detector’s results").click()
    dialog.get_by_label("Detector", exact=True).fill("PointPillars")
    button(dialog, "Import").click()
    expect(dialog).to_contain_text("1 frame imported")
    assert [detector["name"] for detector in api.project(project)["detectors"]] == ["PointPillars"]
    button(dialog, "Close").click()

    button(page, "Export").click()
    dialog.get_by_label("Format").select_option("nuscenes")
    expect(dialog).to_contain_text("Ignore regions and sweeps are left out.")
    dialog.get_by_label("Include the scans and photos").check()
    with page.expect_download() as download:
        dialog.get_by_role("link", name="Download nuScenes").click()
    names = zipfile.ZipFile(download.value.path()).namelist()
    assert sum(name.endswith(".pcd.bin") for name in names) == 1


def test_a_cvat_folder_moves_in_after_a_dry_run_and_a_part_comes_out(page, api, tmp_path):
    project = api.create_project(classes=[], detectors=[])
    page.goto(f"/projects/{project}")
    button(page, "Import").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Label folder").set_input_files(write_files(tmp_path / "a", cvat_images()))
    expect(dialog).to_contain_text("1 label file, 2 photos")
    button(dialog, "Dry run").click()
    expect(dialog).to_contain_text("2 frames would be imported, with 2 boxes.")
    assert api.frames(project) == []
    button(dialog, "Import").click()
    expect(dialog).to_contain_text("2 photos added.")
    assert [frame["name"] for frame in api.frames(project)] == ["1.jpg", "é/2.jpg"]
    button(dialog, "Close").click()

    button(page, "Export").click()
    expect(dialog).to_contain_text("The file will hold 2 submitted frames.")
    button(dialog, "Filter").click()
    dialog.get_by_placeholder("Such as night/*").fill("1.*")
    page.keyboard.press("Enter")
    expect(dialog).to_contain_text("The file will hold 1 submitted frame.")
    dialog.get_by_label("Include who made").check()
    with page.expect_download() as download:
        dialog.get_by_role("link", name="Download COCO JSON").click()
    saved = json.loads(download.value.path().read_text())
    assert [entry["provenance"]["origin"] for entry in saved["annotations"]] == ["imported"] * 2
    dialog.get_by_label("Format").select_option("yolo")
    dialog.get_by_role("link", name="Download YOLO").click()
    expect(dialog.get_by_role("status")).to_contain_text("paint is left out (1 object)")
