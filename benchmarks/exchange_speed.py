"""Push, import and export against a running server, through the client and through the commands.

python -m benchmarks.exchange_speed [--frames 1000 5000] [--database postgresql] [--scene 40]
"""

import argparse
import json
import os
import sys
import tempfile
import time
from contextlib import ExitStack, redirect_stdout, suppress
from pathlib import Path

import numpy as np
import psutil

import fuselabel
from benchmarks.index_speed import write_photos
from tests.support.live import LiveServer, run
from tests.support.services import PostgreSQL, wait_for

BOXES = 15
CLASSES = ["car", "person", "truck"]


def write_coco(path, names, scored):
    rng = np.random.default_rng(0)
    boxes = rng.uniform((0, 0, 5, 5), (120, 80, 40, 40), (len(names) * BOXES, 4)).round(2).tolist()
    annotations = [
        {"id": n, "image_id": n // BOXES, "category_id": n % 3 + 1, "bbox": box}
        | ({"score": 0.5 + n % 50 / 100} if scored else {})
        for n, box in enumerate(boxes)
    ]
    document = {
        "images": [{"id": n, "file_name": name} for n, name in enumerate(names)],
        "categories": [{"id": n, "name": name} for n, name in enumerate(CLASSES, start=1)],
        "annotations": annotations,
    }
    path.write_text(json.dumps(document))
    return path


def processor_seconds(processes):
    """Of this process and its finished commands, and of the API and the database."""
    total = sum(os.times()[:4])
    for process in processes():
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def measure(folder, frame_count, scene_length, postgresql):
    settings = {"database_url": postgresql.new_database()} if postgresql else {}
    photos, rows = folder / "photos", []
    write_photos(photos, range(frame_count))
    for path in list(photos.rglob("*.jpg")) if scene_length else ():
        (scene := photos / f"scene {int(path.stem) // scene_length}").mkdir(exist_ok=True)
        path.rename(scene / path.name)
    names = [path.relative_to(photos).as_posix() for path in sorted(photos.rglob("*.jpg"))]
    labels = write_coco(folder / "labels.json", names, scored=False)
    results = write_coco(folder / "results.json", names, scored=True)
    with LiveServer(folder, "--no-detectors", **settings) as server:
        api, client = (
            psutil.Process(server.process.popen.pid),
            fuselabel.Client(server.url, server.token),
        )
        database = psutil.Process(postgresql.process.pid) if postgresql else None
        project = client.create_project("Speed", classes=CLASSES, detectors=[])

        def processes():
            return [api, *([database, *database.children()] if database else [])]

        def timed(name, action):
            wait_for(lambda: not project.progress()["learning"], "the background jobs", 3600)
            started, spent = time.monotonic(), processor_seconds(processes)
            report = action()
            seconds, spent = time.monotonic() - started, processor_seconds(processes) - spent
            assert not getattr(report, "errors", None), report
            rows.append(
                f"| {name} | {frame_count:,} | {frame_count / seconds:,.0f} "
                f"| {frame_count / spent:,.0f} | {api.memory_info().rss / 2**20:.0f} |"
            )

        def command(*arguments):
            done = run(*arguments, url=server.url, token=server.token)
            assert done.returncode == 0, done.stdout + done.stderr

        def export(**options):
            assert project.export(folder, replace=True, **options).frames == frame_count

        scenes = bool(scene_length)
        timed("client: push", lambda: project.push_folder(photos, scenes=scenes))
        timed("command: push again", lambda: command("push", photos, *["--scenes"] * scenes))
        timed("client: import results", lambda: project.import_files(results, detector="a"))
        timed("client: import labels", lambda: project.import_files(labels))
        timed("command: import labels again", lambda: command("import", labels))
        timed("client: export COCO", export)
        timed("client: export COCO again", export)
        timed("command: export COCO", lambda: command("export", "--out", folder, "--force"))
        timed("client: export COCO with provenance", lambda: export(provenance=True))
        timed("client: export YOLO with photos", lambda: export(format="yolo", media=True))
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, nargs="+", default=[1000, 5000])
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="postgresql")
    parser.add_argument("--scene", type=int, default=0, help="Frames in a scene; 0 for no scenes")
    options = parser.parse_args()
    table = ["| | frames | frames/s | frames per processor second | API, MiB |", "|---" * 5 + "|"]
    # The server's log stays out of the table.
    with redirect_stdout(sys.stderr), ExitStack() as stack:
        postgresql = PostgreSQL() if options.database == "postgresql" else None
        if postgresql:
            stack.callback(postgresql.stop)
        for frame_count in options.frames:
            with tempfile.TemporaryDirectory() as scratch:
                table += measure(Path(scratch), frame_count, options.scene, postgresql)
    print(*table, sep="\n")


if __name__ == "__main__":
    main()
