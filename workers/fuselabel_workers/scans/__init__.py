"""Detectors of cuboids, and a lidar frame's way through a bank."""

from fuselabel_workers.scans.interface import Camera, Cuboids, LidarFrame, ScanDetector, Sweep

__all__ = ["Camera", "Cuboids", "LidarFrame", "ScanDetector", "Sweep"]
