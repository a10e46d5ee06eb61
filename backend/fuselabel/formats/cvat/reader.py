"""Images are read one by one. Tracks are held to the file's end, then filled in."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from msgspec.structs import replace

from fuselabel.errors import InputError
from fuselabel.formats.cvat.meta import MAX_FRAME, TRACK, Meta, Task, read_meta
from fuselabel.formats.dataset import LabelledFrame, LabelledObject
from fuselabel.formats.names import split_named
from fuselabel.formats.placing import Placer, size_of
from fuselabel.formats.reading import Reading
from fuselabel.formats.rectangles import (
    NO_AREA,
    POLYGONS,
    ROTATED,
    TRUTH,
    Rectangle,
    around,
    as_number,
    fault,
    rectangle,
    track_of,
    turned,
)
from fuselabel.formats.vocabulary import is_ignore_class
from fuselabel.formats.xml_files import line_of, number, read_elements, root_of

MAX_INTERPOLATED = 5_000_000


class Key(NamedTuple):
    frame: int
    shape: LabelledObject
    is_outside: bool


def is_cvat(path: Path) -> bool:
    return root_of(path) == b"annotations"


def read_cvat(reading: Reading, paths: Sequence[Path]) -> Iterator[LabelledFrame]:
    placer = Placer(reading, paths)
    for path in paths:
        with reading.of(path):
            yield from CvatFile(placer, path).frames()


class CvatFile:
    def __init__(self, placer: Placer, path: Path) -> None:
        self.placer, self.reading, self.path, self.meta = placer, placer.reading, path, Meta()
        self.notes, self.interpolated = placer.reading.notes, 0

    def frames(self) -> Iterator[LabelledFrame]:
        tracks: dict[str | None, list[list[Key]]] = defaultdict(list)
        has_images = False
        for element in read_elements(self.path, 1):
            if element.tag == "meta":
                self.meta = read_meta(element, self.reading.classes)
            elif element.tag == "track":
                task = None if None in self.meta.tasks else element.get("task_id")
                tracks[task].append(self._keys(element))
            elif element.tag == "image":
                has_images = True
                with self.reading.of(self.path, element.get("name", "")):
                    yield from self._image(element)
        if has_images:
            count = sum(map(len, tracks.values()))
            self.notes.add("Tracks in a file that lists images are left out", "track", count)
        elif not (tracks or self.meta.tasks):
            raise InputError("it has no images and no tracks")
        else:
            for key in {**self.meta.tasks, **tracks}:
                yield from self._video(self.meta.tasks.get(key, Task([])), tracks[key])

    def _image(self, element: Element) -> Iterator[LabelledFrame]:
        subset = element.get("subset", "")
        if frame := self.placer.named(self.path, element.get("name", ""), subset):
            shapes = [self._shape(child, child.get("label", "")) for child in element]
            sides = (
                number(element, side, element.get(side) or "0") for side in ("width", "height")
            )
            frame = self.placer.labelled(frame, list(filter(None, shapes)), size_of(*sides))
            frame.split = split_named(subset or self.path.stem.rpartition("_")[2])
            yield frame

    def _keys(self, element: Element) -> list[Key]:
        keys, track = [], track_of(element.get("id"))
        for child in element:
            if shape := self._shape(child, element.get("label", "")):
                frame = number(child, "frame", child.get("frame"))
                if not (0 <= frame < MAX_FRAME and frame.is_integer()):
                    raise fault(line_of(child), f"{frame:g} is no frame number")
                shape = shape if shape.label is None else replace(shape, track=track)
                keys.append(Key(int(frame), shape, child.get("outside") == "1"))
        return sorted(keys, key=lambda key: key.frame)

    def _video(self, task: Task, tracks: list[list[Key]]) -> Iterator[LabelledFrame]:
        filled = {key.frame - task.offset for keys in tracks for key in keys if not key.is_outside}
        if task.frames and (stray := [frame for frame in filled if frame not in task.frames]):
            raise InputError(f"a track is on frame {min(stray)}, which its task does not have")
        names = [*task.names, self.path.stem]
        frames = dict(
            self.placer.sequence(self.path, names, filled, whole=task.frames, labels_whole=True)
        )
        numbers = [number + task.offset for number in frames]
        objects: list[list[LabelledObject]] = [[] for _ in numbers]
        for keys in tracks:
            for key, following in zip(keys, [*keys[1:], None], strict=False):
                if not key.is_outside:
                    self._fill(objects, numbers, key, following)
        for frame, own in zip(frames.values(), objects, strict=True):
            with self.reading.of(self.path, frame.name):
                yield self.placer.labelled(frame, own, task.size)

    def _fill(
        self,
        objects: list[list[LabelledObject]],
        numbers: list[int],
        key: Key,
        following: Key | None,
    ) -> None:
        """As in CVAT, a box moves towards the next keyframe, or else stays to the end."""
        first = bisect_left(numbers, key.frame)
        end = len(numbers) if following is None else bisect_left(numbers, following.frame)
        self.interpolated += max(end - first - 1, 0)
        if self.interpolated > MAX_INTERPOLATED:
            raise InputError(
                f"its tracks fill in more than the limit of {MAX_INTERPOLATED:,} boxes"
            )
        for position in range(first, end):
            shape = key.shape
            if following and numbers[position] != key.frame:
                share = (numbers[position] - key.frame) / (following.frame - key.frame)
                pairs = zip(shape.box, following.shape.box, strict=True)
                shape = replace(shape, box=[a + (b - a) * share for a, b in pairs])
            objects[position].append(shape)

    def _shape(self, element: Element, name: str) -> LabelledObject | None:
        if (box := self._box(element)) is None:
            is_tag = element.tag == "tag"
            self.notes.add(*(("Tags are left out", "tag") if is_tag else (NO_AREA, "shape")))
            return None
        if not name.strip():
            self.notes.add("Shapes with no label are left out", "shape")
            return None
        if is_ignore_class(name):
            return LabelledObject(None, box, {})
        attributes: dict[str, Any] = {"occluded": True} if element.get("occluded") == "1" else {}
        for child in element:
            key, text = child.get("name"), child.text or ""
            input_type = self.meta.input_types.get((name, key or ""), "checkbox")
            if key and text:
                if input_type == "number" or key == TRACK:
                    attributes[key] = as_number(text)
                elif input_type == "checkbox":
                    attributes[key] = TRUTH.get(text.lower(), text)
                elif text != "__undefined__":
                    attributes[key] = text
        track = track_of(attributes.pop(TRACK, None))
        return LabelledObject(self.reading.classes.label(name), box, attributes, track)

    def _box(self, element: Element) -> Rectangle | None:
        def values(*names: str) -> list[float]:
            return [number(element, name, element.get(name)) for name in names]

        line, tag = line_of(element), element.tag
        if tag == "box":
            x1, y1, x2, y2 = values("xtl", "ytl", "xbr", "ybr")
        elif tag == "ellipse":
            x, y, a, b = values("cx", "cy", "rx", "ry")
            x1, y1, x2, y2 = x - a, y - b, x + a, y + b
        elif tag == "mask":
            self.notes.add("Masks become their boxes", "shape")
            x1, y1, width, height = values("left", "top", "width", "height")
            x2, y2 = x1 + width, y1 + height
        elif tag == "polygon":
            self.notes.add(POLYGONS, "shape")
            texts = element.get("points", "").replace(";", ",").split(",")
            return around([number(element, "a point", text) for text in texts], line)
        else:
            return None
        box = rectangle(x1, y1, x2, y2, line)
        degrees = values("rotation")[0] if element.get("rotation") else 0
        if degrees or tag == "ellipse":
            self.notes.add(ROTATED, "shape")
            return turned(box, degrees, line, is_ellipse=tag == "ellipse")
        return box
