"""Putting a label file's 2D boxes on the frames that it speaks of."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace as with_fields
from natsort import natsorted

from fuselabel.errors import InputError
from fuselabel.formats import images
from fuselabel.formats.dataset import LabelledFrame, LabelledObject
from fuselabel.formats.files import name_below, parts_of, readable, stem_of
from fuselabel.formats.manifest import MANIFEST, read_manifest
from fuselabel.formats.matching import AmbiguousError, FrameEntry
from fuselabel.formats.names import (
    NOT_RELATIVE,
    NameIndex,
    file_of,
    folded,
    folders_of,
    is_tools_folder,
)
from fuselabel.formats.reading import Reading
from fuselabel.formats.rectangles import REACH_PIXELS

MAX_INVENTED_PER_SEQUENCE = 500_000
MAX_PAIRS_NAMED = 10
SAME_SHAPE_WITHIN = 0.02
NUMBERED = re.compile(r"(?:frame[_-]?)?([0-9]{1,18})")

Size = tuple[int, int]


def size_of(width: float | None, height: float | None) -> Size | None:
    """Tools write 0 or nothing for a size that they do not know."""
    if width and height and 1 <= width <= REACH_PIXELS and 1 <= height <= REACH_PIXELS:
        return round(width), round(height)
    return None


class Placer:
    def __init__(self, reading: Reading, paths: Sequence[Path]) -> None:
        self.reading, self.paths = reading, paths
        self.index = NameIndex(reading.frames.entries)
        self._invented: dict[str, tuple[int, str]] = {}
        self._taken = set(self.index.by_name)
        self._pairs: set[tuple[str, str]] = set()

    def named(self, path: Path, name: str, folder: str = "") -> LabelledFrame | None:
        """The frame of a photo that the file names. `folder` may say more about where it is."""
        if not parts_of(name):
            raise InputError("an image has no name")
        is_relative = not NOT_RELATIVE.match(name)
        joined = f"{self._home(path)}/{folder}/{name}" if is_relative else name
        if not (entry := self._find(name, joined, is_relative)):
            return self._missing(path, joined, name if is_relative else file_of(name))
        return self._load(entry, name if entry.name == name else joined)

    def beside(self, path: Path, name: str = "", suffix: str = ".jpg") -> LabelledFrame | None:
        """The frame that the file is named after; else, as it may be stale, the `name` in it."""
        own = f"{self._home(path)}/{readable(path.name)}"
        entry = self.index.fitting(own, stem_of(own), self._label_folders)
        # A label file that was copied as a template still names another label file's photo.
        if entry is None and name and stem_of(name) not in self._label_stems:
            entry = self.index.fitting(own, file_of(name), self._label_folders)
        if entry:
            return self._load(entry, own)
        *folders, file = parts_of(own.removeprefix(self._common_home))
        stem, stated = stem_of(file), Path(file_of(name)).suffix
        if Path(stem).suffix.lower() not in images.SUFFIXES:
            stem += stated if stated.lower() in images.SUFFIXES else suffix
        folders = [folder for folder in folders if not is_tools_folder(folder)]
        return self._missing(path, "/".join([self._home(path), stem]), "/".join([*folders, stem]))

    def labelled(
        self, frame: LabelledFrame, objects: Sequence[LabelledObject], size: Size | None = None
    ) -> LabelledFrame:
        """`size` is that of the photo on which the file's boxes were drawn, if it says."""
        solid = [o for o in objects if o.box[0] < o.box[2] and o.box[1] < o.box[3]]
        self.reading.notes.add("Boxes with no area are left out", "box", len(objects) - len(solid))
        own = size_of(frame.width, frame.height)
        if own and size and own != size:
            solid = self._scaled(solid, size, own, frame.name)
        width, height = own or size or self.reading.default_size or (None, None)
        return replace(frame, objects=solid, width=width, height=height)

    def size_for_shares(self, frame: LabelledFrame, size: Size | None = None) -> Size:
        if found := size_of(frame.width, frame.height) or size or self.reading.default_size:
            return found
        raise InputError(
            "its boxes are shares of the photo's width and height, and no photo with its name is "
            "at hand. Give the photos' folder with --images, or --image-size WIDTHxHEIGHT if all "
            "have one size"
        )

    def sequence(
        self,
        path: Path,
        names: Sequence[str],
        filled: Collection[int],
        *,
        whole: range | None = None,
        labels_whole: bool = False,
        counts_from_one: bool = False,
        suffix: str = ".jpg",
    ) -> Iterator[tuple[int, LabelledFrame]]:
        """The frames of a file that only numbers them, for a sequence with one of these names.

        Those in `filled` have boxes. `whole` numbers all the sequence's frames, if that is known.
        A file may be an excerpt, so unless it `labels_whole`, or an export lists its frames, only
        those between its first box and its last count as found empty.
        """
        covered = range(min(filled, default=0), max(filled, default=-1) + 1)
        covered = whole if whole and labels_whole else covered
        listed = self._listed.get(path, {})
        known = self.index.by_name
        exported = {number: known[name] for number, name in listed.items() if name in known}
        entries = exported or self._numbered(path, names, whole, counts_from_one=counts_from_one)
        numbers: Collection[int] = {*listed, *filled} if listed else covered
        if not self.reading.invents_frames:
            self.reading.no_frame_for(path, sum(number not in entries for number in filled))
            if filled and not entries:
                self.reading.notes.add(
                    f"No scene or folder is named {names[0]}; say within which scene to look"
                )
            numbers = [number for number in entries if number in numbers]
        elif not listed and covered[MAX_INVENTED_PER_SEQUENCE:]:
            raise InputError(f"it has more than the limit of {MAX_INVENTED_PER_SEQUENCE:,} frames")
        split = folders_of(f"{self._home(path)}/").split
        for number in sorted(numbers):
            if number in entries:
                frame = self.reading.frames.load(entries[number].id)
            else:
                name = listed.get(number) or f"{names[0]}/{number:06d}{suffix}"
                frame = self._invent(f"{self._home(path)}/{name}", name)
            if frame.scene is None:
                frame = replace(frame, scene=names[0], index=number, split=split)
            yield number, frame

    def numbers_in(self, path: Path, scene: str, *, is_only_one: bool) -> Mapping[int, FrameEntry]:
        members = self._sequence_named(path, [scene], is_only_one)
        return dict(zip(_own_numbers(members) or (), members, strict=False))

    def _load(self, entry: FrameEntry, path: str) -> LabelledFrame:
        """Folders differ between machines, but so do two drives, and only a person can tell."""
        theirs, ours = folders_of(path).own, folders_of(entry.name).own
        if theirs and ours and theirs[0] != ours[0]:
            if len(self._pairs) < MAX_PAIRS_NAMED:
                self._pairs.add((theirs[0], ours[0]))
            is_named = (theirs[0], ours[0]) in self._pairs
            source, target = (theirs[0], ours[0]) if is_named else ("further folders", "others")
            self.reading.notes.add(
                f"Labels from {source} are paired by file name with photos in {target}", "frame"
            )
        return self.reading.frames.load(entry.id)

    def _find(self, name: str, joined: str, is_relative: bool) -> FrameEntry | None:
        index, file = self.index, file_of(name)
        if not index.entries:
            return None
        if entry := index.by_name.get("/".join(parts_of(joined))):
            return entry
        if entry := index.by_name.get(name):
            return self._in_own_folder(name, joined) or entry
        if not is_relative or not folders_of(name).own or self.reading.frames.chosen:
            return index.fitting(joined, file, self._label_folders if is_relative else ())
        return index.fitting(joined, file, None) or index.fitting(name, file, None)

    def _in_own_folder(self, name: str, joined: str) -> FrameEntry | None:
        """A namesake whose folders also agree with those around the label file."""
        depth, file = len(folders_of(name).own), file_of(name)
        if len(folders_of(joined).own) > depth:
            with suppress(AmbiguousError):
                near = self.index.fitting(joined, file, None)
                if near and len(folders_of(near.name).own) > depth and file_of(near.name) == file:
                    return near
        return None

    def _missing(self, path: Path, key: str, name: str) -> LabelledFrame | None:
        if self.reading.invents_frames:
            return self._invent(key, name)
        self.reading.no_frame_for(path)
        return None

    def _invent(self, key: str, name: str) -> LabelledFrame:
        """`key` says more than `name`, and stands for it where two frames would share that."""
        if key not in self._invented:
            below = key.removeprefix(self._common_home)
            choices = ("/".join(parts_of(text)) for text in (name, below, key))
            free = next((text for text in choices if text not in self._taken), None)
            number = len(self._invented) + 1
            self._invented[key] = -number, free or f"{number}/{file_of(name)}"
            self._taken.add(self._invented[key][1])
        return LabelledFrame(*self._invented[key], None, None, ())

    def _scaled(
        self, objects: Sequence[LabelledObject], drawn: Size, own: Size, name: str
    ) -> list[LabelledObject]:
        x, y = own[0] / drawn[0], own[1] / drawn[1]
        if objects and abs(x / y - 1) > SAME_SHAPE_WITHIN:
            cause = (
                "the tool that drew the boxes may have ignored the photo's EXIF rotation"
                if own == drawn[::-1]
                else "it is another photo, or the file's size is wrong"
            )
            raise InputError(
                f"{name} is {own[0]} × {own[1]} pixels, but the file says {drawn[0]} × {drawn[1]}: "
                f"{cause}"
            )
        self.reading.notes.add(
            "Boxes drawn on a larger or smaller copy of a photo are scaled", "frame", bool(objects)
        )
        return [
            with_fields(o, box=[v * scale for v, scale in zip(o.box, (x, y, x, y), strict=True)])
            for o in objects
        ]

    def _numbered(
        self,
        path: Path,
        names: Sequence[str],
        whole: range | None,
        *,
        counts_from_one: bool,
    ) -> Mapping[int, FrameEntry]:
        members = self._sequence_named(path, names, len(self.paths) == 1)
        numbers = _own_numbers(members)
        if whole and len(members) == len(whole) and set(numbers or ()) != set(whole):
            order = natsorted(members, key=lambda entry: (entry.number or 0, entry.name))
            return dict(zip(whole, order, strict=True))
        if numbers is None:
            raise InputError(
                f"it gives frames by number, but names such as {members[0].name} have none"
            )
        shift = int(counts_from_one and 0 in numbers)
        return {number + shift: entry for number, entry in zip(numbers, members, strict=True)}

    def _sequence_named(
        self, path: Path, names: Sequence[str], is_only_one: bool
    ) -> Sequence[FrameEntry]:
        theirs = folders_of(f"{self._home(path)}/")
        for name in names:
            ranked = defaultdict(list)
            for key in self._sequence_names.get(folded(name), ()):
                ours = folders_of(self._sequences[key][0].name)
                if not (ours.split and theirs.split and ours.split != theirs.split):
                    ranked[key == name, ours.camera == theirs.camera].append(key)
            best = ranked[max(ranked)] if ranked else []
            if len(best) > 1:
                raise AmbiguousError(f"{path.name} fits both {best[0]} and {best[1]}")
            if best:
                return self._sequences[best[0]]
        sequences = list(self._sequences.values())
        if len(sequences) == 1 and self.reading.frames.chosen:
            return sequences[0]
        # Photos that came in one archive with the file have no name to go by, and no id yet.
        only = [members for members in sequences if len(sequences) == 1 or members[0].id < 0]
        if is_only_one and len(only) == 1:
            first = only[0][0]
            return () if first.scene or folders_of(first.name).own else only[0]
        return ()

    def _home(self, path: Path) -> str:
        return name_below(self.reading.folder, path).rpartition("/")[0] or "."

    @cached_property
    def _common_home(self) -> str:
        common = posixpath.commonpath({self._home(path) for path in self.paths})
        return common and f"{common}/"

    @cached_property
    def _label_folders(self) -> set[str]:
        homes = {self._home(path) for path in self.paths}
        return {folder for home in homes for folder in folders_of(f"{home}/").own[:1]}

    @cached_property
    def _label_stems(self) -> set[str]:
        return {path.stem for path in self.paths}

    @cached_property
    def _sequences(self) -> dict[str, list[FrameEntry]]:
        sequences = defaultdict(list)
        for entry in self.index.entries:
            sequences[entry.scene or entry.name.rpartition("/")[0]].append(entry)
        return dict(sequences)

    @cached_property
    def _sequence_names(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for key in self._sequences:
            inner = folders_of(f"{key}/").own[:1]
            for name in {folded(key), *inner, *map(stem_of, inner)}:
                names[name].append(key)
        return names

    @cached_property
    def _listed(self) -> dict[Path, dict[int, str]]:
        """An export's frames.csv gives the names of the frames that its files number."""
        listed: dict[Path, dict[int, str]] = defaultdict(dict)
        homes = {path.parent for path in self.reading.files if path.name == MANIFEST}
        for home in homes | {self.reading.folder}:
            for file, number, name in read_manifest(home):
                listed[home / file][number] = name
        return listed


def _own_numbers(members: Sequence[FrameEntry]) -> list[int] | None:
    """Those in the frames' names, else their places in their scene."""
    found = [NUMBERED.fullmatch(stem_of(entry.name)) for entry in members]
    in_names = [int(match[1]) for match in found if match]
    given = [entry.number for entry in members if entry.number is not None]
    # A time is also a number, but not the frame's.
    choices = (given, in_names) if max(in_names, default=0) >= 10**8 else (in_names, given)
    return next((numbers for numbers in choices if len(set(numbers)) == len(found)), None)
