"""Pascal VOC: an XML file for each photo.

VOC's own kit counts pixels from 1, but CVAT, LabelImg and the usual converters carry the numbers
over as they are, and no file says which was meant. So they are read and written unshifted.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from xml.etree.ElementTree import Element

from fuselabel.errors import InputError
from fuselabel.formats.class_files import declare_listed
from fuselabel.formats.dataset import Attributes, LabelledFrame, LabelledObject
from fuselabel.formats.files import read_text
from fuselabel.formats.names import file_of
from fuselabel.formats.photo_writing import Room, Stems, class_lines, photo_file, stated_size
from fuselabel.formats.placing import Placer, size_of
from fuselabel.formats.reading import Reading
from fuselabel.formats.rectangles import (
    NO_AREA,
    POLYGONS,
    TRUTH,
    Rectangle,
    around,
    as_number,
    as_text,
    fault,
    rectangle,
    take_cvats_attributes,
    track_of,
)
from fuselabel.formats.writing import File, Spool, Writing
from fuselabel.formats.xml_files import (
    DECLARATION,
    escaped,
    line_of,
    number,
    read_elements,
    root_of,
    text_in,
)

CORNERS = ("xmin", "ymin", "xmax", "ymax")
SWITCHES = ("truncated", "occluded", "difficult")
ROOM = Room(attributes=None, tracks=True)


def is_voc(path: Path) -> bool:
    return root_of(path) == b"annotation"


def read_voc(reading: Reading, paths: Sequence[Path]) -> Iterator[LabelledFrame]:
    placer, splits_for = Placer(reading, paths), cache(partial(_read_surroundings, reading))
    for path in paths:
        with reading.of(path):
            splits = splits_for(path.parent)
            (root,) = read_elements(path, 0)
            if frame := placer.beside(path, text_in(root, "filename")):
                found = (_object(reading, element) for element in root.findall("object"))
                sides = [as_number(text_in(root, f"size/{side}")) for side in ("width", "height")]
                size = size_of(*(None if isinstance(side, str) else side for side in sides))
                frame = placer.labelled(frame, list(filter(None, found)), size)
                frame.split = splits.get(path.stem)
                yield frame


def _read_surroundings(reading: Reading, home: Path) -> dict[str, str]:
    """Declares the classes that the data set lists, and gives each stem's split."""
    top = next((p for p in (home, *home.parents) if p.name == "Annotations"), home).parent

    def lines(name: str) -> list[str]:
        path = top / name
        is_there = path.is_relative_to(reading.folder) and path.is_file()
        return [line.strip() for line in read_text(path).splitlines()] if is_there else []

    if not declare_listed(reading, home, top):
        for name in (line.partition(":")[0] for line in lines("labelmap.txt")):
            if name and not name.startswith("#") and name != "background":
                reading.classes.declare(name)
    return {
        file_of(stem): split
        for split in ("train", "val", "test")
        for stem in lines(f"ImageSets/Main/{split}.txt")
    }


def _object(reading: Reading, element: Element) -> LabelledObject | None:
    line, notes = line_of(element), reading.notes
    if (box := _box(reading, element)) is None:
        notes.add(NO_AREA, "shape")
        return None
    if not (name := text_in(element, "name")):
        raise fault(line, "an object has no name")
    attributes: dict[str, bool | int | float | str] = {
        switch: True for switch in SWITCHES if text_in(element, switch).lower() in ("1", "true")
    }
    if (pose := text_in(element, "pose")) and pose.lower() != "unspecified":
        attributes["pose"] = pose
    for action in _children(element, "actions"):
        if (action.text or "").strip() == "1":
            attributes[action.tag] = True
    for entry in _children(element, "attributes"):
        text = entry.findtext("value") or ""
        # Only our own files say what is a number and what only looks like one.
        kind, key = entry.get("type"), text_in(entry, "name")
        is_number = kind == "number" or key == "rotation"
        value = as_number(text) if is_number else TRUTH.get(text.lower(), text)
        attributes[key] = text if kind == "text" else value
    attributes.pop("", None)
    box, track = take_cvats_attributes(attributes, box, text_in(element, "trackid"), notes)
    notes.add("Parts of objects are left out", "part", len(element.findall("part")))
    scores = (as_number(text_in(element, tag)) for tag in ("score", "confidence"))
    score = next((value for value in scores if not isinstance(value, str)), None)
    return LabelledObject(reading.classes.label(name), box, attributes, track_of(track), score)


