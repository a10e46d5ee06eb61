"""OpenLABEL files that lie beside a folder's scans: their labels, cameras, poses and order."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fuselabel.errors import InputError
from fuselabel.formats.dataset import FolderCamera, FolderFrame, LabelledFrame, Notes
from fuselabel.formats.files import file_below, name_below
from fuselabel.formats.matching import AmbiguousError, FrameEntry, FrameFinder
from fuselabel.formats.openlabel.document import Document, Frame, Systems, read_document
from fuselabel.formats.openlabel.reader import OpenLabelFile
from fuselabel.formats.poses import CAMERA_FROM_BODY, pinhole, transform_of
from fuselabel.formats.reading import Reading
from fuselabel.formats.vocabulary import Classes
from fuselabel.geometry import Floats
from fuselabel.geometry.cameras import Calibration

MAX_INDEX = 10**8


def with_openlabel(
    folder: Path,
    paths: Sequence[Path],
    scans: Sequence[FolderFrame],
    classes: Classes,
    notes: Notes,
) -> list[FolderFrame]:
    frames = list(scans)
    finder = FrameFinder(
        [FrameEntry(position, frame.name) for position, frame in enumerate(frames)],
        lambda position: LabelledFrame(position, frames[position].name, None, None, ()),
        chosen=len(paths) == 1,
    )
    reading = Reading(folder, paths, finder, classes=classes, notes=notes)
    tracks: dict[str, int] = {}
    for path in paths:
        with reading.of(path), _noting_ambiguity():
            document = read_document(path)
            file = OpenLabelFile(reading, path, document, tracks)
            found = list(file.frames(unlabelled_too=True))
            for labelled, is_labelled, number, source, stream in found:
                frame = frames[labelled.id]
                if is_labelled:
                    frame = replace(frame, objects=labelled.objects)
                properties = source.frame_properties
                if properties.frame_name:
                    frame = replace(frame, scene=properties.scene, index=properties.scene_index)
                elif len(document.frames) > 1:
                    scene = name_below(folder, path.with_suffix(""))
                    # Some tools number their frames by the time.
                    index = (
                        number if found[0].number >= 0 and found[-1].number < MAX_INDEX else None
                    )
                    frame = replace(frame, scene=scene, index=index)
                with suppress(ValueError):
                    frame = replace(frame, timestamp=float(str(properties.timestamp)))
                if stream:
                    systems = Systems(document, source, notes)
                    with reading.of(path):
                        pose = _world_from_lidar(document, systems, stream)
                        cameras = _cameras(path.parent, folder, document, source, systems, stream)
                        frame = replace(frame, world_from_lidar=pose, cameras=list(cameras))
                frames[labelled.id] = frame
    for name, message in reading.errors:
        notes.add(f"Left out of {name}: {message}")
    for name, count in reading.unmatched.items():
        notes.add(f"{name} has labels for scans that are not in the folder", "frame", count)
    return frames


@contextmanager
def _noting_ambiguity() -> Iterator[None]:
    try:
        yield
    except AmbiguousError as error:
        raise InputError(str(error)) from None


def _world_from_lidar(document: Document, systems: Systems, lidar: str) -> Floats | None:
    systems_of_earth = (
        name
        for name, system in document.coordinate_systems.items()
        if system.type.startswith(("scene", "geo_utm"))
    )
    world = next(systems_of_earth, None)
    return systems.between(lidar, world) if world and systems.has_pose(world) else None


def _cameras(
    home: Path, folder: Path, document: Document, source: Frame, systems: Systems, lidar: str
) -> Iterator[FolderCamera]:
    for name, stream in document.streams_of(source, "camera").items():
        try:
            photo = file_below(home, stream.uri) or file_below(folder, stream.uri)
            camera_from_lidar = systems.between(lidar, name)
            if photo is None or camera_from_lidar is None:
                raise InputError("the file or its camera's pose is missing")
            yield FolderCamera(
                name, photo, _calibration(stream.stream_properties, camera_from_lidar)
            )
        except InputError as error:
            systems.notes.add(f"Photos are left out where {error}", "photo")


def _calibration(properties: dict[str, Any], camera_from_lidar: Floats) -> Calibration:
    """The schema and its reference library name the fields differently."""
    lens = properties.get("intrinsics_pinhole")
    if not isinstance(lens, dict):
        kind = next((name for name in properties if name.startswith("intrinsics_")), "missing")
        raise InputError(f"the lens is {kind}, not intrinsics_pinhole")
    # Some tools give a camera a vehicle's axes; no real camera on one looks straight up.
    if camera_from_lidar[2, 2] > 0.9:
        camera_from_lidar = CAMERA_FROM_BODY @ camera_from_lidar
    try:
        matrix = np.array(lens.get("camera_matrix", lens.get("camera_matrix_3x4")), float)
        intrinsics, offset = np.split(matrix.reshape(3, 4), [3], axis=1)
        shift = transform_of(np.eye(3), np.linalg.solve(intrinsics, offset).ravel())
        terms = lens.get("distortion_coeffs", lens.get("distortion_coeffs_1xN")) or ()
        return pinhole(intrinsics, shift @ camera_from_lidar, [float(term) for term in terms])
    except (TypeError, ValueError):
        raise InputError("a camera matrix is not 3 × 4 numbers") from None
