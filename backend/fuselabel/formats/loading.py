"""A whole data set in memory, for use without a project."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from fuselabel.formats import images
from fuselabel.formats.catalogue import READERS
from fuselabel.formats.dataset import (
    FolderFrame,
    FrameCamera,
    Kind,
    LabelledFrame,
    LidarFolder,
    Notes,
    UnreadableFrame,
)
from fuselabel.formats.files import opening_of, parts_of, read_bytes, stem_of
from fuselabel.formats.matching import FrameEntry, FrameFinder
from fuselabel.formats.photos import photo_names, photo_size
from fuselabel.formats.reading import Reading
from fuselabel.formats.scans import read_scan, write_bin
from fuselabel.formats.sources import Source, claim_files, once_each, open_source, recognise
from fuselabel.formats.vocabulary import Classes
from fuselabel.formats.writing import cuboids_of
from fuselabel.geometry import Floats
from fuselabel.worker_protocol import MAX_COORDINATE

NO_FRAME = (
    "it needs the frames that it speaks of, with their poses and calibration. "
    "Import it into a project that has them, and export that"
)
LABEL_FOLDERS = ("label", "annotations", "obj_", "gt", "det")


@dataclass
class LocalMedia:
    """A file's id is its path."""

    turns: dict[str, int] = field(default_factory=dict)

    def original(self, media_id: str) -> bytes:
        content = read_bytes(Path(media_id))
        turns = self.turns.get(media_id)
        return write_bin(read_scan(content).turned(turns), columns=5) if turns else content

    def upright_photo(self, media_id: str) -> tuple[str, Path]:
        return Path(media_id).suffix[1:].lower().replace("jpeg", "jpg"), Path(media_id)

    def count_points(self, media_id: str, boxes: Floats) -> list[int]:
        from fuselabel.points.cues import count_points

        if not media_id:
            return [-1] * len(boxes)
        xyz = read_scan(self.original(media_id)).xyz
        counts = count_points(xyz, np.full(len(xyz), np.inf), boxes)
        return [int(count) for count in np.nan_to_num(counts, nan=-1)]


@dataclass(frozen=True)
class Loaded:
    name: str
    title: str
    kind: Kind
    classes: Classes
    frames: list[LabelledFrame]
    media: LocalMedia
    notes: Notes
    errors: list[tuple[str, str]]


@dataclass(frozen=True)
class LoadOptions:
    kinds: Sequence[Kind] = ("image", "lidar")
    """Of those that a source holds, as KITTI does both, one of these is read."""
    format_name: str | None = None
    photos: Path | None = None
    size: tuple[int, int] | None = None
    classes: Sequence[str] = ()
    detector: str | None = None


def load(path: Path, scratch: Path, options: LoadOptions) -> Loaded:
    """An archive is unpacked into `scratch`, which must outlive the result."""
    from fuselabel.formats import lidar_folders

    source = open_source(path, scratch, folder=_surroundings(path), with_photos=True)
    claims = claim_files(source.files)
    if "lidar" in options.kinds and not (options.detector or options.format_name):
        folder = lidar_folders.recognise(path)
        if folder and folder.layout != "scans":
            return _load_scans(path.name, folder, LocalMedia())
    kind = _kind_of(claims, options)
    photos = _photos(path, source, options) if kind == "image" else {}
    reading = Reading(
        source.folder,
        source.files,
        _Finder(photos),
        kind,
        wants_scores=bool(options.detector),
        detector=options.detector,
        project_classes=options.classes,
        invents_frames=True,
        default_size=options.size,
    )
    reader, paths = recognise(path.name, reading, options.format_name, claims)
    frames = list(once_each(reader.read(reading, paths)))
    errors = reading.errors + [(name, NO_FRAME) for name in reading.unmatched]
    frames = _sound(frames, errors) if kind == "lidar" else frames
    if frames and not errors:
        unlabelled = len(photos) - sum(frame.id > 0 for frame in frames)
        reading.notes.add("Photos with no labels are left out", "photo", unlabelled)
    media = LocalMedia()
    return Loaded(
        path.stem, reader.title, kind, reading.classes, frames, media, reading.notes, errors
    )


def _surroundings(path: Path) -> Path:
    """Class lists and calibration lie above the labels, as in data.yaml and labels/train/."""
    home = path if path.is_dir() else path.parent
    tops = (p for p in (home, home.parent) if p.name.lower().startswith(LABEL_FOLDERS))
    return next(tops, home / "_").parent if home.name else home


def _photos(path: Path, source: Source, options: LoadOptions) -> dict[str, Path]:
    if options.photos:
        return photo_names(options.photos, images.find_images(options.photos))
    if source.photos:
        top = path if path.is_dir() else source.folder
        return photo_names(top, source.photos)
    # The usual places beside labels that were given by themselves.
    homes = [
        source.folder / name for name in ("images", "JPEGImages", "image_2", "image_02", "img1")
    ]
    found = [photo for home in homes if home.is_dir() for photo in images.find_images(home)]
    return photo_names(source.folder, found)