def _children(element: Element, tag: str) -> list[Element]:
    return [child for group in element.findall(tag) for child in group]


def _box(reading: Reading, element: Element) -> Rectangle | None:
    if (box := element.find("bndbox")) is not None:
        x1, y1, x2, y2 = (number(box, corner, box.findtext(corner)) for corner in CORNERS)
        return rectangle(x1, y1, x2, y2, line_of(box))
    if (polygon := element.find("polygon")) is not None:
        reading.notes.add(POLYGONS, "shape")
        points = (point for point in polygon.iter() if point.tag[0] in "xy")
        return around([number(p, p.tag, p.text) for p in points], line_of(polygon))
    if element.find("robndbox") is not None:
        raise InputError(f"line {line_of(element)}: roLabelImg's rotated boxes are not read")
    return None


def write_voc(writing: Writing) -> Iterator[File]:
    stems, lists = Stems(writing), defaultdict[str, Spool](Spool)
    names = [escaped(name) for name in writing.classes]
    for frame in writing.frames():
        stem, extension = stems.of(frame)
        photo = file_of(stem + extension if writing.with_media else frame.name)
        width, height = stated_size(writing, frame)
        objects = "".join([_element(writing, names, o) for o in ROOM.objects(writing, frame)])
        text = (
            f"{DECLARATION}<annotation>\n  <folder>JPEGImages</folder>\n"
            f"  <filename>{escaped(photo)}</filename>\n"
            f"  <size><width>{width}</width><height>{height}</height><depth>3</depth></size>\n"
            f"  <segmented>0</segmented>\n{objects}</annotation>\n"
        )
        yield f"Annotations/{stem}.xml", text.encode()
        yield from photo_file(writing, frame, f"JPEGImages/{stem}{extension}")
        lists[frame.split or "trainval"].write(f"{stem}\n".encode())
    for split, spool in lists.items():
        yield f"ImageSets/Main/{split}.txt", spool.chunks(b"", b"")
    yield "labels.txt", class_lines(writing)


def _element(writing: Writing, names: Sequence[str], entry: LabelledObject) -> str:
    assert entry.label is not None
    x1, y1, x2, y2 = corners = list(map(round, entry.box))
    if corners != list(entry.box):
        # Many readers take nothing else.
        writing.notes.add("Corners are rounded to whole pixels", "box")
    attributes = entry.attributes
    truncated, occluded, difficult = (int(bool(attributes.get(name))) for name in SWITCHES)
    pose = attributes.get("pose")
    return (
        f"  <object>\n    <name>{names[entry.label]}</name>\n"
        f"    <pose>{escaped(pose) if isinstance(pose, str) else 'Unspecified'}</pose>\n"
        f"    <truncated>{truncated}</truncated>\n    <occluded>{occluded}</occluded>\n"
        f"    <difficult>{difficult}</difficult>\n"
        f"    <bndbox><xmin>{x1}</xmin><ymin>{y1}</ymin>"
        f"<xmax>{max(x2, x1 + 1)}</xmax><ymax>{max(y2, y1 + 1)}</ymax></bndbox>\n"
        f"{_other_attributes(attributes, entry.track)}  </object>\n"
    )


def _other_attributes(attributes: Attributes, track: int | None) -> str:
    """As CVAT writes them."""
    others = {
        name: value
        for name, value in attributes.items()
        if type(value) is not (bool if name in SWITCHES else str if name == "pose" else None)
    }
    if track is not None:
        others["track_id"] = track
    kinds = {bool: "boolean", str: "text"}
    entries = "".join(
        f'      <attribute type="{kinds.get(type(value), "number")}"><name>{escaped(name)}</name>'
        f"<value>{escaped(as_text(value))}</value></attribute>\n"
        for name, value in others.items()
    )
    return entries and f"    <attributes>\n{entries}    </attributes>\n"
