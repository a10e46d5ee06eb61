"""The detector that needs no model: remove the ground, cluster, fit."""

from fuselabel.points.detect import CLASSES, detect
from fuselabel_workers.scans.interface import Cuboids, LidarFrame, ScanDetector


def load(source: str) -> ScanDetector:
    return Geometric()


class Geometric(ScanDetector):
    classes = list(CLASSES)
    # Not a fingerprint of the code: an upgrade must not stop every project's detection.
    version = "1"

    def detect_scan(self, frame: LidarFrame) -> Cuboids:
        found = detect(frame.scan.xyz)
        return Cuboids(found.boxes, found.labels, found.scores.astype("f4"))
