"""Read a replay set: several detectors' outputs, and true labels, on the same frames.

The folder holds gzipped CSV files, where BOX is `x1,y1,x2,y2` or `x,y,z,length,width,height,yaw`:

    frames.csv.gz     scene, frame, and for images width, height
    truth.csv.gz      scene, frame, label, BOX, track, ignore
    det-NAME.csv.gz   scene, frame, label, BOX, score
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from fuselabel.errors import InputError
from fuselabel.formats.replay_writer import CUBOID_COLUMNS, FRAME_KEY, RECTANGLE_COLUMNS
from fuselabel.fusion import Bank, Detections, Detector, Frame
from fuselabel.geometry import Floats, Ints, Mask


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


class _Table:
    """A CSV file as text, whose errors name the file and the line."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            cells = pd.read_csv(
                path, dtype=str, header=None, keep_default_na=False, skip_blank_lines=False
            )
        except FileNotFoundError:
            raise InputError(f"{path} is missing") from None
        except (OSError, EOFError, ValueError, zlib.error) as error:
            raise InputError(f"{path} is not gzipped UTF-8 CSV: {str(error).strip()}") from None
        cells = cells.apply(lambda column: column.str.strip())
        cells = cells[(cells != "").any(axis=1)]
        self.header = [name.lower() for name in cells.iloc[0]] if len(cells) else []
        self.rows = cells.iloc[1:]

    def text(self, name: str) -> "pd.Series[str]":
        if self.header.count(name) != 1:
            raise InputError(
                f"{self.path} needs one column named {name}, in a comma-separated header on its "
                f"first line; the header is {','.join(self.header)!r}"
            )
        column: pd.Series[str] = self.rows[self.header.index(name)]
        return column

    def refuse(self, bad: Mask, names: Sequence[str], cause: str) -> None:
        if bad.any():
            row = int(bad.argmax())
            found = ", ".join(f"{name} {self.text(name).iloc[row]!r}" for name in names)
            raise InputError(f"{self.path}, line {self.rows.index[row] + 1}: {found} {cause}")

    def numbers(self, name: str) -> Floats:
        values = pd.to_numeric(self.text(name), errors="coerce").to_numpy(np.float64)
        self.refuse(~np.isfinite(values), [name], "is not a number such as 12.5")
        return values

    def boxes(self, names: Sequence[str]) -> Floats:
        boxes = np.column_stack([self.numbers(name) for name in names])
        sides = boxes[:, 2:] - boxes[:, :2] if names == RECTANGLE_COLUMNS else boxes[:, 3:6]
        self.refuse(np.asarray((sides < 0).any(axis=1)), names, "is a box with a negative side")
        return boxes

    def labels(self, needed: Mask | bool = True) -> "pd.Series[str]":
        labels = self.text("label")
        self.refuse((labels == "").to_numpy() & needed, ["label"], "is empty")
        return labels

    def keys(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays([self.text(name) for name in FRAME_KEY])

    def rows_by_frame(self, keys: pd.MultiIndex) -> list[Ints]:
        owners = keys.get_indexer(self.keys())
        self.refuse(owners < 0, FRAME_KEY, "is not listed in frames.csv.gz")
        ends = np.bincount(owners, minlength=len(keys)).cumsum()
        return np.split(np.argsort(owners, kind="stable"), ends[:-1])


def _ignore_marks(truth: _Table) -> Mask:
    marks = truth.text("ignore").str.lower()
    ignored = marks.isin(["1", "1.0", "true"]).to_numpy()
    kept = marks.isin(["0", "0.0", "false", ""]).to_numpy()
    truth.refuse(~(ignored | kept), ["ignore"], "is neither 0 nor 1")
    return ignored


def _track_numbers(truth: _Table) -> Ints:
    if "track" not in truth.header:
        return np.full(len(truth.rows), -1)
    names = truth.text("track")
    numbers = pd.MultiIndex.from_arrays([truth.text("scene"), names]).factorize()[0]
    return np.where(names.isin(["", "-1"]), -1, numbers)


def read_replay_set(folder: Path) -> ReplaySet:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    listing, truth = _Table(folder / "frames.csv.gz"), _Table(folder / "truth.csv.gz")
    tables = {path.name[4:-7]: _Table(path) for path in sorted(folder.glob("det-*.csv.gz"))}
    if not tables:
        raise InputError(f"{folder} has no det-NAME.csv.gz file")
    keys = listing.keys()
    if keys.empty:
        raise InputError(f"{listing.path} lists no frame")
    listing.refuse(keys.duplicated(), FRAME_KEY, "is listed twice")
    columns = CUBOID_COLUMNS if "yaw" in truth.header else RECTANGLE_COLUMNS

    ignored = _ignore_marks(truth)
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
