"""What the paths in label files say about a photo, once the tools' own folders are set aside."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from fuselabel.formats.files import parts_of, stem_of
from fuselabel.formats.matching import AmbiguousError, FrameEntry

SPLIT = re.compile(r"(?:obj_)?(train|val|test)(?:ing|id|idation)?[0-9]{0,4}(?:_data)?")
TOOLS_FOLDER = re.compile(
    r"images?|imgs?|img1|jpegimages|labels?|annotations?|(image|label)_0?[0-3]|data|default|\.\."
)
NOT_RELATIVE = re.compile(r"[/\\~]|\.\.|\w+:")
# Label Studio puts eight hex digits before an upload's name, and Roboflow a hash after it.
UPLOAD_MARKS = re.compile(r"^[0-9a-f]{8}(?:-|__)(?=.)|_(?:jpe?g|png)\.rf\.[0-9a-f]{32}$")


class Folders(NamedTuple):
    own: tuple[str, ...]
    """Innermost first."""
    split: str | None


def split_named(word: str) -> str | None:
    found = SPLIT.fullmatch(word.lower())
    return found[1] if found else None


def folders_of(path: str) -> Folders:
    return _folders(path.replace("\\", "/").rpartition("/")[0])


@lru_cache(4096)
def _folders(folder: str) -> Folders:
    parts = [folded(part) for part in reversed(parts_of(folder))]
    own = tuple(p for p in parts if not (split_named(p) or TOOLS_FOLDER.fullmatch(p)))
    return Folders(own, next(filter(None, map(split_named, parts)), None))


def file_of(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def folded(text: str) -> str:
    """Systems differ in case and in how they spell é; uploads lose their spaces."""
    return unicodedata.normalize("NFC", text).casefold().replace(" ", "_")


class NameIndex:
    """Finds the photo that a path speaks of. Where two fit equally well, nothing is guessed."""

    def __init__(self, entries: Sequence[FrameEntry]) -> None:
        self.entries, self.by_name = entries, {entry.name: entry for entry in entries}

    def named(self, path: str, *, anywhere: bool = False) -> FrameEntry | None:
        """For a name in a label file. Only a path from another machine may have other folders."""
        if path in self.by_name:
            return self.by_name[path]
        return self._best(path, file_of(path), anywhere or bool(NOT_RELATIVE.match(path)), ())

    def beside(self, path: str, other_folders: Collection[str]) -> FrameEntry | None:
        """For a label file that is named after its photo, as x.txt or x.png.txt."""
        return self._best(path, stem_of(path), True, other_folders)

    def _best(
        self, path: str, file: str, is_loose: bool, other_folders: Collection[str]
    ) -> FrameEntry | None:
        theirs, ranked = folders_of(path), defaultdict(list)
        for entry in self._candidates(file, theirs):
            ours = folders_of(entry.name)
            if ours.split and theirs.split and ours.split != theirs.split:
                continue
            agree = [a == b for a, b in zip(ours.own, theirs.own, strict=False)]
            if agree and not agree[0]:
                pair = ours.own[0], theirs.own[0]
                is_other = pair[0] in other_folders or pair[1] in self._innermost
                if not is_loose or is_other or all(map(str.isdecimal, pair)):
                    continue
            elif not (is_loose or all(agree)):
                continue
            own_file = file_of(entry.name)
            rank = (
                [*agree, False].index(False),
                all(agree),
                ours.split == theirs.split,
                stem_of(own_file) == file,
                own_file == file,
                folded(own_file) == folded(file),
                stem_of(own_file) == stem_of(file),
                ours.own == theirs.own,
            )
            ranked[rank].append(entry)
        best = ranked[max(ranked)] if ranked else []
        if len(best) > 1:
            raise AmbiguousError(f"{file_of(path)} fits both {best[0].name} and {best[1].name}")
        return best[0] if best else None

    def _candidates(self, file: str, theirs: Folders) -> Sequence[FrameEntry]:
        whole, stem = folded(file), folded(_without_extension(file))
        for key in (whole, stem, UPLOAD_MARKS.sub("", stem)):
            if by_folder := self._by_stem.get(key):
                # Every drive has a 000001.jpg, and comparing them all would take quadratic time.
                near = by_folder.get(theirs.own[:1]) if theirs.own else None
                return near or [entry for entries in by_folder.values() for entry in entries]
        return ()

    @cached_property
    def _by_stem(self) -> dict[str, dict[tuple[str, ...], list[FrameEntry]]]:
        stems: dict[str, dict[tuple[str, ...], list[FrameEntry]]] = defaultdict(dict)
        for entry in self.entries:
            stem = folded(_without_extension(file_of(entry.name)))
            stems[stem].setdefault(folders_of(entry.name).own[:1], []).append(entry)
        return stems

    @cached_property
    def _innermost(self) -> set[str]:
        return {folder for entry in self.entries for folder in folders_of(entry.name).own[:1]}


def _without_extension(file: str) -> str:
    """A time such as 1317384506.40 is a whole stem, and what follows its dot is no extension."""
    return re.sub(r"(?<=.)\.[A-Za-z][A-Za-z0-9]{1,3}$", "", file)
