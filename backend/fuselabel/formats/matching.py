"""Finding the frame that a label file speaks of. Where two fit equally well, nothing is guessed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple, Self

from fuselabel.formats.dataset import LabelledFrame
from fuselabel.formats.files import parts_of, stem_of
from fuselabel.formats.manifest import Listed

SPLITS = {"training", "testing"}


class AmbiguousError(Exception):
    """Stops a whole import: if one file cannot be placed, the others may have been misplaced."""


class FrameEntry(NamedTuple):
    id: int
    name: str
    scene: str | None = None
    number: int | None = None
    token: str | None = None
    imported_id: int | None = None


def token_of(*names: object) -> str:
    """32 hex digits that stand for these names in every export."""
    return blake2b("\0".join(map(str, names)).encode(errors="replace"), digest_size=16).hexdigest()


class FrameFinder:
    def __init__(
        self,
        entries: Sequence[FrameEntry],
        load: Callable[[int], LabelledFrame],
        *,
        chosen: bool = False,
    ) -> None:
        """`chosen` says that a person picked these frames out for the files at hand."""
        self.entries, self.load, self.chosen = entries, load, chosen

    def as_listed(self, manifest: Iterable[Listed]) -> Self:
        """The same frames, under the names and numbers that an export gave them."""
        entries = [
            FrameEntry(self._by_name[name].id, file, file.removesuffix(".txt"), number)
            for file, number, name in manifest
            if name in self._by_name
        ]
        return type(self)(entries, self.load)

    def of_file(self, path: str) -> LabelledFrame | None:
        """The frame with this name, else the one with this stem in the most similar folder."""
        if path in self._by_name:
            return self.load(self._by_name[path].id)
        *folders, _ = parts_of(path) or [""]
        candidates = {
            entry.name: entry
            for entry in self._by_stem.get(stem_of(path), ())
            if not _is_other_drive(folders[-1:], parts_of(entry.name)[-2:-1])
        }
        name = _nearest(list(candidates), path)
        return None if name is None else self.load(candidates[name].id)

    def of_media(self, path: str) -> LabelledFrame | None:
        """The frame of a scan or photo that a label file names, maybe from another top folder.

        Cameras and scenes often number their files alike, so the folders must agree too.
        """
        if path in self._by_name:
            return self.of_file(path)
        *folders, file = parts_of(path) or [""]
        fitting = {}
        for entry in self._by_stem.get(stem_of(file), ()):
            *own_folders, own_file = parts_of(entry.name) or [""]
            if all(a == b for a, b in zip(folders[::-1], own_folders[::-1], strict=False)):
                fitting[entry] = own_file == file
        best = [entry for entry, is_exact in fitting.items() if is_exact] or list(fitting)
        if name := _nearest([entry.name for entry in best], path):
            return self.load(self._by_name[name].id)
        return self.of_file(path) if self.chosen else None

    def of_token(self, token: str) -> LabelledFrame | None:
        entry = self._by_token.get(token)
        return self.load(entry.id) if entry else None

    def of_scene(self, names: Iterable[str], path: str) -> Mapping[int, int]:
        """Frame ids by number, for the scene that has one of these names."""
        candidates = [scene for name in set(names) for scene in self._scene_names.get(name, ())]
        if not candidates and self.chosen and len(self._scenes) == 1:
            return next(iter(self._scenes.values()))
        # A scene's own name may not say which half it is in, but its frames' names do.
        examples = {self._example_of[scene]: scene for scene in candidates}
        example = _nearest(sorted(examples), path)
        return {} if example is None else self._scenes[examples[example]]

    @cached_property
    def _by_name(self) -> dict[str, FrameEntry]:
        return {entry.name: entry for entry in self.entries}

    @cached_property
    def _by_stem(self) -> dict[str, list[FrameEntry]]:
        stems = defaultdict(list)
        for entry in self.entries:
            stems[stem_of(entry.name)].append(entry)
        return stems

    @cached_property
    def _by_token(self) -> dict[str, FrameEntry]:
        return {
            token: entry
            for entry in self.entries
            for token in (stem_of(entry.name), entry.token or token_of(entry.name))
        }

    @cached_property
    def _scenes(self) -> dict[str, dict[int, int]]:
        scenes: dict[str, dict[int, int]] = defaultdict(dict)
        for entry in self.entries:
            stem = stem_of(entry.name)
            if entry.number is not None or stem.isdecimal():
                number = int(stem) if entry.number is None else entry.number
                scenes[_scene_of(entry)][number] = entry.id
        return dict(scenes)

    @cached_property
    def _example_of(self) -> dict[str, str]:
        return {_scene_of(entry): entry.name for entry in self.entries}

    @cached_property
    def _scene_names(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for scene in self._scenes:
            names[scene.rpartition("/")[2]].append(scene)
        return names


def _scene_of(entry: FrameEntry) -> str:
    return entry.scene or entry.name.rpartition("/")[0]


def _is_other_drive(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Folders named by number are drives, and each has a frame 000000."""
    numbered = [name for name in (*ours, *theirs) if name.isdecimal()]
    return len(numbered) == 2 and numbered[0] != numbered[1]


def _nearest(names: Sequence[str], path: str) -> str | None:
    hints = set(parts_of(path)[-4:-1])
    shared = {}
    for name in names:
        folders = set(parts_of(name)[:-1])
        if folders & hints & SPLITS or not (folders & SPLITS and hints & SPLITS):
            shared[name] = len(folders & hints)
    most = max(shared.values(), default=0)
    best = [name for name, count in shared.items() if count == most]
    if len(best) > 1:
        raise AmbiguousError(f"{parts_of(path)[-1]} fits both {best[0]} and {best[1]}")
    return best[0] if best else None
