import gzip
import json
import uuid

import numpy as np
import pytest
from sqlalchemy import func, select

from fuselabel.cli.exporting import export
from fuselabel.cli.importing import import_files
from fuselabel.errors import InputError
from fuselabel.formats.lidar_folders import recognise
from fuselabel.server.learning.models import Lesson
from tests.support.api import drawn
from tests.support.datasets import (
    CALIBRATION,
    CAR_BOX,
    CAR_ROW,
    DATA,
    assert_same_labels,
    exported,
    imported,
    kitti_object_files,
    kitti_tracking_files,
    label_frames,
    labels_of,
    needs_data,
    on_sqlite,
    project_of,
    send,
    write_files,
)

VAN_BOX = [20, 5, -1, 5, 2, 2, 1]


def counts(report):
    lists = (len(report[key]) for key in ("kept", "unmatched", "errors"))
    return (report["imported"], report["unchanged"], *lists)


def proposed(api, project, position=0):
    return api.open(api.frames(project)[position]["id"])["objects"]


def test_labels_become_revisions_and_spare_peoples_work(api, server, tmp_path):
    folder = write_files(tmp_path / "kitti", kitti_object_files(count=4))
    project = project_of(api, server, folder, labels=False)
    api.post(f"/projects/{project}/classes", {"name": "car"})
    _, checked, drafted, _ = (frame["id"] for frame in api.frames(project))
    api.submit(api.open(checked), [drawn("car", VAN_BOX)])
    draft = {"base_revision": 0, "base_version": 0, "writer": str(uuid.uuid4()), "sequence": 1}
    api.call("PUT", f"/frames/{drafted}/draft", draft | {"objects": [drawn("car", VAN_BOX)]})
    files = {f"label_2/00000{number}.txt": CAR_ROW for number in (0, 1, 2, 9)}
    files["label_2/000003.txt"] = "Car 1 2"

    first = imported(api, project, files)
    assert counts(first) == (1, 0, 2, 1, 1)
    assert first["unmatched"][0]["name"] == "label_2/000009.txt"
    assert "The files' class Car is the project's car" in first["notes"]
    assert counts(imported(api, project, files)) == (0, 1, 2, 1, 1)
    [[car], [van]] = labels_of(api, project)
    assert (car["box"], van["box"]) == (pytest.approx(CAR_BOX, abs=1e-6), VAN_BOX)
    assert car["attributes"]["occluded"] is True
    with server.database.read() as session:
        assert session.scalar(select(func.count()).select_from(Lesson)) == 2

    assert counts(imported(api, project, files, overwrite=True)) == (1, 1, 1, 1, 1)
    assert [frame["revision"] for frame in api.frames(project)] == [1, 2, 0, 0]
    assert api.open(drafted)["draft"]["objects"][0]["box"] == VAN_BOX


def test_a_files_track_never_joins_one_begun_in_the_editor(api, server, tmp_path):
    files = kitti_tracking_files()
    project = project_of(api, server, write_files(tmp_path / "kitti", files), labels=False)
    api.post(f"/projects/{project}/classes", {"name": "Van"})
    api.submit(api.open(api.frames(project)[3]["id"]), [drawn("Van", VAN_BOX) | {"track": 7}])
    labels = files["label_02/0003.txt"]
    assert counts(imported(api, project, labels, "0003.txt")) == (3, 0, 0, 0, 0)
    tracks = [[entry["track"] for entry in objects] for objects in labels_of(api, project)]
    assert tracks == [[100_007], [], [100_007], [7]]
    assert counts(imported(api, project, labels, "0003.txt")) == (0, 3, 0, 0, 0)
    assert counts(imported(api, project, labels, "0004.txt")) == (0, 0, 0, 1, 0)


@on_sqlite
def test_tracks_stay_whole_when_an_export_comes_back_corrected(api):
    project = api.create_project(kind="lidar", detectors=[])
    frames = [{"name": f"{n}.bin", "scene": "0001", "index": n} for n in range(4)]
    checked = [frame | {"objects": [("car", CAR_BOX, {"track": 1})]} for frame in frames]
    label_frames(api, project, checked[:2])
    files = exported(api, project, "kitti-tracking")
    label_frames(api, project, checked[2:])
    name = "training/label_02/0001.txt"
    files[name] = files[name].replace(b" 10.000000 ", b" 10.300000 ")
    assert imported(api, project, files, overwrite=True)["imported"] == 2
    assert [car["track"] for [car] in labels_of(api, project)] == [1] * 4


def test_a_files_track_never_joins_one_in_a_draft(api):
    project = api.create_project(kind="lidar", detectors=[])
    label_frames(api, project, [{"name": f"{n}.bin", "scene": "0001"} for n in range(2)])
    draft = {"base_revision": 0, "base_version": 0, "writer": str(uuid.uuid4()), "sequence": 1}
    draft["objects"] = [drawn("person", VAN_BOX) | {"track": 1}]
    api.call("PUT", f"/frames/{api.frames(project)[1]['id']}/draft", draft)
    imported(api, project, {"label_02/0001.txt": f"0 1 {CAR_ROW}", "calib/0001.txt": CALIBRATION})
    assert labels_of(api, project)[0][0]["track"] == 100_001


