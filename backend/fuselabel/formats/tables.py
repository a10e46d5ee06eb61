"""The CSV files of a replay set."""

import gzip
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from fuselabel.errors import InputError, TooLargeError
from fuselabel.formats.replay_writer import FRAME_KEY, RECTANGLE_COLUMNS
from fuselabel.geometry import Floats, Ints, Mask


class Table:
    """A CSV file as text, whose errors name the file and the line."""

    def __init__(self, path: Path, name: str = "", max_bytes: int | None = None) -> None:
        self.name = name = name or str(path)
        try:
            if max_bytes:
                with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
                    file.seek(max_bytes)
                    if file.read(1):
                        raise TooLargeError(f"{name} is past the limit of {max_bytes // 2**20} MiB")
            cells = pd.read_csv(
                path, dtype=str, header=None, keep_default_na=False, skip_blank_lines=False
            )
        except FileNotFoundError:
            raise InputError(f"{name} is missing") from None
        except pd.errors.EmptyDataError:
            raise InputError(f"{name} needs a header on its first line, which is empty") from None
        except (OSError, EOFError, ValueError, zlib.error) as error:
            raise InputError(f"{name} is not gzipped UTF-8 CSV: {str(error).strip()}") from None
        cells = cells.apply(lambda column: column.str.strip())
        cells = cells[(cells != "").any(axis=1)]
        self.header = [name.lower() for name in cells.iloc[0]] if len(cells) else []
        self.rows = cells.iloc[1:]

    def text(self, name: str) -> "pd.Series[str]":
        if self.header.count(name) != 1:
            raise InputError(
                f"{self.name} needs one column named {name}, in a comma-separated header on its "
                f"first line; the header is {','.join(self.header)!r}"
            )
        column: pd.Series[str] = self.rows[self.header.index(name)]
        return column

    def refuse(self, bad: Mask, names: Sequence[str], cause: str) -> None:
        if bad.any():
            row = int(bad.argmax())
            found = ", ".join(f"{name} {self.text(name).iloc[row]!r}" for name in names)
            raise InputError(f"{self.name}, line {self.rows.index[row] + 1}: {found} {cause}")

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
        return np.split(np.argsort(owners, kind="stable"), ends[:-1])[: len(keys)]

    def ignore_marks(self) -> Mask:
        marks = self.text("ignore").str.lower()
        ignored = marks.isin(["1", "1.0", "true"]).to_numpy()
        kept = marks.isin(["0", "0.0", "false", ""]).to_numpy()
        self.refuse(~(ignored | kept), ["ignore"], "is neither 0 nor 1")
        return ignored
