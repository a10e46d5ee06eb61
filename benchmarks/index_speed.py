"""Indexing a folder in place, beside only hashing its files; and a backup of the result.

python -m benchmarks.index_speed [--photos 100000]
"""

import argparse
import hashlib
import io
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from tests.support.live import FUSELABEL, environment

PER_FOLDER = 1000


def write_photos(folder, numbers):
    """One JPEG of a few kilobytes, with a comment that makes each file different."""
    noise = np.random.default_rng(0).integers(0, 255, (8, 8, 3), np.uint8)
    Image.fromarray(noise).resize((160, 120)).save(jpeg := io.BytesIO(), "JPEG", comment=b"#" * 9)
    for number in numbers:
        path = folder / f"drive {number // PER_FOLDER}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(jpeg.getvalue().replace(b"#" * 9, b"%09d" % number, 1))


def measure(name, *arguments):
    started = time.monotonic()
    command = [FUSELABEL, *map(str, arguments)]
    process = subprocess.Popen(command, env=environment(), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    print(
        f"{name}: {time.monotonic() - started:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of "
        f"processor, {usage.ru_maxrss / 1024:.0f} MiB",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=100_000)
    count = parser.parse_args().photos
    with tempfile.TemporaryDirectory() as scratch:
        photos, data = Path(scratch, "photos"), Path(scratch, "data")
        write_photos(photos, range(count))
        started = time.process_time()
        for path in photos.rglob("*.jpg"):
            hashlib.sha256(path.read_bytes())
        print(f"reading and hashing alone: {time.process_time() - started:.1f} s of processor")
        index = ("index", photos, "--no-detectors", "--classes", "car", "--data", data)
        measure(f"{count:,} photos", *index)
        write_photos(photos, range(count, count + PER_FOLDER))
        measure(f"again, with {PER_FOLDER:,} more", *index)
        backup = Path(scratch, "backup.tar")
        measure("backup, without the photos", "backup", backup, "--data", data)
        measure("restore", "restore", backup, "--data", Path(scratch, "restored"))


if __name__ == "__main__":
    main()
