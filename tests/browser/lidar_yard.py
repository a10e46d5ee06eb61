"""A simulated scan of a yard: a car that was detected, one that was not, and a doubtful truck."""

import numpy as np
import pytest

from tests.browser.lidar_driver import LidarEditor
from tests.support.api import detection, image_bytes
from tests.support.lidar_simulator import TRUCK, scan_of, standing
from tests.support.scans import camera

FOUND = standing(10, -3, yaw=0.4)
MISSED = standing(9, 5, yaw=-0.3)
BEHIND = standing(-14, 2, TRUCK)
OUTVOTED = standing(2, -9)
ROAD = -1.7
LOOKING_BACK = [[0, 1, 0, 0], [0, 0, -1, 0], [-1, 0, 0, 0], [0, 0, 0, 1]]

DETECTIONS = {
    "a": [detection("car", FOUND), detection("truck", BEHIND), detection("car", OUTVOTED, 0.3)],
    "b": [detection("car", FOUND), detection("truck", BEHIND)],
    "c": [detection("car", FOUND), detection("car", standing(-14.4, 2, TRUCK))],
}


def yard_points(seed=0):
    xyz, hit = scan_of([FOUND, MISSED, BEHIND])
    # Drawing in software is slow, so most of the road is left out.
    return xyz[(hit >= 0) | (np.random.default_rng(seed).random(len(xyz)) < 0.2)]


def as_pcd(xyz):
    """In 64 bits, and with intensities that rise from right to left."""
    header = (
        "VERSION .7\nFIELDS x y z intensity\nSIZE 8 8 8 8\nTYPE F F F F\nCOUNT 1 1 1 1\n"
        f"WIDTH {len(xyz)}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {len(xyz)}\nDATA binary\n"
    )
    intensity = xyz[:, 1].argsort().argsort()
    return header.encode() + np.column_stack([xyz, intensity]).astype("<f8").tobytes()


def two_cameras(api, **changes):
    photo = api.upload(image_bytes(color="black"))
    back = {"name": "back", "camera_from_lidar": LOOKING_BACK}
    return [camera(photo, **changes), camera(photo, **back, **changes)]


class Yard:
    def __init__(self, api, scans=None, detections=DETECTIONS, **fields):
        self.api = api
        # The vote, because what it shows and flags can be told from the detections alone.
        self.id = api.create_project(kind="lidar", fusion={"method": "vote"})
        frames = [
            {"name": f"{n}.pcd", "media": api.upload(as_pcd(xyz), "scan.pcd")}
            | {"detections": detections, **fields}
            for n, xyz in enumerate([yard_points()] if scans is None else scans)
        ]
        assert api.push(self.id, frames)["errors"] == []
        self.frames = [frame["id"] for frame in api.frames(self.id)]

    def edit(self, page):
        return LidarEditor(page).open(self.id, self.frames[0])

    def saved(self, editor, near):
        """The draft's object that is nearest to a place."""
        editor.wait_until_saved()
        objects = self.api.open(self.frames[0])["draft"]["objects"]
        return min(objects, key=lambda one: np.linalg.norm(np.subtract(one["box"][:3], near[:3])))


def about(box, within=0.05):
    return pytest.approx(list(box), abs=within)
