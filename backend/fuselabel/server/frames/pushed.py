"""Checks pushed detections against the project, and packs them for storage."""

import unicodedata
from collections.abc import Mapping

import numpy as np
from sqlalchemy.orm import Session

from fuselabel.errors import InputError
from fuselabel.geometry import RECTANGLE
from fuselabel.server.box_checks import check_boxes
from fuselabel.server.cues.models import CameraDetections
from fuselabel.server.database.statements import insert_many
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.detectors.packing import pack
from fuselabel.server.detectors.schemas import DetectorOut
from fuselabel.server.frames.schemas import PushedDetection, PushedFrame
from fuselabel.server.projects.setup import Setup

PackedDetections = dict[int, bytes | dict[str, bytes]]
"""By detector id; a detector on a scan's cameras has a set of boxes for each."""


class DetectionPacker:
    def __init__(self, setup: Setup) -> None:
        self.box_length = setup.box_length
        self.detectors = {d.name: d for d in setup.project.detectors if d.kind == "external"}
        self.label_indexes = {
            d.id: {label: index for index, label in enumerate(d.classes)}
            for d in self.detectors.values()
        }

    def pack_frame(self, frame: PushedFrame) -> PackedDetections:
        packed: PackedDetections = {}
        for name, detections in (frame.detections or {}).items():
            detector = self.detectors.get(name) or self.detectors.get(_tidy(name))
            if detector is None:
                known = ", ".join(self.detectors) or "none"
                raise InputError(
                    f"detections: {name!r} is not one of the project's external detectors ({known})"
                )
            if detector.on_cameras:
                packed[detector.id] = self._pack_by_camera(detector, detections, frame)
            else:
                packed[detector.id] = self._pack(detector, detections, self.box_length)
        return packed

    def _pack_by_camera(
        self, detector: DetectorOut, detections: list[PushedDetection], frame: PushedFrame
    ) -> dict[str, bytes]:
        if not frame.cameras:
            raise InputError(f"detections.{detector.name}: push the frame's `cameras` with these")
        by_camera: dict[str, list[PushedDetection]] = {c.name: [] for c in frame.cameras}
        for index, detection in enumerate(detections):
            if (camera := _tidy(detection.get("camera", ""))) not in by_camera:
                field = f"detections.{detector.name}.{index}.camera"
                raise InputError(f"{field}: must be one of {', '.join(by_camera)}")
            by_camera[camera].append(detection)
        return {name: self._pack(detector, own, RECTANGLE) for name, own in by_camera.items()}

    def _pack(
        self, detector: DetectorOut, detections: list[PushedDetection], box_length: int
    ) -> bytes:
        boxes = [detection["box"] for detection in detections]
        check_boxes(boxes, box_length, f"detections.{detector.name}", allow_flat=True)
        labels = [self._index(detector, detection["label"]) for detection in detections]
        distributions = None
        if any("distribution" in detection for detection in detections):
            distributions = np.zeros((len(detections), len(detector.classes)), np.float32)
            for row, detection in zip(distributions, detections, strict=True):
                given = detection.get("distribution") or {detection["label"]: 1.0}
                row[[self._index(detector, label) for label in given]] = list(given.values())
        return pack(boxes, labels, [detection["score"] for detection in detections], distributions)

    def _index(self, detector: DetectorOut, label: str) -> int:
        indexes = self.label_indexes[detector.id]
        try:
            return indexes[label if label in indexes else _tidy(label)]
        except KeyError:
            raise InputError(
                f"detections.{detector.name}: {label!r} is not one of this detector's classes"
            ) from None


def store_detections(session: Session, *, by_frame: Mapping[int, PackedDetections]) -> None:
    for table, packed_type in ((RawDetections, bytes), (CameraDetections, dict)):
        rows = [
            {"frame_id": frame_id, "detector_id": detector_id, "packed": packed}
            for frame_id, found in by_frame.items()
            for detector_id, packed in found.items()
            if isinstance(packed, packed_type)
        ]
        if rows:
            insert_many(session, table, rows)


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())