@on_sqlite
def test_the_gaps_of_an_exported_drive_stay_unchecked(api, server, tmp_path):
    folder = write_files(tmp_path / "kitti", kitti_tracking_files("training/", labels=False))
    project = project_of(api, server, folder)
    first, *_, last = api.frames(project)
    api.post(f"/projects/{project}/classes", {"name": "Car"})
    for frame in (first, last):
        api.submit(api.open(frame["id"]), [drawn("Car", CAR_BOX)])
    write_files(folder, exported(api, project, "kitti-tracking"))
    for top in (folder, folder / "training"):
        assert [frame.objects is not None for frame in recognise(top).frames()] == [1, 0, 0, 1]
    import_files(folder / "training" / "label_02", data=server.settings.data_dir)
    assert len(labels_of(api, project)) == 2


def test_results_go_to_a_detector_and_never_pass_for_labels(api, server, tmp_path):
    files = kitti_object_files("training/", 1, False) | kitti_object_files("testing/", 2, False)
    project = project_of(api, server, write_files(tmp_path / "kitti", files))
    results = {f"final_result/data/00000{number}.txt": f"{CAR_ROW} 0.87" for number in (1, 0)}

    assert "fits both" in send(api, project, results, detector="second").json()["detail"]
    assert "have scores" in send(api, project, results, within="testing").json()["detail"]
    assert api.project(project)["detectors"] == []
    options = {"detector": "second", "within": "training"}
    assert counts(imported(api, project, results, **options)) == (1, 0, 0, 1, 0)
    assert counts(imported(api, project, results, **options)) == (0, 1, 0, 1, 0)
    [source] = proposed(api, project)[0]["sources"]
    assert (source["box"], source["score"]) == (pytest.approx(CAR_BOX, abs=1e-3), 0.87)
    other = imported(api, project, f"{CAR_ROW} 0.5", "000000.txt", **options)
    assert "already has other boxes" in other["errors"][0]["message"]


@on_sqlite
def test_kitti_boxes_are_not_placed_without_a_calibration(api):
    project = api.create_project(kind="lidar")
    label_frames(api, project, [{"name": "000000.bin"}])
    [error] = imported(api, project, CAR_ROW, "000000.txt")["errors"]
    assert "Import the calib folder" in error["message"]
    imported(api, project, {"label_2/000000.txt": CAR_ROW, "calib/000000.txt": CALIBRATION})
    assert labels_of(api, project)[0][0]["box"] == pytest.approx(CAR_BOX, abs=1e-6)


@on_sqlite
@pytest.mark.parametrize("z", [-0.95, -1.7], ids=["centre", "bottom"])
def test_nuscenes_results_come_from_the_world_onto_the_ground(api, z):
    project = api.create_project(kind="lidar", detectors=[])
    facing_north = [[0, -1, 0, 400], [1, 0, 0, 1000], [0, 0, 1, 0], [0, 0, 0, 1]]
    metadata = {"nuscenes": {"sample_token": "t"}}
    label_frames(api, project, [{"name": "a.bin", "ego_pose": facing_north, "metadata": metadata}])
    box = {"sample_token": "t", "size": [2, 4, 1.5], "rotation": [0.5**0.5, 0, 0, 0.5**0.5]}
    box |= {"velocity": [np.nan] * 2, "detection_name": "car", "detection_score": 0.9}
    boxes = [box | {"translation": [400, 1000 + ahead, z]} for ahead in range(5, 35, 5)]
    content = json.dumps({"results": {"t": boxes, "unknown": []}})
    assert counts(imported(api, project, content, "r.json", detector="c")) == (1, 0, 0, 1, 0)
    nearest = min(entry["box"] for entry in proposed(api, project))
    assert nearest == pytest.approx([5, 0, -0.95, 4, 2, 1.5, 0], abs=1e-3)


@on_sqlite
def test_files_that_are_no_labels_are_refused_with_the_choices(api, project):
    api.add_frames(project, [{}])
    assert "ASAM OpenLABEL" in send(api, project, b"{}", "a.json").json()["detail"]
    results = '{"meta": {}, "results": {"t": [{"sample_token": "t", "detection_name": "car"}]}}'
    assert "only into lidar" in send(api, project, results, "r.json").json()["detail"]


@on_sqlite
def test_a_named_photo_is_not_taken_for_one_in_another_folder(api, project):
    media = api.upload()
    api.push(project, [{"name": name, "media": media} for name in ("left/1.jpg", "left/1.png")])

    def matched(uri):
        frame = {"frame_properties": {"streams": {"c": {"type": "camera", "uri": uri}}}}
        document = {"openlabel": {"frames": {n: frame | {"objects": {}} for n in "01"}}}
        imported(api, project, json.dumps(document), "labels.json")
        return [frame["name"] for frame in api.frames(project, status="done")]

    assert matched("right/1.jpg") == []
    assert matched("C:\\drives\\left\\1.png") == ["left/1.png"]


