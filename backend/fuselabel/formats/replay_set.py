"""Read a replay set: several detectors' outputs, and true labels, on the same frames.

The folder holds gzipped CSV files, where BOX is `x1,y1,x2,y2` or `x,y,z,length,width,height,yaw`:

    frames.csv.gz     scene, frame, and for images width, height
    truth.csv.gz      scene, frame, label, BOX, track, ignore
    det-NAME.csv.gz   scene, frame, label, BOX, score
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from fuselabel.errors import InputError
from fuselabel.formats.replay_writer import CUBOID_COLUMNS, FRAME_KEY, RECTANGLE_COLUMNS
from fuselabel.formats.tables import Table
from fuselabel.fusion import Bank, Detections, Detector, Frame
from fuselabel.geometry import Floats, Ints


class Truth(NamedTuple):
    boxes: Floats
    labels: Ints
    ignored: Floats
    tracks: Ints | None = None
    """Numbered across the set, or -1. Only for scoring: the learner never sees them."""


@dataclass(frozen=True)
class ReplaySet:
    """Frames as listed. Class and detector ids index the name lists, which are sorted."""

    keys: list[tuple[str, str]]
    frames: list[Frame]
    truths: list[Truth]
    bank: Bank
    class_names: list[str]
    detector_names: list[str]
    box_columns: tuple[str, ...]


def _track_numbers(truth: Table) -> Ints:
    if "track" not in truth.header:
        return np.full(len(truth.rows), -1)
    names = truth.text("track")
    numbers = pd.MultiIndex.from_arrays([truth.text("scene"), names]).factorize()[0]
    return np.where(names.isin(["", "-1"]), -1, numbers)


def read_replay_set(folder: Path) -> ReplaySet:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    listing, truth = Table(folder / "frames.csv.gz"), Table(folder / "truth.csv.gz")
    tables = {path.name[4:-7]: Table(path) for path in sorted(folder.glob("det-*.csv.gz"))}
    if not tables:
        raise InputError(f"{folder} has no det-NAME.csv.gz file")
    keys = listing.keys()
    if keys.empty:
        raise InputError(f"{listing.name} lists no frame")
    listing.refuse(keys.duplicated(), FRAME_KEY, "is listed twice")
    columns = CUBOID_COLUMNS if "yaw" in truth.header else RECTANGLE_COLUMNS

    ignored = truth.ignore_marks()
    true_labels = truth.labels(~ignored)
    labels = [table.labels() for table in tables.values()]
    names = pd.Index(sorted(set(true_labels[~ignored]).union(*(c.unique() for c in labels))))
    boxes, ids = truth.boxes(columns), names.get_indexer(pd.Index(true_labels))
    truths, tracks = [], _track_numbers(truth)
    for rows in truth.rows_by_frame(keys):
        real = rows[~ignored[rows]]
        truths.append(Truth(boxes[real], ids[real], boxes[rows[ignored[rows]]], tracks[real]))

    detectors, found = [], []
    for detector_id, (table, column) in enumerate(zip(tables.values(), labels, strict=True)):
        boxes, scores = table.boxes(columns), table.numbers("score")
        ids = names.get_indexer(pd.Index(column))
        detectors.append(Detector(detector_id, tuple(np.unique(ids).tolist())))
        found.append([Detections(boxes[r], ids[r], scores[r]) for r in table.rows_by_frame(keys)])

    sizes: Sequence[tuple[float, float] | None] = [None] * len(keys)
    if columns == RECTANGLE_COLUMNS:
        widths, heights = listing.numbers("width"), listing.numbers("height")
        listing.refuse((widths <= 0) | (heights <= 0), ["width", "height"], "is no image size")
        sizes = list(zip(widths.tolist(), heights.tolist(), strict=True))
    return ReplaySet(
        keys=list(keys),
        frames=[
            Frame(dict(enumerate(parts)), size) for size, *parts in zip(sizes, *found, strict=True)
        ],
        truths=truths,
        bank=Bank(tuple(detectors), tuple(range(len(names)))),
        class_names=list(names),
        detector_names=list(tables),
        box_columns=columns,
    )
