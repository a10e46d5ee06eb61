"""The 2D readers and writers beside others': `python -m benchmarks.format_speed [FRAMES]`.

Frames have 15 made-up boxes. Rates are frames per second of processor time, the best of three
runs. Readers start from a folder and include its recognition; writers end with files on disk.
"""

import contextlib
import io
import shutil
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

from fuselabel import telemetry
from fuselabel.formats.catalogue import WRITERS
from fuselabel.formats.dataset import LabelledFrame, LabelledObject
from fuselabel.formats.writing import Scene, Writing
from tests.support.api import image_bytes
from tests.support.label_sets import FLAT_FORMATS, read, write

SIZE, BOXES, CLASSES = (1280, 720), 15, [f"class{n}" for n in range(10)]
PHOTOS = {"coco": "images", "yolo": "images/train", "voc": "JPEGImages"}


def made_up_frames(count, photo=""):
    corners = np.random.default_rng(0).uniform(0, 350, (100, BOXES, 4)).round(2)
    corners[..., 2:] += corners[..., :2] + 5
    for n in range(count):
        boxes = corners[n % 100].round(2).tolist()
        objects = [LabelledObject(k % 10, box, {}) for k, box in enumerate(boxes)]
        yield LabelledFrame(n + 1, f"{n:06}.jpg", *SIZE, objects, photo)


def rate(count, work, before=lambda: None):
    times = []
    for _ in range(3):
        before()
        start = time.process_time()
        with contextlib.redirect_stdout(io.StringIO()):
            work()
        times.append(time.process_time() - start)
    return count / min(times)


def stream(to, frames):
    """The writer alone, with its output thrown away."""
    scene = Scene(None, 0, lambda with_objects=True: frames())
    writing = Writing("Speed", "image", CLASSES, [scene], lambda: (f.name for f in frames()), None)
    for _, content in WRITERS[to].files(writing):
        for _ in () if isinstance(content, bytes) else content:
            pass


def peak_mib(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def beside_others(to, home, frames):
    from pycocotools.coco import COCO
    from supervision import DetectionDataset

    count, out = len(frames), home / "again"
    write(home / to, to, frames, CLASSES, media=True)
    photos = str(home / to / PHOTOS[to])
    places = {"coco": ["annotations.json"], "yolo": ["labels/train", "data.yaml"]}
    names = places.get(to, ["Annotations"])
    own_name = to.replace("voc", "pascal_voc")

    def load():
        paths = (str(home / to / name) for name in names)
        return getattr(DetectionDataset, f"from_{own_name}")(photos, *paths)

    def clear():
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()

    # Like the others, ours opens the photos for YOLO and VOC, and not for COCO.
    source = home / "labels/coco/annotations.json" if to == "coco" else home / to
    data, targets = load(), [str(out / name) for name in names]
    ours = rate(count, lambda: read(source))
    theirs = rate(count, load)
    print(f"read {to}: {ours:,.0f}; supervision {theirs:,.0f} ({ours / theirs:.1f}×)")
    if to == "coco":
        theirs = rate(count, lambda: COCO(source))
        print(f"read coco: pycocotools {theirs:,.0f} ({ours / theirs:.1f}×)")
    ours = rate(count, lambda: write(out, to, frames, CLASSES), clear)
    theirs = rate(count, lambda: getattr(data, f"as_{own_name}")(None, *targets), clear)
    print(f"write {to}: {ours:,.0f}; supervision {theirs:,.0f} ({ours / theirs:.1f}×)")


def main(count):
    telemetry.turn_off()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        (photo := home / "photo.jpg").write_bytes(image_bytes(SIZE))
        frames = list(made_up_frames(count, str(photo)))
        for to in FLAT_FORMATS:
            write(home / "labels" / to, to, frames, CLASSES)
            alone = rate(count, lambda to=to: stream(to, lambda: iter(frames)))
            memory = peak_mib(lambda to=to: stream(to, lambda: made_up_frames(count)))
            reading = rate(count, lambda to=to: read(home / "labels" / to, size=SIZE))
            print(f"{to}: writer alone {alone:,.0f}, in {memory:.1f} MiB; reader {reading:,.0f}")
        for to in PHOTOS:
            beside_others(to, home, frames)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
