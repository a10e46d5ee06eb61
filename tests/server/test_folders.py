import shutil
import threading
from pathlib import Path

import numpy as np
import pytest

from fuselabel.cli.folder_project import FolderProject
from fuselabel.errors import InputError
from fuselabel.points.cues import count_points
from fuselabel.server.frames.folders import Folder, FolderOptions
from fuselabel.server.frames.schemas import PushResult
from fuselabel.server.media.scans import load_points
from tests.support.api import image_bytes
from tests.support.scans import road, write_video

LIDAR = Path(__file__).parents[3] / "shared" / "data" / "lidar"
needs_data = pytest.mark.skipif(not LIDAR.is_dir(), reason="needs the shared data")


@pytest.fixture
def up(server):
    def read(path, classes="", **options):
        wanted = FolderProject(Folder(path, FolderOptions(**options)), classes, None)
        settings = server.settings.model_copy(update={"default_detectors": False})
        with server.database.write() as session:
            project = wanted.create_or_update(session, settings=settings)
        total = PushResult()
        for report in wanted.folder.add_to(server, project_id=project, stopping=threading.Event()):
            total.add(report.frames)
        return project, total

    return read


def places(api, project):
    return {frame["name"]: (frame["scene"], frame["index"]) for frame in api.frames(project)}


def test_videos_become_scenes_and_so_do_folders_on_request(api, up, tmp_path):
    folder = tmp_path / "drives"
    for name in ("a/cam2_10.jpg", "a/cam2_7.jpg", "b/x.jpg", "b/y.jpg"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(image_bytes())
    write_video(folder / "clip.mp4").rename(folder / "clip.MP4")
    (folder / "broken.mov").write_text("no video")
    project, result = up(folder, video_rate=2, folders_are_scenes=True)
    assert places(api, project) == {
        "a/cam2_7.jpg": ("a", 7),
        "a/cam2_10.jpg": ("a", 10),
        "b/x.jpg": ("b", None),
        "b/y.jpg": ("b", None),
        "clip.MP4/000000.jpg": ("clip.MP4", 0),
        "clip.MP4/000015.jpg": ("clip.MP4", 15),
    }
    assert [error.name for error in result.errors] == ["broken.mov"]


def test_a_plain_folder_of_scans_keeps_all_but_the_broken_one(api, up, tmp_path):
    folder = tmp_path / "scans"
    folder.mkdir()
    for number in (1, 2):
        (folder / f"{number}.bin").write_bytes(road(seed=number).tobytes())
    (folder / "3.bin").write_bytes(road().tobytes()[:-4])
    project, result = up(folder, folders_are_scenes=True)
    assert places(api, project) == {"1.bin": ("scans", 1), "2.bin": ("scans", 2)}
    assert [(e.name, "cut short" in e.message) for e in result.errors] == [("3.bin", True)]

    shutil.rmtree(folder)
    folder.mkdir()
    (folder / "1.jpg").write_bytes(image_bytes())
    with pytest.raises(InputError, match="its project is for lidar"):
        up(folder)


@needs_data
@pytest.mark.parametrize(("name", "cameras"), [("kitti-object", 1), ("nuscenes-sample", 6)])
def test_a_data_sets_labels_sit_on_its_stored_points(api, server, up, name, cameras):
    project, result = up(LIDAR / name, labels=False)
    assert (result.errors, api.frames(project, status="done")) == ([], [])
    assert up(LIDAR / name)[1] == PushResult(unchanged=result.created)
    task = api.open(api.frames(project, status="done")[0]["id"])
    assert len(task["frame"]["cameras"]) == cameras
    with server.database.read() as session:
        points = load_points(session, task["frame"]["media"])
    boxes = np.array([entry["box"] for entry in task["objects"] if not entry["ignore"]])
    assert np.mean(count_points(points.xyz, points.heights + 1, boxes) > 0) > 0.9


@needs_data
def test_a_second_start_adds_none_of_the_data_sets_classes_to_those_chosen(api, up):
    for classes in ("car,person", ""):
        project, _ = up(LIDAR / "kitti-object", classes, labels=False)
    assert [entry["name"] for entry in api.project(project)["classes"]] == ["car", "person"]
