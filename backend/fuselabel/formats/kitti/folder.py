"""A KITTI object or tracking folder, with or without its training and testing halves."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

from fuselabel.errors import InputError
from fuselabel.formats import images
from fuselabel.formats.dataset import FolderCamera, FolderFrame, LidarFolder, Notes, UnreadableFrame
from fuselabel.formats.files import name_below, stem_of
from fuselabel.formats.folders import find_files
from fuselabel.formats.kitti.calibration import KittiCalibration
from fuselabel.formats.kitti.oxts import read_oxts
from fuselabel.formats.kitti.rows import (
    Row,
    covered_frames,
    dont_care_rectangles,
    read_object_rows,
    read_tracking_rows,
    to_objects,
)
from fuselabel.formats.manifest import read_manifest
from fuselabel.formats.scans import find_scans
from fuselabel.formats.vocabulary import Classes
from fuselabel.geometry import Floats

SPLITS = ("training", "testing")
SCAN_FOLDERS = ("velodyne", "velodyne_reduced")
# The left colour camera comes first: the labels were drawn in it.
CAMERA_NUMBERS = (2, 3, 0, 1)
FRAMES_PER_SECOND = 10
TEXT = frozenset({".txt"})

Content = TypeVar("Content")


def recognise_kitti(folder: Path) -> LidarFolder | None:
    notes = Notes()
    splits = [
        Split(folder, root, scans, notes)
        for root in (folder, *(folder / name for name in SPLITS))
        if (scans := _scans_of(root))
    ]
    if not splits:
        return None
    tracking = any(drive for split in splits for drive, _ in split.scans)
    classes = _classes([row for split in splits for row in split.all_rows()], tracking=tracking)
    return LidarFolder(
        layout="KITTI tracking" if tracking else "KITTI object",
        classes=classes.names,
        frame_count=sum(len(split.scans) for split in splits),
        frames=lambda: (frame for split in splits for frame in split.frames(classes)),
        notes=notes,
    )


def _classes(rows: Sequence[Row], *, tracking: bool) -> Classes:
    """KITTI's whole set, unless the labels have names of their own."""
    sitting = "Person" if tracking else "Person_sitting"
    standard = ["Car", "Van", "Truck", "Pedestrian", sitting, "Cyclist", "Tram", "Misc"]
    found = Classes(row.name for row in rows if not row.is_dont_care)
    return Classes(standard) if set(found.names) <= set(standard) else found


def _scans_of(root: Path) -> list[tuple[str | None, Path]]:
    """Each scan with its drive, which only the tracking layout has."""
    home = next((root / name for name in SCAN_FOLDERS if (root / name).is_dir()), None)
    if home is None:
        return []
    return [
        (name_below(home, scan.parent) if scan.parent != home else None, scan)
        for scan in find_scans(home)
    ]


