"""KITTI's label and result files, matched to a project's frames."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from fuselabel.errors import InputError
from fuselabel.formats.dataset import LabelledFrame
from fuselabel.formats.files import name_below, opening_of
from fuselabel.formats.kitti.calibration import KittiCalibration, main_camera
from fuselabel.formats.kitti.flat import read_flat_objects, read_flat_tracks
from fuselabel.formats.kitti.rows import (
    NUMBERS_PER_ROW,
    Row,
    covered_frames,
    dont_care_rectangles,
    is_number,
    read_object_rows,
    read_tracking_rows,
    to_objects,
)
from fuselabel.formats.manifest import MANIFEST, read_manifest
from fuselabel.formats.matching import FrameFinder
from fuselabel.formats.reading import Reading

OTHER_FOLDERS = {"calib", "oxts", "planes", "imagesets", "pose", "poses", "timestamp"}


def is_tracking_file(path: Path) -> bool:
    words = first_row(path)
    if not words:
        return words is not None and path.parent.name == "label_02"
    return len(words) > NUMBERS_PER_ROW + 2 and all(map(is_number, words[:2]))


def is_object_file(path: Path) -> bool:
    """A numbered file counts whatever it holds, so that its owner hears what is wrong with it."""
    words = first_row(path)
    if words is None or is_tracking_file(path):
        return False
    return not words or sum(map(is_number, words)) >= NUMBERS_PER_ROW or path.stem.isdecimal()


def read_object_files(reading: Reading, paths: Sequence[Path]) -> Iterator[LabelledFrame]:
    if reading.kind == "image":
        yield from read_flat_objects(reading, paths)
        return
    frames, _ = _as_exported(reading)
    for path in paths:
        with reading.of(path):
            rows = read_object_rows(path)
            if frame := frames.of_file(path.as_posix()):
                yield _placed(reading, frame, rows, _calibration_beside(reading, path))
            else:
                reading.no_frame_for(path)


def read_tracking_files(reading: Reading, paths: Sequence[Path]) -> Iterator[LabelledFrame]:
    if reading.kind == "image":
        yield from read_flat_tracks(reading, paths)
        return
    frames, is_export = _as_exported(reading)
    for path in paths:
        with reading.of(path):
            by_frame = read_tracking_rows(path)
            ids = frames.of_scene([path.stem], path.as_posix())
            reading.no_frame_for(path, len(by_frame.keys() - ids.keys()))
            calibration = _calibration_beside(reading, path)
            covered = covered_frames(by_frame, ids.keys() if is_export else ())
            for number, frame_id in ids.items():
                if number in covered:
                    rows = by_frame.get(number, [])
                    yield _placed(reading, frames.load(frame_id), rows, calibration)


def first_row(path: Path) -> list[str] | None:
    """None if this cannot be a label file."""
    if path.suffix.lower() != ".txt" or OTHER_FOLDERS & {
        name.lower() for name in path.parts[-3:-1]
    }:
        return None
    lines = opening_of(path, ".txt").decode("utf-8-sig", errors="replace").splitlines()
    return next((words for line in lines if (words := line.split()) and words[0][0] != "#"), [])


def _as_exported(reading: Reading) -> tuple[FrameFinder, bool]:
    homes = {path.parent for path in reading.files if path.name == MANIFEST}
    # A list that merely lies beside the import may be another export's.
    beside = {reading.folder / entry.file for entry in read_manifest(reading.folder)}
    if not beside.isdisjoint(reading.files):
        homes.add(reading.folder)
    listed = [entry for home in sorted(homes) for entry in read_manifest(home)]
    return (reading.frames.as_listed(listed), True) if listed else (reading.frames, False)


def _calibration_beside(reading: Reading, path: Path) -> KittiCalibration | None:
    """calib/ is beside the labels' folder. A drive's frames may have a folder of their own."""
    places = (
        path.parent / "calib" / f"{path.stem}.txt",
        path.parent.parent / "calib" / f"{path.stem}.txt",
        path.parent.parent.parent / "calib" / f"{path.parent.name}.txt",
    )
    for place in places:
        if place.is_relative_to(reading.folder) and place.is_file():
            try:
                return KittiCalibration.read(place)
            except InputError as error:
                raise InputError(f"{name_below(reading.folder, place)}: {error}") from None
    return None


def _placed(
    reading: Reading, frame: LabelledFrame, rows: Sequence[Row], given: KittiCalibration | None
) -> LabelledFrame:
    calibration = given or KittiCalibration.kept_with(frame)
    if calibration is None:
        camera = main_camera(frame)
        if camera is None:
            raise InputError(
                "KITTI's boxes lie in a camera's frame, and this frame has no camera. "
                "Import the calib folder together with the labels"
            )
        calibration = KittiCalibration.of_camera(camera.calibration)
        reading.notes.add(
            "With no calib file, boxes are placed through the frame's forward camera; KITTI's own "
            "reference camera is 6 cm beside its colour camera",
            "frame",
        )
    if (dont_care := dont_care_rectangles(rows)) != frame.origin("kitti").get("dont_care", []):
        reading.notes.add("DontCare rows have no cuboid, and are left out", "row", len(dont_care))
    return replace(frame, objects=to_objects(rows, calibration, reading.classes, reading.notes))
