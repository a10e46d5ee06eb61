"""The JSON and JSON-MIN exports, and the single annotations that it writes to cloud storage."""

import base64
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote

import msgspec

from fuselabel.errors import InputError
from fuselabel.formats import images
from fuselabel.formats.dataset import LabelledFrame, LabelledObject
from fuselabel.formats.json_files import decode, json_opening, read_large_json
from fuselabel.formats.names import UPLOAD_MARKS, NameIndex, file_of, split_named
from fuselabel.formats.placing import Placer, Size, size_of
from fuselabel.formats.reading import Reading
from fuselabel.formats.rectangles import (
    NO_AREA,
    POLYGONS,
    ROTATED,
    TRUTH,
    Rectangle,
    around,
    fault,
    plain_attributes,
    rectangle,
    track_of,
    turned,
)
from fuselabel.formats.vocabulary import is_ignore_class
from fuselabel.formats.xml_files import read_elements, root_of

TRACK = "track_id"
SHAPES = ("rectangle", "polygon", "ellipse")
NO_BOXES = ("keypoint", "brush", "bitmask", "vector", "video")


class Value(msgspec.Struct, gc=False):
    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None
    rotation: float | None = None
    radius_x: float | None = msgspec.field(default=None, name="radiusX")
    radius_y: float | None = msgspec.field(default=None, name="radiusY")
    points: Sequence[tuple[float, float]] = ()
    rectanglelabels: Sequence[str | int] = ()
    polygonlabels: Sequence[str | int] = ()
    ellipselabels: Sequence[str | int] = ()
    labels: Sequence[str | int] = ()
    choices: Sequence[str] = ()
    text: str | Sequence[str] = ()
    number: int | float | None = None
    rating: int | None = None


class Region(msgspec.Struct, gc=False):
    type: str = ""
    id: str | int | None = None
    from_name: str = ""
    original_width: float | None = None
    original_height: float | None = None
    value: Value = msgspec.field(default_factory=Value)
    score: float | None = None


class Answer(msgspec.Struct):
    result: list[Region] | None = None
    was_cancelled: bool | None = None
    ground_truth: bool | None = None
    updated_at: str | None = None
    model_version: str | int | None = None
    score: float | None = None


class Task(Answer):
    data: dict[str, Any] | None = None
    annotations: Sequence[Answer] = ()
    completions: Sequence[Answer] = ()
    predictions: Sequence[Answer | int] = ()
    """An export of annotations gives only their ids."""
    task: "Task | int | None" = None


class Version(msgspec.Struct):
    model_version: str | int | None = None


class Versions(msgspec.Struct):
    predictions: Sequence[Version | int] = ()


def is_label_studio(path: Path) -> bool:
    opening = json_opening(path)
    is_task = b'"data"' in opening and (b'"annotations"' in opening or b'"predictions"' in opening)
    marks = (b'"from_name"', b'"rectanglelabels"', b'"polygonlabels"')
    return any(mark in opening for mark in marks) or (is_task and opening.startswith(b"["))


def read_label_studio(reading: Reading, paths: Sequence[Path]) -> Iterator[LabelledFrame]:
    placer = Placer(reading, paths)
    if len(configs := [path for path in reading.files if root_of(path) == b"View"]) == 1:
        with reading.of(configs[0]):
            (view,) = read_elements(configs[0], 0)
            for name in (label.get("value", "") for label in view.iter("Label")):
                if name.strip() and not is_ignore_class(name):
                    reading.classes.declare(name)
    models = _models_in(paths) if reading.wants_scores else []
    model = reading.detector if len(models) > 1 else None
    for path in paths:
        with reading.of(path):
            if len(models) > 1 and model not in models:
                raise InputError(f"name the detector after one of its models: {', '.join(models)}")
            for position, raw in enumerate(_tasks_in(path), start=1):
                with reading.of(path, f"task {position}"):
                    yield from _frames(placer, path, _task(raw), model)


def _tasks_in(path: Path) -> list[msgspec.Raw]:
    if json_opening(path).startswith(b"["):
        return read_large_json(path, list[msgspec.Raw])
    return [read_large_json(path, msgspec.Raw)]


