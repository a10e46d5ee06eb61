"""A labelled lidar folder as the server would hold it, for the benchmarks of `fuselabel.points`."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from fuselabel.formats.dataset import FolderFrame
from fuselabel.formats.images import open_image
from fuselabel.formats.lidar_folders import recognise
from fuselabel.formats.scan_packing import pack_scan, unpack_scan
from fuselabel.formats.scans import read_scan
from fuselabel.geometry import Floats
from fuselabel.points.ground import heights_above_ground
from fuselabel.points.patch import Cloud


class LabelledScan(NamedTuple):
    frame: FolderFrame
    cloud: Cloud
    boxes: Floats
    names: list[str]
    tracks: list[int | None]

    @property
    def photo_size(self) -> tuple[int, int]:
        return open_image(self.frame.cameras[0].photo.read_bytes()).size


def read_labelled_scans(path: Path) -> list[LabelledScan]:
    folder = recognise(path)
    if folder is None:
        raise SystemExit(f"{path} holds no scans")
    scans = []
    for frame in folder.frames():
        if isinstance(frame, FolderFrame) and frame.objects:
            scan = read_scan(frame.scan.read_bytes()).turned(frame.quarter_turns)
            points = unpack_scan(pack_scan(scan, heights_above_ground(scan.xyz)))
            real = [entry for entry in frame.objects if entry.label is not None]
            names = [folder.classes[entry.label or 0].lower() for entry in real]
            boxes, tracks = np.array([e.box for e in real]), [e.track for e in real]
            scans.append(
                LabelledScan(frame, Cloud(points.xyz, points.heights), boxes, names, tracks)
            )
    return scans
