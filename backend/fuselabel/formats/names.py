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
REPLACED = re.compile('[ :*?"<>|]')
NOT_RELATIVE = re.compile(r"[/\\~]|\.\.|\w+:")
YEAR, DAY_AND_MONTH = "(?:19|20)[0-9]{2}", "(?:[0-3][0-9]){2}"
DATE_OR_COUNTER = f"{YEAR}{DAY_AND_MONTH}|{DAY_AND_MONTH}{YEAR}|000[0-9]{{5}}"
# Label Studio puts eight hex digits before an upload's name, and Roboflow a hash after it.
UPLOAD_MARKS = re.compile(
    rf"^(?!{DATE_OR_COUNTER})[0-9a-f]{{8}}(?:-|__)(?=.)|_(?:jpe?g|png)\.rf\.[0-9a-f]{{32}}$"
)


class Folders(NamedTuple):
    own: tuple[str, ...]
    """Innermost first."""
    split: str | None
    camera: str | None
    """KITTI's label_2 belongs to its image_2."""


def split_named(word: str) -> str | None:
    found = SPLIT.fullmatch(word.lower())
    return found[1] if found else None


def folders_of(path: str) -> Folders:
    return _folders(path.replace("\\", "/").rpartition("/")[0])


@lru_cache(4096)
def _folders(folder: str) -> Folders:
    parts = [folded(part) for part in reversed(parts_of(folder))]
    camera = re.search(r"(?:image|label)_0?([0-3])\b", folder)
    return Folders(
        tuple(part for part in parts if not is_tools_folder(part)),
        next(filter(None, map(split_named, parts)), None),
        camera[1] if camera else None,
    )


def is_tools_folder(name: str) -> bool:
    return bool(split_named(name) or TOOLS_FOLDER.fullmatch(name.lower()))


def file_of(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def folded(text: str) -> str:
    """Systems differ in case and in how they spell é; uploads and exports replace signs."""
    return REPLACED.sub("_", unicodedata.normalize("NFC", text).casefold())


class NameIndex:
    """Finds the photo that a path speaks of. Where two fit equally well, nothing is guessed."""

    def __init__(self, entries: Sequence[FrameEntry]) -> None:
        self.entries, self.by_name = entries, {entry.name: entry for entry in entries}

    def fitting(
        self, path: str, file: str, other_folders: Collection[str] | None
    ) -> FrameEntry | None:
        """The photo called `file`, or with that stem, whose folders are most like the path's.

        With no `other_folders` they must agree. Otherwise they may differ, as they do between
        machines, unless the photo's is one of those, or the path's is another photo's.
        """
        theirs, ranked = folders_of(path), defaultdict(list)
        for entry in self._candidates(file, theirs):
            ours = folders_of(entry.name)
            if ours.split and theirs.split and ours.split != theirs.split:
                continue
            agree = [a == b for a, b in zip(ours.own, theirs.own, strict=False)]
            if agree and not agree[0]:
                pair = ours.own[0], theirs.own[0]
                is_other = pair[0] in (other_folders or ()) or pair[1] in self._innermost
                if is_other or all(map(str.isdecimal, pair)):
                    continue
            if other_folders is None and not all(agree):
                continue
            own_file = file_of(entry.name)
            rank = (
                [*agree, False].index(False),
                all(agree),
                ours.split == theirs.split,
                ours.camera == theirs.camera,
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

    def has_stem_of(self, file: str) -> bool:
        return folded(_without_extension(file)) in self._by_stem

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
