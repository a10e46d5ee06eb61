"""Import and export of a made-up lidar project: `python -m benchmarks.dataset_speed [FRAMES]`.

Scenes have 200 frames, each with 20 tracked cars, a camera and a pose. All frames share one scan
of 120,000 points. Rates are per second of processor time, on SQLite.
"""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

from fuselabel.server.context import Server
from fuselabel.server.exports.schemas import ExportOptions
from fuselabel.server.exports.service import plan_export
from fuselabel.server.frames.ingest import add_frames
from fuselabel.server.frames.schemas import PushedFrame
from fuselabel.server.imports.schemas import ImportOptions
from fuselabel.server.imports.service import import_path
from fuselabel.server.media.service import add_media
from fuselabel.server.projects.schemas import NewProject
from fuselabel.server.projects.service import create_project
from fuselabel.server.settings import Settings
from tests.support.api import image_bytes
from tests.support.datasets import CALIBRATION, write_files
from tests.support.scans import camera, road

FRAMES_PER_SCENE, CARS = 200, 20


def add_project(server, scenes):
    scan = add_media(server.database, server.media, name="a.bin", content=road(120_000).tobytes())
    photo = add_media(server.database, server.media, name="a.jpg", content=image_bytes())
    rig = {"media": scan, "cameras": [camera(photo)], "ego_pose": np.eye(4).tolist()}
    with server.database.write() as session:
        new = NewProject(name="Speed", kind="lidar", classes=["Car"], detectors=[])
        project = create_project(session, new=new, default_bank=False, default_embedder=False)
        for scene in scenes:
            places = ({"scene": scene, "index": n} for n in range(FRAMES_PER_SCENE))
            frames = [PushedFrame(name=f"{scene}/{p['index']}.bin", **p, **rig) for p in places]
            add_frames(session, project_id=project, frames=frames)
    return project


def kitti_files(scenes, score):
    rows = "".join(
        f"{n} {car} Car 0 0 0 0 0 9 9 1.5 2 4 {3 * car - 30} 1.7 {5 + n / 9} 1 {score}\n"
        for n in range(FRAMES_PER_SCENE)
        for car in range(CARS)
    )
    contents = {"label_02": rows, "calib": CALIBRATION}
    return {f"{home}/{scene}.txt": text for scene in scenes for home, text in contents.items()}


def main(frame_count, folder):
    server = Server.open(Settings(data_dir=folder / "data", database_url=None, broker_url=None))
    scenes = [f"{number:04d}" for number in range(frame_count // FRAMES_PER_SCENE)]
    project = add_project(server, scenes)

    def timed(title, work, *arguments):
        start = time.process_time()
        result = work(*arguments)
        print(f"{title}: {frame_count / (time.process_time() - start):,.0f} frames/s")
        return result

    def load(source, detector=None):
        options = ImportOptions(detector=detector)
        ids = {"project_id": project, "user_id": server.administrator_id}
        report = import_path(server.database, **ids, source=source, options=options, folder=folder)
        assert report.imported + report.unchanged == frame_count, report

    def save(name):
        export = plan_export(
            server.database, project_id=project, options=ExportOptions(format=name)
        )
        with (folder / export.file_name).open("wb") as file:
            file.writelines(export.chunks())
        return folder / export.file_name

    timed("import results", load, write_files(folder / "found", kitti_files(scenes, 0.9)), "a")
    labels = write_files(folder / "labels", kitti_files(scenes, ""))
    timed("import labels", load, labels)
    timed("import labels again", load, labels)
    for name in ("kitti-object", "kitti-tracking", "nuscenes", "openlabel"):
        path = timed(f"export {name}", save, name)
        if not name.startswith("kitti"):
            timed(f"read {name}", load, path)
        tracemalloc.start()
        save(name)
        print(f"export {name}: {tracemalloc.get_traced_memory()[1] / 2**20:.0f} MiB at most")
        tracemalloc.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 2000, Path(scratch))
