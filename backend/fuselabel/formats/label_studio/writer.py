"""Tasks, and the labelling configuration that a project needs to take them."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import msgspec

from fuselabel.formats.dataset import LabelledFrame, LabelledObject
from fuselabel.formats.label_studio.reader import TRACK
from fuselabel.formats.photo_writing import photo_files, stated_name
from fuselabel.formats.rectangles import as_text
from fuselabel.formats.vocabulary import IGNORE_CLASS
from fuselabel.formats.writing import File, Writing
from fuselabel.formats.xml_files import escaped

CONTROLS = {bool: "Choices", int: "Number", float: "Number", str: "TextArea"}
SWITCH = '<Choice value="true"/><Choice value="false"/>'

Record = dict[str, Any]


def write_label_studio(writing: Writing) -> Iterator[File]:
    tasks = Tasks(writing)
    yield "tasks.json", tasks.chunks()
    yield "label_config.xml", tasks.configuration()
    yield from photo_files(writing)


class Tasks:
    def __init__(self, writing: Writing) -> None:
        self.writing = writing
        self.names: dict[int | None, str] = dict(enumerate(writing.classes))
        self.controls = {"image": "Image", "label": "RectangleLabels"}

    def chunks(self) -> Iterator[bytes]:
        yield b"["
        for position, frame in enumerate(self.writing.frames()):
            yield (b",\n" if position else b"") + msgspec.json.encode(self._task(frame))
        yield b"]\n"

    def configuration(self) -> bytes:
        """Complete once the tasks are written."""
        labels = "".join(f'    <Label value="{escaped(name)}"/>\n' for name in self.names.values())
        controls = "".join(
            f'  <{tag} name="{escaped(name)}" toName="image" perRegion="true">'
            f"{SWITCH * (tag == 'Choices')}</{tag}>\n"
            for name, tag in self.controls.items()
            if tag in CONTROLS.values()
        )
        return (
            '<View>\n  <Image name="image" value="$image"/>\n'
            f'  <RectangleLabels name="label" toName="image">\n{labels}  </RectangleLabels>\n'
            f"{controls}</View>\n"
        ).encode()

    def _task(self, frame: LabelledFrame) -> Record:
        path = "images/" * self.writing.with_media + stated_name(self.writing, frame)
        data = {
            "image": f"/data/local-files/?d={quote(path)}",
            "width": frame.width,
            "height": frame.height,
            "scene": frame.scene,
            "index": frame.index,
            "split": frame.split,
        }
        regions = [
            part
            for position, entry in enumerate(frame.objects)
            for part in self._parts(frame, entry, f"{frame.id}-{position}")
        ]
        is_scored = any(entry.score is not None for entry in frame.objects)
        return {
            "data": {key: value for key, value in data.items() if value is not None},
            "predictions" if is_scored else "annotations": [{"result": regions}],
        }

    def _parts(self, frame: LabelledFrame, entry: LabelledObject, key: str) -> Iterator[Record]:
        assert frame.width
        assert frame.height
        (x1, y1, x2, y2), across, down = entry.box, 100 / frame.width, 100 / frame.height
        place = {
            "x": x1 * across,
            "y": y1 * down,
            "width": (x2 - x1) * across,
            "height": (y2 - y1) * down,
            "rotation": 0,
        }
        if entry.label not in self.names:
            self.names[None] = IGNORE_CLASS
        region = {
            "id": key,
            "type": "rectanglelabels",
            "from_name": "label",
            "to_name": "image",
            "original_width": frame.width,
            "original_height": frame.height,
            "image_rotation": 0,
            "value": {**place, "rectanglelabels": [self.names[entry.label]]},
        }
        yield region if entry.score is None else {**region, "score": entry.score}
        values = {} if entry.label is None else dict(entry.attributes)
        if entry.track is not None:
            values[TRACK] = entry.track
        for name, value in values.items():
            tag = CONTROLS[type(value)]
            while self.controls.setdefault(name, tag) != tag:
                name += "_"
            answer: Record = {"choices": [as_text(value)]}
            if tag != "Choices":
                answer = {"number": value} if tag == "Number" else {"text": [value]}
            yield {**region, "type": tag.lower(), "from_name": name, "value": place | answer}
