"""The neutral model through which every label format passes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class LabelledObject:
    """`label` indexes the data set's classes; an ignore region has none."""

    label: int | None
    box: Sequence[float]
    attributes: Mapping[str, bool | int | float | str]


@dataclass(frozen=True, slots=True)
class LabelledFrame:
    id: int
    name: str
    width: int | None
    height: int | None
    objects: Sequence[LabelledObject]
