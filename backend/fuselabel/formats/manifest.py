"""frames.csv, which says which frame each file of an export stands for.

A format that numbers its files has no place for names, and none for "checked and found empty".
"""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from fuselabel.errors import InputError
from fuselabel.formats.files import as_cell, csv_lines, from_cell, opening_of, read_text

MANIFEST = "frames.csv"


class Listed(NamedTuple):
    file: str
    number: int
    """The frame's number in that file, if it holds several; otherwise the file's own."""
    frame: str


def write_manifest(entries: Iterable[Listed]) -> bytes:
    rows = ((as_cell(file), number, as_cell(frame)) for file, number, frame in entries)
    return csv_lines([Listed._fields, *rows])


def read_manifest(folder: Path) -> list[Listed]:
    """Nothing, unless the folder is the top of an export."""
    path = folder / MANIFEST
    if not re.search(rb"label_0?2/|/gt\.txt|/annotations\.xml", opening_of(path, ".csv")):
        return []
    try:
        rows = csv.reader(io.StringIO(read_text(path), newline=""))
        header, *filled = (row for row in rows if "".join(row).strip())
        if header != list(Listed._fields):
            raise InputError(f"its first line must be {','.join(Listed._fields)}")
        return [
            Listed(from_cell(file), int(number), from_cell(frame))
            for file, number, frame, *_ in filled
        ]
    except (InputError, ValueError, csv.Error) as error:
        raise InputError(f"{MANIFEST} is no longer as it was exported: {error}") from None
