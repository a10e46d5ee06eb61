"""Frames a second through PostgreSQL and Celery, beside `fuselabel detect` on the same photos.

python -m benchmarks.worker_rate FOLDER SPEC... [--frames N]
"""

import argparse
import re
import tempfile
import time
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path

from fuselabel.formats.images import find_images
from tests.support.live import LiveServer, run
from tests.support.services import PostgreSQL, Redis


def detect_rate(folder: Path, photos: list[Path], bank: list[str]) -> float:
    (folder / "photos").mkdir(exist_ok=True)
    for number, photo in enumerate(photos):
        link = folder / "photos" / f"{number}{photo.suffix}"
        link.unlink(missing_ok=True)
        link.symlink_to(photo.resolve())
    result = run("detect", folder / "photos", *bank, "--out", tempfile.mkdtemp(dir=folder))
    rate = re.search(r"at ([\d.]+) a second", result.stdout)
    assert rate, result.stderr
    return float(rate[1])


def server_rate(folder: Path, photos: list[Path], specs: list[str]) -> float:
    """From the first job until every frame is detected and fused, with the models loaded."""
    with ExitStack() as running:
        database, broker = PostgreSQL(), Redis()
        running.callback(database.stop)
        running.callback(broker.kill)
        server = LiveServer(folder, database_url=database.new_database(), broker_url=broker.url)
        api = running.enter_context(server).api
        api.post("/projects", {"name": "Rate", "detectors": []})
        api.post("/projects/1/detection/pause")
        for spec in specs:
            assert server.run("detector", "add", spec).returncode == 0
        media = {photo: api.upload(photo.read_bytes()) for photo in set(photos)}

        def seconds_for(prefix: str, batch: list[Path]) -> float:
            api.push(1, [{"name": f"{prefix}{n}", "media": media[p]} for n, p in enumerate(batch)])
            started = time.perf_counter()
            api.post("/projects/1/detection/resume")
            while (progress := api.progress(1))["detection"]["queued"] or progress["learning"]:
                time.sleep(0.5)
            return time.perf_counter() - started

        seconds_for("loading ", photos[:1])
        return len(photos) / seconds_for("", photos)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("specs", nargs="+")
    parser.add_argument("--frames", type=int, default=100, help="the folder repeats if need be")
    options = parser.parse_args()
    photos = list(islice(cycle(find_images(options.folder)), options.frames))
    bank = [word for spec in options.specs for word in ("--detector", spec)]
    with tempfile.TemporaryDirectory() as folder:
        # The first run fills the cache of compiled models.
        detect_rate(Path(folder), photos[:8], bank)
        alone = detect_rate(Path(folder), photos, bank)
        served = server_rate(Path(folder), photos, options.specs)
    print(f"detect {alone:.2f} frames/s; server {served:.2f}; ratio {served / alone:.2f}")


if __name__ == "__main__":
    main()
