"""What a file says ahead of its shapes: labels, their attributes, and the tasks' frames."""

import re
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import Element

from fuselabel.formats.placing import Size, size_of
from fuselabel.formats.rectangles import fault
from fuselabel.formats.vocabulary import Classes, is_ignore_class
from fuselabel.formats.xml_files import line_of, text_in

KINDS = {"checkbox": "boolean", "select": "choice", "radio": "choice", "text": "text"}
# CVAT's format for images has no tracks, so its other exports keep them in this attribute.
TRACK = "track_id"
MAX_FRAME = 10**9


@dataclass(frozen=True)
class Task:
    names: list[str]
    frames: range | None = None
    """The numbers that the frames have in the task's video."""
    offset: int = 0
    """A project's file adds this to them."""
    size: Size | None = None


@dataclass
class Meta:
    tasks: dict[str | None, Task] = field(default_factory=dict)
    """By id in a project's file; the only one of a task's or job's file is under None."""
    input_types: dict[tuple[str, str], str] = field(default_factory=dict)
    """By label and attribute."""


def read_meta(element: Element, classes: Classes) -> Meta:
    meta = Meta()
    for entry in element.findall("*/labels/label"):
        name = text_in(entry, "name")
        is_box = text_in(entry, "type") not in ("tag", "points", "polyline", "skeleton")
        if not name or is_ignore_class(name) or not is_box:
            continue
        label = classes.declare(name)
        if re.fullmatch("#[0-9a-fA-F]{6}", color := text_in(entry, "color")):
            classes.colors[label] = color.lower()
        declared: list[dict[str, Any]] = []
        for attribute in entry.findall("attributes/attribute"):
            key, input_type = text_in(attribute, "name"), text_in(attribute, "input_type")
            meta.input_types[name, key] = input_type
            if key and key != TRACK and (kind := KINDS.get(input_type)):
                values = text_in(attribute, "values").splitlines() if kind == "choice" else []
                options = list(dict.fromkeys(filter(None, map(str.strip, values))))
                declared.append({"name": key, "kind": kind, "options": options})
        if declared:
            classes.attributes[label] = declared
    for task in (*element.findall("task"), *element.findall("job")):
        meta.tasks[None] = _task(task, element, 0)
    # A project numbers the frames of each subset through, task after task.
    offset, subset = 0, None
    for task in element.findall("project/tasks/task"):
        if subset != text_in(task, "subset"):
            offset, subset = 0, text_in(task, "subset")
        meta.tasks[text_in(task, "id")] = found = _task(task, element, offset)
        if found.frames:
            offset += found.frames.start + found.frames.step * len(found.frames)
    return meta


def _task(task: Element, meta: Element, offset: int) -> Task:
    def either(name: str) -> str:
        return text_in(task, name) or text_in(meta, name)

    def count(text: str) -> int | None:
        if text and not (text.isdecimal() and len(text) < len(str(MAX_FRAME))):
            raise fault(line_of(task), f"{text[:40]!r} is no frame number or size")
        return int(text) if text else None

    start, stop = count(text_in(task, "start_frame")) or 0, count(text_in(task, "stop_frame"))
    step = count(text_in(task, "frame_filter").removeprefix("step=")) or 1
    if stop is None and (size := count(text_in(task, "size"))):
        stop = start + (size - 1) * step
    source = either("source")
    return Task(
        list(filter(None, (source, source.rpartition(".")[0], text_in(task, "name")))),
        None if stop is None else range(start, stop + 1, step),
        offset,
        size_of(*(count(either(f"original_size/{side}")) for side in ("width", "height"))),
    )