@on_sqlite
def test_the_commands_export_and_import(api, server, tmp_path, capsys):
    folder = write_files(tmp_path / "kitti", kitti_object_files())
    project = project_of(api, server, folder, labels=False)
    data, out = server.settings.data_dir, tmp_path / "out.zip"
    import_files(folder / "label_2", data=data)
    assert "KITTI object: 2 frames imported, with 2 boxes" in capsys.readouterr().out
    export(format_name="nuscenes", out=out, data=data)
    assert "Note: Frames with no ego pose" in capsys.readouterr().out
    with pytest.raises(InputError, match="exists"):
        export(out=out, data=data)
    assert counts(imported(api, project, out.read_bytes())) == (0, 2, 0, 0, 0)


@needs_data
@on_sqlite
def test_vicomtechs_openlabel_of_a_kitti_drive_agrees_with_kittis_own_file(api):
    frames = [{"name": f"{n:06d}.bin", "scene": "0012", "index": n} for n in (0, 40)]
    ours, theirs = (api.create_project(kind="lidar", classes=["x"], detectors=[]) for _ in "12")
    for project in (ours, theirs):
        label_frames(api, project, frames)
    # Drives 0001 and 0012 were recorded on one day, with one calibration.
    kitti = {
        "label_02/0012.txt": (DATA / "formats/kitti/tracking/label_02/0012.txt").read_bytes(),
        "calib/0012.txt": (DATA / "lidar/kitti-tracking/calib/0001.txt").read_bytes(),
    }
    imported(api, ours, kitti)
    path = DATA / "formats/openlabel/openlabel100_kitti_tracking_0012.json"
    assert counts(imported(api, theirs, path.read_bytes(), path.name))[0] == 2
    found = [[o for o in objects if o["label"] != "Egocar"] for objects in labels_of(api, theirs)]
    assert_same_labels(found, labels_of(api, ours), 0.03, ("label", "track"))


@needs_data
@on_sqlite
def test_a_rail_data_sets_openlabel_gives_cuboids_to_scans_and_boxes_to_photos(api):
    path = DATA / "formats/openlabel/osdar23_1_calibration_1.1_labels.json.gz"
    frame = json.loads(gzip.decompress(path.read_bytes()))["openlabel"]["frames"]["12"]
    shapes = [entry["object_data"] for entry in frame["objects"].values()]
    files = {name: s["uri"][1:] for name, s in frame["frame_properties"]["streams"].items()}
    scans, photos = api.create_project(kind="lidar"), api.create_project()
    label_frames(api, scans, [{"name": files["lidar"]}])
    api.push(photos, [{"name": files["ir_left"], "media": api.upload()}])

    report = imported(api, scans, path.read_bytes(), path.name)
    assert any(note.startswith("Only cuboid is kept, not bbox, poly2d") for note in report["notes"])
    [cuboids] = labels_of(api, scans)
    assert len(cuboids) == sum("cuboid" in entry for entry in shapes)
    assert cuboids[0]["box"] == [242.67, 38.65, 3.08, 0.6, 0.9, 7, 0]
    assert cuboids[0]["attributes"]["occlusion"] == "50-75 %"
    imported(api, photos, path.read_bytes(), path.name)
    in_view = [b for e in shapes for b in e.get("bbox", ()) if b["coordinate_system"] == "ir_left"]
    assert len(labels_of(api, photos)[0]) == len(in_view)


@on_sqlite
def test_another_exports_list_beside_the_import_is_not_applied(api, server, tmp_path):
    project = api.create_project(kind="lidar", detectors=[])
    frames = [{"name": "000001.bin", "objects": [("car", CAR_BOX, {})]}, {"name": "000002.bin"}]
    label_frames(api, project, frames)
    vendor = {"vendor/000002.txt": CAR_ROW, "vendor/calib/000002.txt": CALIBRATION}
    folder = write_files(tmp_path / "downloads", exported(api, project, "kitti-object") | vendor)
    import_files(folder / "vendor", data=server.settings.data_dir)
    assert [frame["revision"] for frame in api.frames(project)] == [1, 1]


@on_sqlite
def test_imported_numbers_stay_on_their_frame(api):
    project = api.create_project(kind="lidar", detectors=[])
    label_frames(api, project, [{"name": f"{n}.bin", "scene": "0001", "index": n} for n in (0, 1)])
    name, _, _, *rest = CAR_ROW.split()
    row = " ".join(["0", "1", name, "2", "2", *rest])
    imported(api, project, {"label_02/0001.txt": row, "calib/0001.txt": CALIBRATION})
    [carried] = api.next(project)["objects"]
    assert (carried["track"], carried["attributes"]) == (1, {"occluded": True})