@dataclass
class Split:
    folder: Path
    root: Path
    scans: Sequence[tuple[str | None, Path]]
    notes: Notes
    rows: dict[Path, list[Row]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.half = name if (name := self.root.resolve().name) in SPLITS else SPLITS[0]
        self.labels = self._files(("label_2", "label_02"), TEXT)
        self.calibrations = self._files(("calib",), TEXT)
        self.oxts = self._files(("oxts",), TEXT)
        self.photos = {
            number: self._files((f"image_{number}", f"image_0{number}"), images.SUFFIXES)
            for number in CAMERA_NUMBERS
        }
        self.read_calibration = lru_cache(1)(KittiCalibration.read)
        self.poses_of = lru_cache(1)(lambda drive: self._read(self.oxts.get(drive), read_oxts))
        self._read_labels()

    def all_rows(self) -> Iterator[Row]:
        return (row for rows in self.rows.values() for row in rows)

    def frames(self, classes: Classes) -> Iterator[FolderFrame | UnreadableFrame]:
        for position, (drive, scan) in enumerate(self.scans):
            name = name_below(self.folder, scan)
            path = self.calibrations.get(drive or stem_of(scan.name))
            try:
                calibration = self.read_calibration(path) if path else None
                yield self._frame(name, scan, drive, position, calibration, classes)
            except InputError as error:
                yield UnreadableFrame(name, f"{name_below(self.folder, path or scan)}: {error}")

    def _frame(
        self,
        name: str,
        scan: Path,
        drive: str | None,
        position: int,
        calibration: KittiCalibration | None,
        classes: Classes,
    ) -> FolderFrame:
        stem = stem_of(scan.name)
        index = (int(stem) if stem.isdecimal() else position) if drive else None
        rows, objects = self.rows.get(scan), None
        kept: dict[str, Any] = {"split": self.half}
        if calibration is None:
            self.notes.add("Without a file in calib/, photos and labels are left out", "frame")
        else:
            kept["calibration"] = calibration.matrices
        if rows and (dont_care := dont_care_rectangles(rows)):
            kept["dont_care"] = dont_care
            self.notes.add("DontCare rows have no cuboid: they are kept only for KITTI exports")
        if rows is not None and calibration:
            try:
                objects = to_objects(rows, calibration, classes, self.notes)
            except InputError as error:
                self.notes.add(f"A label file is left out: {error}", "frame")
        # The two halves number their drives alike.
        prefix = "testing/" if self.root != self.folder and self.root.name == "testing" else ""
        return FolderFrame(
            name=name,
            scan=scan,
            scene=drive and prefix + drive,
            index=index,
            timestamp=None if index is None else index / FRAMES_PER_SECOND,
            cameras=self._cameras(f"{drive}/{stem}" if drive else stem, calibration),
            world_from_lidar=self._pose(drive, index, calibration),
            metadata={"kitti": kept},
            objects=objects,
        )

    def _cameras(self, key: str, calibration: KittiCalibration | None) -> list[FolderCamera]:
        return [
            FolderCamera(photo.relative_to(self.root).parts[0], photo, camera)
            for number, photos in self.photos.items()
            if (photo := photos.get(key)) and calibration and (camera := calibration.camera(number))
        ]

    def _pose(
        self, drive: str | None, index: int | None, calibration: KittiCalibration | None
    ) -> Floats | None:
        poses = self.poses_of(drive) if drive else None
        if poses is None or calibration is None or index is None or index >= len(poses):
            return None
        world_from_lidar: Floats = poses[index] @ calibration.imu_from_lidar
        return world_from_lidar

    def _read_labels(self) -> None:
        # An export's list lies above its halves, and only one of those may have been opened.
        top = self.root.resolve().parent if self.root.resolve().name in SPLITS else self.root
        listed = defaultdict(set)
        for entry in read_manifest(top):
            listed[entry.file].add(entry.number)
        for drive, members in groupby(self.scans, key=itemgetter(0)):
            stems = {scan: stem_of(scan.name) for _, scan in members}
            if drive is None:
                files = {scan: self.labels.get(stem) for scan, stem in stems.items()}
                found = {scan: self._read(path, read_object_rows) for scan, path in files.items()}
                self.rows |= {scan: rows for scan, rows in found.items() if rows is not None}
            elif (by_frame := self._read(self.labels.get(drive), read_tracking_rows)) is not None:
                file = f"{self.half}/label_02/{drive}.txt"
                covered = covered_frames(by_frame, listed[file])
                for scan, stem in stems.items():
                    if stem.isdecimal() and int(stem) in covered:
                        self.rows[scan] = by_frame.get(int(stem), [])

    def _files(self, folders: Sequence[str], suffixes: frozenset[str]) -> dict[str, Path]:
        """By path below their folder, without the extension."""
        return {
            name_below(home, path.with_suffix("")): path
            for name in folders
            if (home := self.root / name).is_dir()
            for path in find_files(home, suffixes)
        }

    def _read(self, path: Path | None, read: Callable[[Path], Content]) -> Content | None:
        try:
            return read(path) if path else None
        except InputError as error:
            self.notes.add(f"{name_below(self.folder, path or self.root)} is left out: {error}")
            return None
