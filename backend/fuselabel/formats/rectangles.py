"""Other tools' shapes and values as our 2D boxes and attributes."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from fuselabel.errors import InputError
from fuselabel.formats.dataset import IGNORED_CLASS, Attributes, LabelledObject, Notes

REACH_PIXELS = 1_000_000
POLYGONS = "Polygons become their boxes"
ROTATED = "Rotated boxes and ellipses become the upright boxes around them"
NO_AREA = "Points, lines, masks and other shapes with no box are left out"
NO_ATTRIBUTES: Attributes = {}
TRUTH = {"true": True, "false": False}

Rectangle = tuple[float, float, float, float]
Place = int | str | None
"""A line's number, or words for a place in a file that has no lines to speak of.

None leaves it to the caller.
"""


def fault(place: Place, cause: str) -> InputError:
    words = f"line {place}" if isinstance(place, int) else place
    return InputError(f"{words}: {cause}" if words else cause)


def rectangle(x1: float, y1: float, x2: float, y2: float, place: Place) -> Rectangle:
    if -REACH_PIXELS <= x1 <= x2 <= REACH_PIXELS and -REACH_PIXELS <= y1 <= y2 <= REACH_PIXELS:
        return x1, y1, x2, y2
    box = f"the box from ({x1:g}, {y1:g}) to ({x2:g}, {y2:g})"
    if not all(map(math.isfinite, (x1, y1, x2, y2))):
        raise fault(place, f"{box} has a value that is not a finite number")
    if x1 > x2 or y1 > y2:
        raise fault(place, f"{box} is inverted: its width or height is negative")
    raise fault(place, f"{box} lies past the limit of {REACH_PIXELS:,} pixels")


def around(values: Sequence[float], place: Place) -> Rectangle:
    """`values` are x, y, x, y and so on."""
    if not values or len(values) % 2 or not all(map(math.isfinite, values)):
        raise fault(place, "a shape's points must be pairs of finite numbers")
    xs, ys = values[::2], values[1::2]
    return rectangle(min(xs), min(ys), max(xs), max(ys), place)


def turned(box: Rectangle, degrees: float, place: Place, *, is_ellipse: bool = False) -> Rectangle:
    """The box around one that is turned about its centre."""
    if not math.isfinite(degrees):
        raise fault(place, "the rotation is not a finite number")
    x1, y1, x2, y2 = box
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    x, y, a, b = (x1 + x2) / 2, (y1 + y2) / 2, (x2 - x1) / 2, (y2 - y1) / 2
    if is_ellipse:
        a, b = math.hypot(a * cos, b * sin), math.hypot(a * sin, b * cos)
    else:
        a, b = a * cos + b * sin, a * sin + b * cos
    return rectangle(x - a, y - b, x + a, y + b, place)


def ignore_region(box: Rectangle, class_name: str) -> LabelledObject:
    return LabelledObject(None, box, {IGNORED_CLASS: class_name})


def plain_attributes(values: Mapping[str, Any], notes: Notes) -> dict[str, Any]:
    kept = {
        name: value
        for name, value in values.items()
        if isinstance(value, int | str) or (isinstance(value, float) and math.isfinite(value))
    }
    if len(kept) < len(values):
        others = sum(values[name] not in (None, [], {}) for name in values.keys() - kept.keys())
        notes.add("Attributes that are no switch, number or text are left out", "value", others)
    return kept


def take_cvats_attributes(
    attributes: dict[str, Any], box: Rectangle, track: object, notes: Notes
) -> tuple[Rectangle, object]:
    """CVAT's COCO and VOC exports keep an object's track and rotation among its attributes."""
    attributes.pop("keyframe", None)
    if type(attributes.get("rotation")) is float and (degrees := attributes.pop("rotation")):
        notes.add(ROTATED, "shape")
        box = turned(box, degrees, None)
    return box, attributes.pop("track_id", track)


def as_number(text: str) -> int | float | str:
    """The text itself if it is none."""
    try:
        number = float(text)
    except ValueError:
        return text
    if not math.isfinite(number):
        return text
    return (
        int(number) if number.is_integer() and abs(number) < 2**53 and "." not in text else number
    )


def as_text(value: bool | int | float | str) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def track_of(value: object) -> int | None:
    """Tools write -1 for an object on no track, and some write 7 as "7" or 7.0."""
    if isinstance(value, str):
        value = as_number(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if type(value) is int and 0 <= value < 2**53 else None
