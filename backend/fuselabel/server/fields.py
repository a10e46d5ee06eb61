"""Field types and limits that several features' schemas share."""

import unicodedata
from collections import Counter
from typing import Annotated, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from fuselabel.worker_protocol import MAX_COORDINATE

MAX_CLASSES = 5_000
MAX_DETECTORS = 32
MAX_OBJECTS = 10_000
MAX_DETECTIONS = 10_000
MAX_FRAMES_PER_PUSH = 10_000
MAX_ID = 2**31 - 1
MAX_BIG_ID = 2**63 - 1


def _printable(text: str) -> str:
    if not text.isprintable() and any(unicodedata.category(c) == "Cc" for c in text):
        raise ValueError("must not contain control characters")
    return text


def _one_spelling(text: str) -> str:
    """macOS spells "é" as two code points and other systems as one; both mean the same class."""
    return unicodedata.normalize("NFC", _printable(text))


def check_distinct(names: list[str]) -> list[str]:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{name!r} is listed {count} times")
    return names


Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200),
    AfterValidator(_one_spelling),
]
# Kept exactly as given, so that an export names the very file.
FrameName = Annotated[
    str, StringConstraints(min_length=1, max_length=600), AfterValidator(_printable)
]
ClassNames = Annotated[list[Name], Field(max_length=MAX_CLASSES), AfterValidator(check_distinct)]
Id = Annotated[int, Field(ge=0, le=MAX_ID)]
UploadedMedia = Annotated[
    str, Field(pattern="^[0-9a-f]{64}$", description="An id from POST /media")
]
Number = Annotated[float, Field(allow_inf_nan=False, strict=True)]
Box = Annotated[
    list[Annotated[Number, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]],
    Field(
        max_length=7,
        description="[x1, y1, x2, y2] in pixels, or [x, y, z, length, width, height, yaw]",
    ),
]

Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_cursor: str | None


class StrictModel(BaseModel):
    """Refuses unknown fields, so that a misspelt one is not silently ignored."""

    model_config = ConfigDict(extra="forbid")
