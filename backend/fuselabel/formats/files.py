"""Reading label files, with errors that name the cause."""

import csv
import io
import json
import math
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from fuselabel.errors import InputError

Shape = TypeVar("Shape")
# A spreadsheet runs a cell that begins so, unless an apostrophe comes first.
FORMULA = re.compile(r"'*[=+\-@\t\r]")


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(error.strerror or str(error)) from None


def read_text(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("not UTF-8 text; save it again as UTF-8") from None


def read_rows(path: Path) -> list[tuple[int, list[str]]]:
    """The words of each line that has any, with the line's number."""
    lines = read_text(path).splitlines()
    rows = ((number, line.split()) for number, line in enumerate(lines, start=1))
    return [(number, words) for number, words in rows if words and not words[0].startswith("#")]


def to_numbers(words: Sequence[str], line: int) -> list[float]:
    try:
        numbers = [float(word) for word in words]
    except ValueError as error:
        raise InputError(f"line {line}: {str(error).partition(': ')[2]} is not a number") from None
    if not all(map(math.isfinite, numbers)):
        raise InputError(f"line {line}: a value is not a finite number")
    return numbers


def read_json(path: Path, shape: type[Shape]) -> Shape:
    content = read_bytes(path)
    try:
        try:
            return msgspec.json.decode(content, type=shape, strict=False)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            # Python's tools write NaN for an unknown velocity, which only its own parser takes.
            parsed = json.loads(content)
            if re.search(rb"\\u[dD]|\xed", content):
                # That parser also takes half a surrogate pair, which could not be stored or shown.
                msgspec.json.encode(parsed)
            return msgspec.convert(parsed, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}") from None


def as_cell(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    return cell.removeprefix("'") if FORMULA.match(cell) else cell


def csv_lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def opening_of(path: Path, suffix: str) -> bytes:
    """Enough of a file to tell its format by; nothing if it has another extension."""
    if not str(path).lower().endswith(suffix):
        return b""
    try:
        with path.open("rb") as file:
            return file.read(2**16)
    except OSError:
        return b""


def readable(name: str) -> str:
    """Old archives hold names that are not UTF-8; escapes keep two such names apart."""
    return os.fsencode(name).decode(errors="backslashreplace")


def name_below(folder: Path, path: Path) -> str:
    whole, start = path.as_posix(), f"{folder.as_posix()}/"
    # pathlib takes longer over this than reading a small label file does.
    inner = whole[len(start) :] if whole.startswith(start) else path.relative_to(folder).as_posix()
    return readable(inner)


def parts_of(name: str) -> list[str]:
    """A path's folders and file, whichever system it was written on."""
    return [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]


def file_below(folder: Path, name: str) -> Path | None:
    """The file that a table names, if it exists and the name does not lead out of the folder."""
    parts = parts_of(name)
    path = folder.joinpath(*parts)
    return path if ".." not in parts and "\0" not in name and path.is_file() else None


def stem_of(name: str) -> str:
    """A file's name without folders and extension; nuScenes has two extensions."""
    last = name.replace("\\", "/").rpartition("/")[2]
    return (last.rpartition(".")[0] or last).removesuffix(".pcd")
