"""What the writers of 2D formats share: file names, splits, sequences, and counting losses."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np

from fuselabel.formats import images
from fuselabel.formats.dataset import LabelledFrame, LabelledObject
from fuselabel.formats.files import as_cell, csv_lines
from fuselabel.formats.manifest import MANIFEST, Listed
from fuselabel.formats.names import folded
from fuselabel.formats.photos import upright
from fuselabel.formats.writing import File, Frames, Spool, Writing, media_path, safe_path

NO_SIZE = (
    "The size of some photos is unknown, and is written as 0; give --images FOLDER or "
    "--image-size WIDTHxHEIGHT"
)


def photo_file(writing: Writing, frame: LabelledFrame, path: str) -> Iterator[File]:
    if writing.with_media and frame.media:
        yield path, upright(writing.media.original(frame.media))


def photo_files(writing: Writing) -> Iterator[File]:
    for frame in writing.frames(with_objects=False) if writing.with_media else ():
        yield from photo_file(writing, frame, f"images/{media_path(frame)}")


def stated_name(writing: Writing, frame: LabelledFrame) -> str:
    """The name by which a file speaks of a photo that `photo_files` may write."""
    return media_path(frame) if writing.with_media else frame.name


def stated_size(writing: Writing, frame: LabelledFrame) -> tuple[int, int]:
    if frame.width and frame.height:
        return frame.width, frame.height
    writing.notes.add(NO_SIZE, "frame")
    return 0, 0


def in_split(frames: Frames, split: str | None) -> Frames:
    def chosen(*, with_objects: bool = True) -> Iterator[LabelledFrame]:
        return (frame for frame in frames(with_objects=with_objects) if frame.split == split)

    return frames if split is None else chosen


def splits_of(writing: Writing) -> Sequence[str | None]:
    return writing.splits or [None]


def class_lines(writing: Writing) -> bytes:
    return "".join(f"{' '.join(name.splitlines())}\n" for name in writing.classes).encode()


@dataclass(frozen=True)
class Room:
    """What a format can hold."""

    attributes: Container[str] | None = ()
    """None for all of them."""
    tracks: bool = False
    regions: bool = False
    scores: bool = False

    def objects(self, writing: Writing, frame: LabelledFrame) -> Sequence[LabelledObject]:
        """Those that can be written. What is lost of them is counted."""
        objects, kept, note = frame.objects, self.attributes, writing.notes.add
        labelled = [entry for entry in objects if entry.label is not None]
        if not self.tracks:
            note("Track ids are left out", "object", sum([o.track is not None for o in labelled]))
        if not self.scores:
            note("Scores are left out", "object", sum([o.score is not None for o in labelled]))
        if kept is not None:
            for name in [n for o in labelled for n in o.attributes if n not in kept]:
                note(f"The attribute {name} is left out", "object")
        if self.regions:
            return objects
        note("Ignore regions are left out", "region", len(objects) - len(labelled))
        return labelled


class Stems:
    """For formats that pair a photo with the label file of the same stem.

    x.jpg and x.png become x.jpg.jpg and x.png.png. A stem does not depend on what is checked.
    """

    def __init__(self, writing: Writing) -> None:
        self.notes = writing.notes
        keys = (hash(folded(key)) for name in writing.frame_names() for key in {*_choices(name)})
        values, counts = np.unique(np.fromiter(keys, np.int64), return_counts=True)
        self.shared = set(values[counts > 1].tolist())

    def of(self, frame: LabelledFrame) -> tuple[str, str]:
        """The stem, with its folders, and the photo's extension."""
        stem, whole = _choices(frame.name)
        extension = whole.removeprefix(stem) or ".jpg"
        if self.shared and hash(folded(stem)) in self.shared:
            self.notes.add("Where two photos share a stem, their files get longer names", "frame")
            is_free = hash(folded(whole)) not in self.shared
            stem = whole if is_free else f"renamed/{frame.id}/{stem}"
        return stem, extension


def _choices(name: str) -> tuple[str, str]:
    # Trainers find a photo's labels by replacing the last `images` in its path.
    whole = re.sub("(?:^|(?<=/))images/", "", safe_path(name)) or "frame"
    stem, dot, extension = whole.rpartition(".")
    has_extension = dot + extension.lower() in images.SUFFIXES and stem.rpartition("/")[2]
    return stem if has_extension else whole, whole


@dataclass(frozen=True)
class Clip:
    name: str
    """Fit for a file, and no other clip's."""
    first: LabelledFrame
    frames: Frames
    is_scene: bool

    @property
    def folder(self) -> str:
        return f"{self.first.split}/" if self.first.split else ""

    def tracks(self) -> Callable[[LabelledObject], int]:
        """For formats in which every object needs a track: one that has none gets a new one."""
        used = (entry.track or 0 for frame in self.frames() for entry in frame.objects)
        free = count(max(used, default=0) + 1 if self.is_scene else 1)
        return lambda entry: next(free) if entry.track is None or not self.is_scene else entry.track


class Clips:
    """For formats that know only sequences, and only their frames' numbers."""

    def __init__(self, writing: Writing) -> None:
        self.writing, self.listed = writing, Spool()

    def __iter__(self) -> Iterator[Clip]:
        writing, taken = self.writing, set()
        for scene in writing.scenes:
            for split in splits_of(writing) if scene.name is None else [None]:
                frames = in_split(scene.frames, split)
                if first := next(frames(with_objects=False), None):
                    base = re.sub(r"^\.|[/\s]", "_", safe_path(scene.name or ""))[:150] or "frames"
                    names = (f"{base}-{n}" if n > 1 else base for n in count(1))
                    name = next(name for name in names if folded(name) not in taken)
                    taken.add(folded(name))
                    yield Clip(name, first, frames, scene.name is not None)
            if scene.name is None:
                writing.notes.add("Frames in no scene are put together as one sequence")
            writing.notes.add(
                f"Unchecked frames get no number; {MANIFEST} says which frame each number is",
                "unchecked frame",
                scene.unchecked_count if scene.name else 0,
            )

    def numbered(self, clip: Clip, file: str, first: int) -> Iterator[tuple[int, LabelledFrame]]:
        """To be taken once for each clip: it lists the frames."""
        for number, frame in enumerate(clip.frames(), start=first):
            self.listed.write(csv_lines([(as_cell(file), number, as_cell(frame.name))]))
            yield number, frame

    def photos(self, clip: Clip, start: str, first: int) -> Iterator[File]:
        """The number follows `start`. Readers go by content, so one extension serves for all."""
        if self.writing.with_media:
            write = partial(photo_file, self.writing)
            for number, frame in enumerate(clip.frames(with_objects=False), start=first):
                yield from write(frame, f"{start}{number:06d}{photo_suffix(clip)}")

    def manifest(self) -> File:
        return MANIFEST, self.listed.chunks(csv_lines([Listed._fields]), b"")


def photo_suffix(clip: Clip) -> str:
    return ".png" if clip.first.name.lower().endswith(".png") else ".jpg"


def decimal(value: float) -> str:
    """To a thousandth of a pixel, with no idle zeros."""
    return f"{value:.3f}".rstrip("0").rstrip(".")