def _models_in(paths: Sequence[Path]) -> list[str]:
    """One task may have only one model's prediction. Faults are reported when it is read."""
    models: set[str] = set()
    for path in paths:
        with suppress(InputError):
            for raw in _tasks_in(path):
                with suppress(InputError):
                    given = decode(raw, Versions).predictions
                    models.update(str(p.model_version) for p in given if isinstance(p, Version))
    return sorted(models)


def _task(raw: msgspec.Raw) -> Task:
    task = decode(raw, Task)
    if isinstance(task.task, Task):
        return Task(data=task.task.data, annotations=[task])
    if task.data is not None:
        return task
    # JSON-MIN has the task's data and each control's regions side by side.
    fields = decode(raw, dict[str, Any])
    regions = [
        {**entry, "value": entry, "type": kind, "id": None}
        for entries in fields.values()
        for entry in (entries if isinstance(entries, list) else ())
        for kind in (f"{shape}labels" for shape in (*SHAPES, *NO_BOXES))
        if isinstance(entry, dict) and kind in entry
    ]
    answer = Answer(decode(msgspec.json.encode(regions), list[Region]))
    is_labelled = regions or fields.get("annotation_id") or fields.get("annotator")
    return Task(data=fields, annotations=[answer] if is_labelled else [])


def _frames(placer: Placer, path: Path, task: Task, model: str | None) -> Iterator[LabelledFrame]:
    reading, data = placer.reading, task.data or {}
    answer = (
        _prediction(reading, task, model) if reading.wants_scores else _annotation(reading, task)
    )
    if answer and (frame := placer.named(path, _photo_of(data, placer.index))):
        regions = answer.result or []
        sizes = (size_of(region.original_width, region.original_height) for region in regions)
        stated = next(filter(None, sizes), None)
        shapes = defaultdict(list)
        for position, region in enumerate(regions):
            shapes[region.id or position].append(region)
        objects = []
        for key, parts in shapes.items():
            if shape := next((part for part in parts if part.type.startswith(SHAPES)), None):
                size = stated or placer.size_for_shares(frame)
                box = _box(reading, shape, size, f"region {key}")
                objects += _objects(reading, box, shape, parts, answer)
            elif any(part.type.startswith("video") for part in parts):
                raise InputError("tracks in videos are not read")
            elif any(part.type.startswith(NO_BOXES) for part in parts):
                reading.notes.add(NO_AREA, "shape")
            else:
                reading.notes.add(
                    "Answers about a whole image, and relations, are left out", "item"
                )
        frame = placer.labelled(frame, objects, stated or size_of(*map(track_of, _sides(data))))
        frame.split = split_named(str(data.get("split")))
        if frame.scene is None and isinstance(scene := data.get("scene"), str) and scene:
            frame.scene, frame.index = scene, track_of(data.get("index"))
        yield frame


def _sides(data: dict[str, Any]) -> tuple[object, object]:
    return data.get("width"), data.get("height")


def _annotation(reading: Reading, task: Task) -> Answer | None:
    given = [*task.annotations, *task.completions]
    answers = [answer for answer in given if not answer.was_cancelled]
    if len(answers) > 1:
        reading.notes.add(
            "Of a task's annotations, the ground truth or else the latest is kept", "task"
        )
    elif not answers:
        reading.notes.add("Tasks that were skipped or never annotated stay unchecked", "task")
    if task.predictions:
        reading.notes.add("Predictions are left for an import as a detector's", "task")
    return max(
        reversed(answers), key=lambda a: (bool(a.ground_truth), a.updated_at or ""), default=None
    )


def _prediction(reading: Reading, task: Task, model: str | None) -> Answer | None:
    answers = [answer for answer in task.predictions if isinstance(answer, Answer)]
    if answers and model is not None:
        answers = [answer for answer in answers if str(answer.model_version) == model]
        reading.notes.add(
            "Tasks with only other models' predictions are passed over", "task", not answers
        )
    elif not answers:
        reading.notes.add(
            "Tasks with no prediction are passed over; an export that has only the predictions' "
            "ids must be made again through the API, with their results",
            "task",
        )
    return answers[-1] if answers else None


