"""frames.csv, which says which frame each file of an export stands for.

A format that numbers its files has no place for names, and none for "checked and found empty".
"""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from fuselabel.errors import InputError
from fuselabel.formats.files import opening_of, read_text

MANIFEST = "frames.csv"
HEADER = "file,number,frame"


class Listed(NamedTuple):
    file: str
    number: int
    """The frame's number in that file, if it holds several; otherwise the file's own."""
    frame: str


def write_manifest(entries: Iterable[Listed]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([HEADER.split(","), *entries])
    return text.getvalue().encode()


def read_manifest(folder: Path) -> list[Listed]:
    """Nothing, unless the folder is the top of an export."""
    path = folder / MANIFEST
    if HEADER.encode() not in opening_of(path, ".csv")[:100]:
        return []
    try:
        rows = list(csv.reader(io.StringIO(read_text(path), newline="")))[1:]
        return [Listed(file, int(number), frame) for file, number, frame in filter(None, rows)]
    except (InputError, ValueError, csv.Error) as error:
        raise InputError(f"{MANIFEST} is damaged: {error}") from None
