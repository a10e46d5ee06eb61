"""A label file, folder or archive as the body of an import. A folder is zipped on its way."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from fuselabel.client.pushing import (
    CHUNK_BYTES,
    IDS_PER_QUESTION,
    Pusher,
    chunks_of,
    digest_of,
    in_batches,
)
from fuselabel.client.types import Kind, OnProgress
from fuselabel.errors import InputError
from fuselabel.formats.archives import LABEL_SUFFIXES, TEXT_SUFFIXES, stream_zip
from fuselabel.formats.class_files import NAME_FILES
from fuselabel.formats.files import name_below, opening_of, readable
from fuselabel.formats.folders import find_files
from fuselabel.formats.images import find_images
from fuselabel.formats.manifest import MANIFEST, read_manifest
from fuselabel.formats.names import is_tools_folder
from fuselabel.formats.photos import photo_names
from fuselabel.formats.sources import DESCRIPTIONS
from fuselabel.formats.writing import File


def surroundings(source: Path) -> Path:
    """The data set's top: calib/, data.yaml and an export's frames.csv lie above the labels."""
    home = top = source if source.is_dir() else source.parent
    while top.name and is_tools_folder(top.name):
        top = top.parent
    above = home.parent.parent
    if home.name.startswith("label_") and read_manifest(above):
        return above
    return home.parent if top == home else top


class LabelFiles:
    def __init__(
        self, source: Path, pusher: Pusher, *, kind: Kind, photos: bool, prefix: str
    ) -> None:
        if not source.exists():
            raise InputError(f"There is no {source}.")
        source = source.resolve()
        if source.is_file() and source.suffix.lower() in DESCRIPTIONS:
            source = source.parent
        self.source, self.name = source, readable(source.name) or "labels"
        self.files: Mapping[str, Path] | None = None
        """By their names in the archive; None if the source is sent as it is."""
        if source.is_dir():
            found = find_files(source, {*LABEL_SUFFIXES, ".gz"})
            labels = [path for path in found if path.name.lower().endswith(LABEL_SUFFIXES)]
            images = find_images(source) if photos and kind == "image" else []
            if _are_in_project(source, images, pusher, prefix):
                self.files = _in_context(source, labels)
            else:
                # Photos are named from the top, so a list from above goes there too.
                own = {name_below(source, path): path for path in (*labels, *images)}
                lists = list(_class_lists(source))
                self.files = {p.name: p for p in lists if p.parent == lists[0].parent} | own
        elif source.suffix.lower() == ".txt":
            self.files = _in_context(source, [source])

    def chunks(self, progress: OnProgress | None) -> Iterator[bytes]:
        done = 0

        def counted(path: Path) -> Iterator[bytes]:
            nonlocal done
            for chunk in chunks_of(path):
                done += len(chunk)
                if progress:
                    progress(done, total)
                yield chunk

        def entry(name: str, path: Path) -> File:
            is_long_text = name.endswith(TEXT_SUFFIXES) and path.stat().st_size > CHUNK_BYTES
            return name, counted(path) if is_long_text else b"".join(counted(path))

        try:
            paths = [self.source] if self.files is None else self.files.values()
            total = sum(path.stat().st_size for path in paths)
            if self.files is None:
                yield from counted(self.source)
            else:
                yield from stream_zip(entry(name, path) for name, path in self.files.items())
        except OSError as error:
            raise InputError(f"{error.filename}: {error.strerror}") from None


def _class_lists(source: Path) -> Iterator[Path]:
    """Nearest first. No other file beside someone's labels is for the server."""
    root = surroundings(source)
    for folder in (place for place in (source, *source.parents) if place.is_relative_to(root)):
        for path in sorted(folder.glob("*")):
            name, suffix = path.name.lower(), path.suffix.lower()
            if suffix in (".yaml", ".yml"):
                is_list = bool(re.search(rb"(?m)^\W*names\W*:", opening_of(path, suffix)))
            else:
                is_list = suffix == ".names" or name in (*NAME_FILES, "seqinfo.ini")
            if is_list and path.is_file() and not name.startswith("."):
                yield path


def _in_context(source: Path, labels: Sequence[Path]) -> dict[str, Path]:
    """With the folders' names and the files beside them, by which readers place the labels."""
    home, root = source if source.is_dir() else source.parent, surroundings(source)
    beside = [*_class_lists(source), *([root / MANIFEST] if root != home.parent else [])]
    beside += [path.parent.parent / "calib" / path.name for path in labels]
    beside += [home / "calib" / source.name, home.parent / "calib" / f"{home.name}.txt"]
    paths = [*labels, *(path for path in beside if path.is_relative_to(root) and path.is_file())]
    top = "" if root.name.startswith(".") else readable(root.name)
    return {f"{top}/{name_below(root, path)}".lstrip("/"): path for path in paths}


def _are_in_project(folder: Path, photos: Sequence[Path], pusher: Pusher, prefix: str) -> bool:
    """Whether an import or a push has made a frame of each, so that none need be sent again."""
    for batch in in_batches(photo_names(folder, photos).items(), 16, IDS_PER_QUESTION // 2):
        names = {path: (prefix + own, prefix + name_below(folder, path)) for own, path in batch}
        try:
            frames = pusher.ask(names=[name for pair in names.values() for name in pair]).frames
            if any(digest_of(path) not in map(frames.get, pair) for path, pair in names.items()):
                return False
        except (InputError, OSError):
            return False
    return True