def _photo_of(data: dict[str, Any], index: NameIndex) -> str:
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    names = (_path_in(texts[key], index) for key in sorted(texts, key=lambda key: key != "image"))
    for name in names:
        if "image" in texts or Path(file_of(name)).suffix.lower() in images.SUFFIXES:
            return name
    raise InputError("its data has no `image`, and no other field that names a photo")


def _path_in(address: str, index: NameIndex) -> str:
    """Nothing is fetched: only the photo's name is wanted."""
    path, _, query = address.partition("?")
    fields = parse_qs(query.replace("+", "%2B"))
    if "d" in fields:
        return fields["d"][0]
    if "fileuri" in fields:
        try:
            return base64.urlsafe_b64decode(fields["fileuri"][0] + "==").decode()
        except ValueError:
            return fields["fileuri"][0]
    path = fields["filepath"][0] if "filepath" in fields else path
    if path.startswith(("http", "/data/", "upload/")):
        path = unquote(path)
    is_upload = path.startswith(("/data/upload/", "upload/")) or "/data/upload/" in path
    if not is_upload:
        return path
    # Photos that were exported with the tasks keep their marks.
    file = file_of(path)
    return f"/{file if index.has_stem_of(file) else UPLOAD_MARKS.sub('', file)}"


def _box(reading: Reading, region: Region, size: Size, place: str) -> Rectangle:
    value, across, down = region.value, size[0] / 100, size[1] / 100
    if region.type.startswith("polygon"):
        reading.notes.add(POLYGONS, "shape")
        return around([v for x, y in value.points for v in (x * across, y * down)], place)
    is_ellipse = region.type.startswith("ellipse")
    a, b = (value.radius_x, value.radius_y) if is_ellipse else (value.width, value.height)
    if value.x is None or value.y is None or a is None or b is None:
        raise fault(place, "it lacks its position or its size")
    x, y, a, b, degrees = (
        value.x * across,
        value.y * down,
        a * across,
        b * down,
        value.rotation or 0,
    )
    if not (degrees or is_ellipse):
        return rectangle(x, y, x + a, y + b, place)
    reading.notes.add(ROTATED, "shape")
    if not is_ellipse and math.isfinite(degrees):
        # A rectangle turns about its first corner, clockwise.
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        a, b = a / 2, b / 2
        x, y = x + a * cos - b * sin, y + a * sin + b * cos
    upright = rectangle(x - a, y - b, x + a, y + b, place)
    return turned(upright, degrees, place, is_ellipse=is_ellipse)


def _objects(
    reading: Reading, box: Rectangle, shape: Region, parts: Sequence[Region], answer: Answer
) -> list[LabelledObject]:
    """Each control that describes a region adds a part with the region's id."""
    names: list[str | int] = []
    values: dict[str, Any] = {}
    for part in parts:
        value = part.value
        names += (*value.rectanglelabels, *value.polygonlabels, *value.ellipselabels, *value.labels)
        if value.choices:
            text = ", ".join(value.choices)
            values[part.from_name] = TRUTH.get(text, text)
        elif value.text:
            is_one = isinstance(value.text, str)
            values[part.from_name] = value.text if is_one else "\n".join(value.text)
        elif part.type in ("number", "rating"):
            values[part.from_name] = value.rating if value.number is None else value.number
    if not names:
        reading.notes.add("Shapes with no label are left out", "shape")
        return []
    if len(set(names)) > 1:
        reading.notes.add("Of a region's labels, the first is kept", "shape")
    if is_ignore_class(name := str(names[0])):
        return [LabelledObject(None, box, {})]
    track, score = track_of(values.pop(TRACK, None)), None
    if reading.wants_scores:
        # An annotation keeps the score of the prediction that it began as.
        score = answer.score if shape.score is None else shape.score
        if not math.isfinite(score or 0):
            raise InputError("a score is not a finite number")
    attributes = plain_attributes(values, reading.notes) if values else values
    return [LabelledObject(reading.classes.label(name), box, attributes, track, score)]
