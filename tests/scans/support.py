"""Made-up scans and rigs, and a detector that reports what it was given."""

import numpy as np

from fuselabel.formats.scans import Scan, write_bin
from fuselabel_workers.scans import Cuboids

# Looking along x, from the lidar's own place.
AHEAD = [[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]]
INTRINSICS = [[20, 0, 16], [0, 20, 12], [0, 0, 1]]
FAR_BOX = [512_345.678, 5_412_345.678, 300.125, 4, 2, 1.5, 0.3]
ECHO = "python:tests.scans.support:Echo"


def ground_points(height=-1.7):
    x, y = np.mgrid[-15:15:0.5, -15:15:0.5].reshape(2, -1)
    return np.column_stack([x, y, np.full(len(x), height)])


def flat_ground(height=-1.7):
    return write_bin(Scan(ground_points(height)))


def camera(name, media):
    return {"name": name, "media": media, "intrinsics": INTRINSICS, "camera_from_lidar": AHEAD}


def pose(x=0.0, y=0.0, yaw=0.0):
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.array([[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, 1, 0], [0, 0, 0, 1]])


class Echo:
    """One car far away, and a pedestrian where each sweep's sensor was, as tall as it is old."""

    classes = ["car", "pedestrian"]

    def detect_scan(self, frame):
        if frame.scan.xyz[:, 2].min() > 0:
            raise ValueError("no ground")
        sweeps = [[*s.frame_from_sweep[:3, 3], 1, 1, s.seconds_before, 0] for s in frame.sweeps]
        assert all(len(sweep.scan.xyz) for sweep in frame.sweeps)
        return Cuboids([FAR_BOX, *sweeps], [0] + [1] * len(sweeps), [0.9] * (1 + len(sweeps)))
