"""Large JSON files. They are mapped, not loaded, and only the fields that count are built."""

import codecs
import json
import mmap
import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from fuselabel.errors import InputError
from fuselabel.formats.files import opening_of

Shape = TypeVar("Shape")
NOT_UTF8 = "not UTF-8 text; save it again as UTF-8"
NOT_A_NUMBER = re.compile(rb"-?(?:NaN|Infinity)")


def json_opening(path: Path) -> bytes:
    return opening_of(path, ".json").removeprefix(codecs.BOM_UTF8).lstrip()


def read_large_json(path: Path, shape: type[Shape]) -> Shape:
    """A `msgspec.Raw` in the shape points into the file, and costs nothing until it is decoded."""
    try:
        with path.open("rb") as file:
            content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    except (OSError, ValueError) as error:
        raise InputError(getattr(error, "strerror", None) or "the file is empty") from None
    return decode(content[3:] if bytes(content[:3]) == codecs.BOM_UTF8 else content, shape)


def decode(content: Any, shape: type[Shape]) -> Shape:
    try:
        try:
            return msgspec.json.decode(content, type=shape, strict=False)
        except msgspec.DecodeError as error:
            if not NOT_A_NUMBER.search(
                memoryview(content)[max((_offset(error) or 0) - 2, 0) :][:12]
            ):
                raise
            # Python writes these, though JSON forbids them. As text they reach the box's check.
            parsed = json.loads(bytes(content), parse_constant=str)
            return msgspec.json.decode(msgspec.json.encode(parsed), type=shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None
    except UnicodeError:
        raise InputError(NOT_UTF8) from None
    except msgspec.DecodeError as error:
        if "UTF-8" in str(error):
            raise InputError(NOT_UTF8) from None
        line = bytes(memoryview(content)[: _offset(error)]).count(b"\n") + 1
        cause = str(error).removeprefix("JSON is malformed: ")
        raise InputError(f"line {line}: not valid JSON: {cause}") from None
    except RecursionError:
        raise InputError("not valid JSON: it is nested too deep") from None
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}") from None


def _offset(error: Exception) -> int | None:
    """None if the file ended too soon."""
    found = re.search(r"\(byte ([0-9]+)\)$", str(error))
    return int(found[1]) if found else None
