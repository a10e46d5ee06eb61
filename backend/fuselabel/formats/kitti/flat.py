"""KITTI's 2D boxes, for image projects."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from fuselabel.formats.class_files import declare_listed
from fuselabel.formats.dataset import LabelledFrame, LabelledObject
from fuselabel.formats.files import name_below
from fuselabel.formats.kitti.lines import DONT_CARE_LINE, KEPT_ATTRIBUTES, occlusion, single_words
from fuselabel.formats.kitti.rows import (
    TRUNCATION_NAMES,
    Row,
    attributes_of,
    read_object_rows,
    read_tracking_rows,
)
from fuselabel.formats.names import folders_of
from fuselabel.formats.photo_writing import Clips, Room, Stems, class_lines, photo_file
from fuselabel.formats.placing import Placer
from fuselabel.formats.reading import Reading
from fuselabel.formats.rectangles import rectangle
from fuselabel.formats.writing import File, Writing

NO_CUBOID = "-1 -1 -1 -1000 -1000 -1000 -10"


def read_flat_objects(reading: Reading, paths: Sequence[Path]) -> Iterator[LabelledFrame]:
    placer, labels = Placer(reading, paths), _listed_labels(reading, paths[0])
    for path in paths:
        with reading.of(path):
            rows = read_object_rows(path)
            if frame := placer.beside(path, suffix=".png"):
                frame = placer.labelled(frame, _objects(reading, rows, labels))
                frame.split = folders_of(name_below(reading.folder, path)).split
                yield frame


def read_flat_tracks(reading: Reading, paths: Sequence[Path]) -> Iterator[LabelledFrame]:
    placer, labels = Placer(reading, paths), _listed_labels(reading, paths[0])
    for path in paths:
        with reading.of(path):
            by_frame = read_tracking_rows(path)
            frames = placer.sequence(path, [path.stem], by_frame.keys(), suffix=".png")
            for number, frame in frames:
                with reading.of(path):
                    yield placer.labelled(
                        frame, _objects(reading, by_frame.get(number, ()), labels)
                    )


def _listed_labels(reading: Reading, path: Path) -> dict[str, int]:
    """An export lists its classes, in their order and with their spaces."""
    labels = list(declare_listed(reading, *path.parents[1:]).values())
    words = single_words([reading.classes.names[label] for label in labels])
    return dict(zip(words, labels, strict=True))


def _objects(reading: Reading, rows: Sequence[Row], labels: dict[str, int]) -> list[LabelledObject]:
    objects = []
    for row in rows:
        x1, y1, x2, y2 = row.rectangle
        box = rectangle(x1, y1, x2, y2, row.line)
        if row.is_dont_care:
            objects.append(LabelledObject(None, box, {}))
            continue
        if row.cuboid[0] > 0:
            reading.notes.add("Only the 2D boxes are kept; a lidar project takes the cuboids")
        label = labels[row.name] if row.name in labels else reading.classes.label(row.name)
        attributes = {name: value for name, value in attributes_of(row).items() if value}
        objects.append(LabelledObject(label, box, attributes, row.track, row.score))
    return objects


def write_flat_objects(writing: Writing) -> Iterator[File]:
    stems, lines = Stems(writing), FlatLines(writing, tracking=False)
    for frame in writing.frames():
        (stem, extension), top = stems.of(frame), f"{frame.split}/" if frame.split else ""
        yield f"{top}label_2/{stem}.txt", "".join([line for _, line in lines.of(frame)]).encode()
        yield from photo_file(writing, frame, f"{top}image_2/{stem}{extension}")
    yield "classes.txt", class_lines(writing)


def write_flat_tracks(writing: Writing) -> Iterator[File]:
    clips, lines = Clips(writing), FlatLines(writing, tracking=True)
    for clip in clips:
        path, track_for = f"{clip.folder}label_02/{clip.name}.txt", clip.tracks()
        yield (
            path,
            (
                f"{number} {-1 if entry.label is None else track_for(entry)} {line}".encode()
                for number, frame in clips.numbered(clip, path, 0)
                for entry, line in lines.of(frame)
            ),
        )
        yield from clips.photos(clip, f"{clip.folder}image_02/{clip.name}/", 0)
    yield clips.manifest()
    yield "classes.txt", class_lines(writing)


class FlatLines:
    def __init__(self, writing: Writing, *, tracking: bool) -> None:
        self.writing, self.tracking, self.types = writing, tracking, single_words(writing.classes)
        self.room = Room(KEPT_ATTRIBUTES, tracks=tracking, regions=True, scores=True)
        for name, word in zip(writing.classes, self.types, strict=True):
            if name != word:
                writing.notes.add(f"The class {name!r} is written as {word}")

    def of(self, frame: LabelledFrame) -> Iterator[tuple[LabelledObject, str]]:
        for entry in self.room.objects(self.writing, frame):
            x1, y1, x2, y2 = entry.box
            box = f"{x1:.3f} {y1:.3f} {x2:.3f} {y2:.3f}"
            if entry.label is None:
                yield entry, DONT_CARE_LINE.format(box)
                continue
            attributes = entry.attributes
            given = attributes.get(TRUNCATION_NAMES[self.tracking], attributes.get("truncated"))
            share = given if isinstance(given, int | float) else 0
            truncation = str(round(share)) if self.tracking else f"{share:.2f}"
            score = "" if entry.score is None else f" {entry.score:.6g}"
            levels = f"{truncation} {occlusion(attributes)}"
            yield entry, f"{self.types[entry.label]} {levels} -10 {box} {NO_CUBOID}{score}\n"
