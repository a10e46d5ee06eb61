"""Checks pushed detections against the project, and packs them for storage."""

import unicodedata

import numpy as np

from fuselabel.errors import InputError
from fuselabel.server.box_checks import check_boxes
from fuselabel.server.detectors.packing import pack
from fuselabel.server.detectors.schemas import DetectorOut
from fuselabel.server.frames.schemas import PushedDetection, PushedFrame
from fuselabel.server.projects.setup import Setup


class DetectionPacker:
    def __init__(self, setup: Setup) -> None:
        self.box_length = setup.box_length
        self.detectors = {d.name: d for d in setup.project.detectors if d.kind == "external"}
        self.label_indexes = {
            d.id: {label: index for index, label in enumerate(d.classes)}
            for d in self.detectors.values()
        }

    def pack_frame(self, frame: PushedFrame) -> dict[int, bytes]:
        packed = {}
        for name, detections in (frame.detections or {}).items():
            detector = self.detectors.get(name) or self.detectors.get(_tidy(name))
            if detector is None:
                known = ", ".join(self.detectors) or "none"
                raise InputError(
                    f"detections: {name!r} is not one of the project's external detectors ({known})"
                )
            packed[detector.id] = self._pack(detector, detections)
        return packed

    def _pack(self, detector: DetectorOut, detections: list[PushedDetection]) -> bytes:
        boxes = [detection["box"] for detection in detections]
        check_boxes(boxes, self.box_length, f"detections.{detector.name}", allow_flat=True)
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


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())
