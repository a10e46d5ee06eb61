"""Both layouts, with an empty file for a frame that was found empty."""

from collections import defaultdict
from collections.abc import Iterator

import yaml

from fuselabel.formats.dataset import LabelledFrame
from fuselabel.formats.photo_writing import Room, Stems, class_lines, photo_file
from fuselabel.formats.writing import File, Spool, Writing

ROOM = Room(scores=True)
DARKNET_SPLITS = {"val": "valid"}


def write_ultralytics(writing: Writing) -> Iterator[File]:
    stems, used = Stems(writing), set()
    for frame in writing.frames():
        (stem, extension), split = stems.of(frame), frame.split or "train"
        used.add(split)
        yield f"labels/{split}/{stem}.txt", _lines(writing, frame)
        yield from photo_file(writing, frame, f"images/{split}/{stem}{extension}")
    lines = ["train: images/train"]
    if "val" in used:
        lines.append("val: images/val")
    else:
        writing.notes.add("No frame is set aside for validation, so `val` is the training set")
        lines.append("val: images/train")
    lines += ["test: images/test"] * ("test" in used) + ["names:"]
    for label, name in enumerate(writing.classes):
        # Quoted, since YAML would take `no` for a switch and `007` for a number.
        quoted = yaml.safe_dump(name, default_style='"', allow_unicode=True, width=2**30)
        lines.append(f"  {label}: {quoted.strip()}")
    yield "data.yaml", "".join(f"{line}\n" for line in lines).encode()


def write_darknet(writing: Writing) -> Iterator[File]:
    stems, lists = Stems(writing), defaultdict[str, Spool](Spool)
    for frame in writing.frames():
        stem, extension = stems.of(frame)
        split = frame.split or "train"
        split = DARKNET_SPLITS.get(split, split)
        yield f"obj_{split}_data/{stem}.txt", _lines(writing, frame)
        yield from photo_file(writing, frame, f"obj_{split}_data/{stem}{extension}")
        lists[split].write(f"data/obj_{split}_data/{stem}{extension}\n".encode())
    for split, spool in lists.items():
        yield f"{split}.txt", spool.chunks(b"", b"")
    settings = {"classes": len(writing.classes), **{split: f"data/{split}.txt" for split in lists}}
    settings |= {"names": "data/obj.names", "backup": "backup/"}
    yield "obj.data", "".join(f"{key} = {value}\n" for key, value in settings.items()).encode()
    yield "obj.names", class_lines(writing)


def _lines(writing: Writing, frame: LabelledFrame) -> bytes:
    lines, width, height = [], frame.width, frame.height
    for entry in ROOM.objects(writing, frame):
        assert width
        assert height
        x1, y1, x2, y2 = entry.box
        if x1 < 0 or y1 < 0 or x2 > width or y2 > height:
            # ultralytics passes over a whole photo for one such box.
            x1, y1, x2, y2 = max(x1, 0), max(y1, 0), min(x2, width), min(y2, height)
            if x1 >= x2 or y1 >= y2:
                writing.notes.add("Boxes wholly outside their photo are left out", "box")
                continue
            writing.notes.add("Boxes that reach past their photo are cut to it", "box")
        score = "" if entry.score is None else f" {entry.score:.6f}"
        lines.append(
            f"{entry.label} {(x1 + x2) / 2 / width:.6f} {(y1 + y2) / 2 / height:.6f} "
            f"{(x2 - x1) / width:.6f} {(y2 - y1) / height:.6f}{score}\n"
        )
    return "".join(lines).encode()