def _kind_of(claims: Mapping[str, Sequence[Path]], options: LoadOptions) -> Kind:
    key = options.format_name if options.format_name in READERS else next(iter(claims), None)
    if key is None:
        return options.kinds[0]
    paths, kinds = claims.get(key, ()), READERS[key].kinds
    if key == "openlabel":
        is_flat = any(b'"bbox"' in read_bytes(path) for path in paths)
        is_solid = any(b'"cuboid"' in read_bytes(path) for path in paths)
        kinds = ["lidar", "image"] if is_flat == is_solid else ["image" if is_flat else "lidar"]
    elif key == "replay" and paths:
        kinds = ["lidar" if b"yaw" in _header(paths[0]) else "image"]
    elif len(kinds) > 1:
        kinds = ["image", "lidar"]
    return next((kind for kind in kinds if kind in options.kinds), kinds[0])


def _header(path: Path) -> bytes:
    opening = opening_of(path, path.suffix.lower())
    try:
        text = (
            zlib.decompressobj(31).decompress(opening, 2**12) if path.suffix == ".gz" else opening
        )
    except zlib.error:
        return b""
    return text.lstrip().partition(b"\n")[0].lower()


def _load_scans(name: str, folder: LidarFolder, media: LocalMedia) -> Loaded:
    frames, errors = [], []
    for found in folder.frames():
        if isinstance(found, UnreadableFrame):
            errors.append((found.name, found.message))
        elif found.objects is None:
            folder.notes.add("Scans with no labels are left out", "scan")
        else:
            media.turns[str(found.scan)] = found.quarter_turns
            frames.append(_as_labelled(found))
    frames, classes = _sound(frames, errors), Classes(folder.classes)
    return Loaded(name, folder.layout, "lidar", classes, frames, media, folder.notes, errors)


def _sound(frames: Sequence[LabelledFrame], errors: list[tuple[str, str]]) -> list[LabelledFrame]:
    """A project would check each cuboid as it stored it."""
    kept = []
    for frame in frames:
        boxes = cuboids_of(frame.objects)
        if not (np.abs(boxes) <= MAX_COORDINATE).all():
            errors.append(
                (frame.name, f"a cuboid is not finite, or lies past {MAX_COORDINATE:,} m")
            )
        elif (boxes[:, 3:6] < 0).any():
            errors.append((frame.name, "a cuboid is inverted: one of its sides is negative"))
        else:
            kept.append(frame)
    return kept


def _as_labelled(found: FolderFrame) -> LabelledFrame:
    cameras = [
        FrameCamera(camera.name, str(camera.photo), *photo_size(camera.photo), camera.calibration)
        for camera in found.cameras
    ]
    return LabelledFrame(
        *(0, found.name, None, None),
        objects=found.objects or (),
        media=str(found.scan),
        scene=found.scene,
        index=found.index,
        timestamp=found.timestamp,
        cameras=cameras,
        world_from_lidar=found.world_from_lidar,
        metadata=found.metadata,
    )


class _Finder(FrameFinder):
    """The photos at hand. With none, it makes up the frames that a reader asks for."""

    def __init__(self, photos: Mapping[str, Path]) -> None:
        self.photos = list(photos.items())
        self.invented: dict[str, int] = {}
        self.frames: dict[int, LabelledFrame] = {}
        entries = [FrameEntry(number, name) for number, name in enumerate(photos, start=1)]
        super().__init__(entries, self._load)

    def _load(self, frame_id: int) -> LabelledFrame:
        if frame_id < 0:
            return replace(self.frames[frame_id])
        name, path = self.photos[frame_id - 1]
        return LabelledFrame(frame_id, name, *photo_size(path), (), str(path))

    def invent(self, name: str, scene: str | None = None, index: int | None = None) -> int:
        frame_id = self.invented.setdefault(name, -1 - len(self.invented))
        self.frames[frame_id] = LabelledFrame(frame_id, name, None, None, (), "", scene, index)
        return frame_id

    def as_listed(self, manifest: object) -> "_Finder":
        return self

    def of_file(self, path: str) -> LabelledFrame | None:
        return super().of_file(path) if self.photos else self.load(self.invent(stem_of(path)))

    def of_media(self, path: str) -> LabelledFrame | None:
        name = "/".join(parts_of(path)) or "frame"
        return super().of_media(path) if self.photos else self.load(self.invent(name))

    def of_scene(self, names: Iterable[str], path: str) -> Mapping[int, int]:
        return super().of_scene(names, path) if self.photos else _Endless(self, stem_of(path))


class _Endless(dict[int, int]):
    """A scene that has whichever frame is asked for."""

    def __init__(self, finder: _Finder, scene: str) -> None:
        self.finder, self.scene = finder, scene

    def __contains__(self, number: object) -> bool:
        return True

    def __missing__(self, number: int) -> int:
        return self.finder.invent(f"{self.scene}/{number:06d}", self.scene, number)
