"""Made-up lidar data sets, and the calls that take them in and out."""

import io
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest

from fuselabel.server.frames.folders import Folder, FolderOptions
from tests.support.api import drawn, image_bytes
from tests.support.scans import road

DATA = Path(__file__).parents[2].parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is absent")
on_sqlite = pytest.mark.parametrize("server", ["sqlite"], indirect=True)

# The colour camera is 10 cm left of the reference camera, which is 30 cm ahead of the lidar.
CALIBRATION = """\
P0: 500 0 320 0 0 500 240 0 0 0 1 0
P1: 500 0 320 -250 0 500 240 0 0 0 1 0
P2: 500 0 320 50 0 500 240 0 0 0 1 0
P3: 500 0 320 -200 0 500 240 0 0 0 1 0
R0_rect: 1 0 0 0 1 0 0 0 1
Tr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 -0.3
Tr_imu_to_velo: 1 0 0 -1 0 1 0 0 0 0 1 -0.8
"""
CAR_ROW = "Car 0.00 2 -1.57 250 200 390 320 1.5 2 4 0 1.75 9.7 -1.570796"
CAR_BOX = [10, 0, -1, 4, 2, 1.5, 0]
DONT_CARE_ROW = "DontCare -1 -1 -10 10 20 30 40 -1 -1 -1 -1000 -1000 -1000 -10"


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def kitti_object_files(prefix="", count=2, labels=True):
    files = {}
    for number in range(count):
        files[f"{prefix}velodyne/{number:06d}.bin"] = road().tobytes()
        files[f"{prefix}image_2/{number:06d}.png"] = image_bytes(file_format="PNG")
        files[f"{prefix}calib/{number:06d}.txt"] = CALIBRATION
        if labels:
            files[f"{prefix}label_2/{number:06d}.txt"] = f"{CAR_ROW}\n{DONT_CARE_ROW}\n"
    return files


def kitti_tracking_files(prefix="", drive="0003", labels=True):
    """Four frames, a metre apart, driving north. Frame 1 is empty; the labels stop at frame 2."""
    latitudes = 49 + np.degrees(np.arange(4) / 6_378_137)
    files = {
        f"{prefix}calib/{drive}.txt": CALIBRATION.replace("R0_rect:", "R_rect"),
        f"{prefix}oxts/{drive}.txt": "".join(f"{n} 8.4 100 0 0 {np.pi / 2}\n" for n in latitudes),
    }
    if labels:
        files[f"{prefix}label_02/{drive}.txt"] = f"0 7 {CAR_ROW}\n2 7 {CAR_ROW}\n"
    for number in range(4):
        files[f"{prefix}velodyne/{drive}/{number:06d}.bin"] = road().tobytes()
        files[f"{prefix}image_02/{drive}/{number:06d}.png"] = image_bytes(file_format="PNG")
    return files


def project_of(api, server, folder, labels=True):
    project = api.create_project(kind="lidar", classes=[], detectors=[])
    source = Folder(folder, FolderOptions(labels=labels))
    for report in source.add_to(server, project_id=project, stopping=threading.Event()):
        assert report.frames.errors == []
    return project


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def send(api, project, content, name="labels.zip", **options):
    content = zipped(content) if isinstance(content, dict) else content
    path = f"/api/projects/{project}/import"
    return api.http.post(path, params={"name": name, **options}, content=content)


def imported(api, project, content, name="labels.zip", **options):
    response = send(api, project, content, name, **options)
    assert response.is_success, response.text
    return response.json()


def download(api, project, format_name, media=False):
    query = {"format": format_name, "media": media}
    response = api.http.get(f"/api/projects/{project}/export", params=query)
    assert response.is_success, response.text
    return response.content


def exported(api, project, format_name, media=False):
    with zipfile.ZipFile(io.BytesIO(download(api, project, format_name, media))) as archive:
        assert len(set(archive.namelist())) == len(archive.namelist())
        return {name: archive.read(name) for name in archive.namelist()}


def labels_of(api, project):
    """The objects of the submitted frames, in the order of the frames."""
    return [api.open(frame["id"])["objects"] for frame in api.frames(project, status="done")]


def assert_same_labels(found, wanted, tolerance=1e-4, fields=("label",)):
    assert [len(objects) for objects in found] == [len(objects) for objects in wanted]
    for new, old in zip(sum(found, []), sum(wanted, []), strict=True):  # noqa: RUF017
        difference = np.subtract(new["box"], old["box"])
        difference[6:] = np.angle(np.exp(1j * difference[6:]))
        assert np.abs(difference).max() < tolerance
        assert [new[field] for field in fields] == [old[field] for field in fields]


def label_frames(api, project, frames):
    """Push frames, and submit each one's `objects`, given as (class, box, other fields)."""
    scan = api.upload(road().tobytes(), "scan.bin")
    bodies = [{"media": scan} | {k: v for k, v in f.items() if k != "objects"} for f in frames]
    assert api.push(project, bodies)["errors"] == []
    ids = {frame["name"]: frame["id"] for frame in api.frames(project)}
    for frame in frames:
        if "objects" in frame:
            objects = [drawn(label, box) | fields for label, box, fields in frame["objects"]]
            api.submit(api.open(ids[frame["name"]]), objects)
