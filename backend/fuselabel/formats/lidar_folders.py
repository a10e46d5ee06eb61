"""Telling which layout a folder of scans has."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from fuselabel.errors import InputError
from fuselabel.formats import sustechpoints
from fuselabel.formats.dataset import FolderCamera, FolderFrame, LidarFolder, Notes
from fuselabel.formats.files import name_below, stem_of
from fuselabel.formats.folders import find_files
from fuselabel.formats.images import find_images
from fuselabel.formats.kitti.folder import recognise_kitti
from fuselabel.formats.nuscenes.folder import recognise_nuscenes
from fuselabel.formats.nuscenes.info import recognise_info
from fuselabel.formats.openlabel.document import is_openlabel
from fuselabel.formats.openlabel.folder import with_openlabel
from fuselabel.formats.scans import find_scans, read_scan
from fuselabel.formats.vocabulary import Classes

# Model weights and caches are also named .bin, and may lie among photos.
BIN_FILES_TRIED = 3
LARGEST_BIN_TRIED = 2**26


def recognise(folder: Path) -> LidarFolder | None:
    """None for a folder of photos. Scans and photos are not read; labels are."""
    if not folder.is_dir():
        return None
    for layout in (recognise_nuscenes, recognise_info, recognise_kitti, _recognise_scans):
        if found := layout(folder):
            return found
    return None


def _recognise_scans(folder: Path) -> LidarFolder | None:
    scans = find_scans(folder)
    if not scans or _are_strays(scans, len(find_images(folder))):
        return None
    homes = defaultdict(list)
    for scan in scans:
        homes[scan.parent].append(scan)
    notes, classes = Notes(), Classes()
    layout = "scans"
    frames: list[FolderFrame] = []
    for home, members in homes.items():
        plain = [FolderFrame(name_below(folder, scan), scan) for scan in members]
        if home != folder and _is_sustechpoints(home):
            layout = "SUSTechPOINTS"
            frames += _sustechpoints_scene(folder, home.parent, plain, classes, notes)
        else:
            frames += plain
    documents = find_files(folder, [".json"]) if layout == "scans" else []
    if inner := _data_set_inside(homes, documents):
        notes.add(
            f"{inner} holds a data set; to get its labels and cameras, open that folder itself"
        )
    elif labels := list(filter(is_openlabel, documents)):
        layout, frames = "OpenLABEL", with_openlabel(folder, labels, frames, classes, notes)
    return LidarFolder(layout, classes.names, len(frames), lambda: iter(frames), notes)


def _data_set_inside(homes: Iterable[Path], documents: Sequence[Path]) -> Path | None:
    marks = [path.parent for path in documents if path.name == "sample_data.json"]
    marks += [
        place
        for home in homes
        for place in (home, home.parent)
        if place.name == "velodyne" and (place.parent / "calib").is_dir()
    ]
    return marks[0].parent.resolve() if marks else None


def _are_strays(scans: Sequence[Path], photo_count: int) -> bool:
    """Whether this is a folder of photos, in spite of a few files that are named like scans."""
    if not photo_count:
        return False
    # A vehicle has a dozen cameras at most.
    if photo_count > 20 * len(scans):
        return True
    return not any(map(_may_be_scan, scans[:BIN_FILES_TRIED]))


def _may_be_scan(path: Path) -> bool:
    try:
        return path.suffix.lower() != ".bin" or (
            path.stat().st_size < LARGEST_BIN_TRIED and bool(read_scan(path.read_bytes()))
        )
    except (InputError, OSError):
        return False


def _is_sustechpoints(home: Path) -> bool:
    marks = ("label", "calib/camera")
    return home.name == "lidar" and any((home.parent / mark).is_dir() for mark in marks)


def _sustechpoints_scene(
    folder: Path, scene: Path, frames: Sequence[FolderFrame], classes: Classes, notes: Notes
) -> Iterator[FolderFrame]:
    cameras, labels = defaultdict(list), {}
    for path in sorted(scene.glob("calib/camera/*.json")):
        photos = scene / "camera" / path.stem
        try:
            calibration = sustechpoints.read_camera(path)
            for photo in find_images(photos) if photos.is_dir() else ():
                cameras[photo.stem].append(FolderCamera(path.stem, photo, calibration))
        except InputError as error:
            notes.add(f"{name_below(folder, path)} is left out: {error}")
    for path in sorted(scene.glob("label/*.json")):
        try:
            labels[path.stem] = sustechpoints.read_labels(path)
        except InputError as error:
            notes.add(f"{name_below(folder, path)} is left out: {error}")
    tracks = sustechpoints.tracks_of(list(labels.values()))
    name = folder.resolve().name if scene == folder else name_below(folder, scene)
    for index, frame in enumerate(frames):
        stem, objects = stem_of(frame.name), None
        try:
            if stem in labels:
                objects = sustechpoints.to_objects(labels[stem], tracks, classes, notes)
        except InputError as error:
            notes.add(f"The labels of {frame.name} are left out: {error}")
        yield replace(frame, scene=name, index=index, cameras=cameras[stem], objects=objects)
