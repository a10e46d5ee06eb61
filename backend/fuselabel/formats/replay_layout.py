"""A replay set as a label format: its truth as labels, and each detector's raw boxes."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from fuselabel.errors import InputError
from fuselabel.formats.class_files import declare_listed
from fuselabel.formats.dataset import Detection, LabelledFrame, LabelledObject
from fuselabel.formats.files import as_cell, csv_lines, from_cell, name_below
from fuselabel.formats.photo_writing import Room, class_lines, photo_files, stated_name, stated_size
from fuselabel.formats.placing import Placer, size_of
from fuselabel.formats.reading import Reading
from fuselabel.formats.rectangles import NO_ATTRIBUTES, REACH_PIXELS
from fuselabel.formats.replay_writer import (
    CUBOID_COLUMNS,
    FRAME_KEY,
    RECTANGLE_COLUMNS,
    file_names,
)
from fuselabel.formats.vocabulary import IGNORE_CLASS, number_tracks
from fuselabel.formats.writing import File, Spool, Writing, media_path
from fuselabel.worker_protocol import MAX_COORDINATE

if TYPE_CHECKING:
    from pandas import MultiIndex

    from fuselabel.formats.tables import Table

ROOM = Room(tracks=True, regions=True)
MAX_TABLE_BYTES = 2**28
GZIP_WINDOW = 31


def _title(path: Path) -> str:
    name = path.name.removesuffix(".gz")
    return name.removesuffix(".csv") if name.endswith(".csv") else ""


def is_replay_table(path: Path) -> bool:
    return _title(path) == "truth" or _title(path).startswith("det-")


def read_replay(reading: Reading, paths: Sequence[Path]) -> Iterator[LabelledFrame]:
    placer = Placer(reading, paths)
    for home in dict.fromkeys(path.parent for path in paths):
        tables = {_title(path): path for path in paths if path.parent == home}
        yield from ReplayFolder(placer, home, tables).frames()


class ReplayFolder:
    """The tables refer to each other, so a fault in one stops them all."""

    def __init__(self, placer: Placer, home: Path, paths: dict[str, Path]) -> None:
        self.placer, self.reading, self.home = placer, placer.reading, home
        self.columns = CUBOID_COLUMNS if self.reading.kind == "lidar" else RECTANGLE_COLUMNS
        self.truth = paths.pop("truth", None)
        self.detectors = {title.removeprefix("det-"): path for title, path in paths.items()}

    def frames(self) -> Iterator[LabelledFrame]:
        reading = self.reading
        lists = (self.home / name for name in ("frames.csv.gz", "frames.csv"))
        if (path := next(filter(Path.is_file, lists), None)) is None:
            raise InputError("A replay set needs its frames.csv.gz; give its whole folder.")
        listing, main = self._table(path), self._main_table()
        keys = listing.keys()
        listing.refuse(keys.duplicated(), FRAME_KEY, "is listed twice")
        declare_listed(reading, self.home)
        objects = self._objects(self._table(main), keys, is_truth=main == self.truth)
        others = {} if reading.wants_scores else self.detectors
        found = {name: self._detections(self._table(path), keys) for name, path in others.items()}
        names = listing.text("name").tolist() if "name" in listing.header else [""] * len(keys)
        sizes = [None] * len(keys)
        if reading.kind == "image":
            sizes = list(map(size_of, listing.numbers("width"), listing.numbers("height")))  # type: ignore[arg-type]
        scenes = {from_cell(scene) for scene, _ in keys}
        numbered = {
            scene: self.placer.numbers_in(main, scene, is_only_one=len(scenes) == 1)
            for scene in (() if all(names) else scenes)
        }
        for key, name, size, own, *boxes in zip(
            keys, names, sizes, objects, *found.values(), strict=True
        ):
            scene, text, name = from_cell(key[0]), from_cell(key[1]), from_cell(name)
            number = int(text) if text.isdecimal() and len(text) < 19 else None
            with reading.of(main, f"{scene}, {text}"):
                if not name and (entry := numbered[scene].get(number)):  # type: ignore[arg-type]
                    frame: LabelledFrame | None = reading.frames.load(entry.id)
                else:
                    frame = self.placer.named(main, name or self._name(scene, text))
                if frame is None:
                    continue
                if reading.kind == "image":
                    frame = self.placer.labelled(frame, own, size)
                else:
                    frame = replace(frame, objects=own)
                if frame.scene is None and scene and scene != name:
                    frame.scene, frame.index = scene, number
                frame.detections = dict(zip(found, boxes, strict=True)) or None
                yield frame

    def _name(self, scene: str, frame: str) -> str:
        return f"{scene}/{frame}{'.jpg' if self.reading.kind == 'image' else '.bin'}".lstrip("/")

    def _main_table(self) -> Path:
        if not self.reading.wants_scores and self.truth:
            return self.truth
        wanted = self.reading.detector or ""
        for name in (wanted, _title(Path(file_names([wanted])[0])).removeprefix("det-")):
            if name in self.detectors:
                return self.detectors[name]
        if len(self.detectors) != 1:
            known = ", ".join(self.detectors) or "it has none"
            lack = "" if self.truth else "The replay set has no truth. "
            raise InputError(f"{lack}Name the detector after one of the set's: {known}.")
        return next(iter(self.detectors.values()))

    def _table(self, path: Path) -> "Table":
        from fuselabel.formats.tables import Table

        table = Table(path, name_below(self.reading.folder, path), MAX_TABLE_BYTES)
        other = "x1" if self.reading.kind == "lidar" else "yaw"
        if other in table.header:
            kind = "an image" if other == "x1" else "a lidar"
            raise InputError(f"{table.name} holds boxes for {kind} project.")
        return table

    def _boxes(self, table: "Table") -> list[list[float]]:
        boxes = table.boxes(self.columns)
        limit = REACH_PIXELS if self.reading.kind == "image" else MAX_COORDINATE
        table.refuse(abs(boxes).max(axis=1) > limit, self.columns, f"lies past {limit:,}")
        return list(boxes.tolist())

    def _objects(
        self, table: "Table", keys: "MultiIndex", *, is_truth: bool
    ) -> Iterator[list[LabelledObject]]:
        ignored = table.ignore_marks() if is_truth else None
        names = table.labels(True if ignored is None else ~ignored).tolist()
        scores = [None] * len(names) if is_truth else table.numbers("score").tolist()
        texts = table.text("track").tolist() if "track" in table.header else [""] * len(names)
        tracks = number_tracks((text for text in texts if text not in ("", "-1")), {})
        boxes, label_of = self._boxes(table), self.reading.classes.label
        for rows in table.rows_by_frame(keys):
            yield [
                LabelledObject(None, boxes[row], NO_ATTRIBUTES)
                if ignored is not None and ignored[row]
                else LabelledObject(
                    label_of(from_cell(names[row])),
                    boxes[row],
                    NO_ATTRIBUTES,
                    tracks.get(texts[row]),
                    scores[row],
                )
                for row in rows.tolist()
            ]

    def _detections(self, table: "Table", keys: "MultiIndex") -> Iterator[list[Detection]]:
        names, scores = table.labels().tolist(), table.numbers("score").tolist()
        boxes = self._boxes(table)
        for rows in table.rows_by_frame(keys):
            yield [Detection(from_cell(names[r]), boxes[r], scores[r]) for r in rows.tolist()]


class Gzipped:
    """A table that grows on disk."""

    def __init__(self, *header: str) -> None:
        self.spool, self.packer = Spool(), zlib.compressobj(1, wbits=GZIP_WINDOW)
        self.add([header])

    def add(self, rows: Iterable[Iterable[object]]) -> None:
        self.spool.write(self.packer.compress(csv_lines(rows)))

    def chunks(self) -> Iterator[bytes]:
        return self.spool.chunks(b"", self.packer.flush())


def write_replay(writing: Writing) -> Iterator[File]:
    is_image, note = writing.kind == "image", writing.notes.add
    columns = RECTANGLE_COLUMNS if is_image else CUBOID_COLUMNS
    listing = Gzipped(*FRAME_KEY, *(("width", "height") if is_image else ()), "name")
    truth = Gzipped(*FRAME_KEY, "label", *columns, "track", "ignore")
    tables = {name: Gzipped(*FRAME_KEY, "label", *columns, "score") for name in writing.detectors}
    labels: dict[int | None, str] = {
        None: IGNORE_CLASS,
        **dict(enumerate(map(as_cell, writing.classes))),
    }
    for key, frame in _keyed(writing):
        listing.add(
            [
                (
                    *key,
                    *(stated_size(writing, frame) if is_image else ()),
                    as_cell(stated_name(writing, frame)),
                )
            ]
        )
        truth.add(
            (*key, labels[o.label], *_rounded(o.box), o.track, int(o.label is None))
            for o in ROOM.objects(writing, frame)
        )
        for name, table in tables.items():
            if (found := (frame.detections or {}).get(name)) is None:
                note(f"Where {name} did not run, it seems to have found nothing", "frame")
            table.add(
                (*key, as_cell(label), *_rounded(box), f"{score:.7g}")
                for label, box, score in found or ()
            )
    if not tables:
        note("There are no detections, and `fuselabel replay` needs at least one detector's")
    yield "frames.csv.gz", listing.chunks()
    yield "truth.csv.gz", truth.chunks()
    for file, table in zip(file_names(list(tables)), tables.values(), strict=True):
        yield file, table.chunks()
    yield "classes.txt", class_lines(writing)
    if is_image:
        yield from photo_files(writing)
    elif writing.with_media:
        for frame in writing.frames(with_objects=False):
            yield f"media/{media_path(frame)}", writing.media.original(frame.media)


def _keyed(writing: Writing) -> Iterator[tuple[tuple[str, int], LabelledFrame]]:
    """Replay takes a scene's frames for neighbours, so a frame in none gets one of its own."""
    scenes = {scene.name for scene in writing.scenes}
    for scene in writing.scenes:
        number = -1
        for frame in scene.frames():
            if scene.name is None:
                name = stated_name(writing, frame)
                yield (as_cell(name), -(name in scenes)), frame
            else:
                number = max(frame.index or 0, number + 1)
                yield (as_cell(scene.name), number), frame


def _rounded(box: Sequence[float]) -> list[float]:
    return [round(value, 4) for value in box]
