"""A spinning lidar at the origin, which sees cuboids and a sloping road, shadows included."""

import numpy as np

from fuselabel.points.fit import axes_at

CAR, PERSON, TRUCK = (4.4, 1.8, 1.5), (0.6, 0.55, 1.75), (8.0, 2.5, 3.0)


def standing(x, y, size=CAR, yaw=0.0, height=1.7):
    return [x, y, size[2] / 2 - height, *size, yaw]


def scan_of(boxes, *, beams=64, height=1.7, slope=0.0):
    """Return the points, and for each the row of the box that it lies on, or -1."""
    down, around = np.meshgrid(
        np.radians(np.linspace(-25, 3 if beams == 64 else 10, beams)),
        np.radians(np.arange(0.1, 360, 0.4)),
    )
    rays = np.stack([np.cos(around), np.sin(around), np.tan(down)], axis=-1).reshape(-1, 3)
    to_road = -height / (rays[:, 2] - slope * rays[:, 0] + 1e-12)
    reaches = [np.where(to_road > 0, to_road, np.inf)]
    for box in np.reshape(boxes, (-1, 7)):
        turn = np.eye(3)
        turn[:2, :2] = axes_at(box[6])
        faces = (turn @ box[:3] + np.outer([-0.5, 0.5], box[3:6]))[:, None] / (rays @ turn.T)
        enter, leave = faces.min(axis=0).max(axis=1), faces.max(axis=0).min(axis=1)
        reaches.append(np.where((enter > 0) & (enter < leave), enter, np.inf))
    reach, hit = np.min(reaches, axis=0), np.argmin(reaches, axis=0) - 1
    reach += np.random.default_rng(0).normal(0, 0.01, len(reach))
    return rays[reach < 80] * reach[reach < 80, None], hit[reach < 80]


def as_bin(xyz):
    return np.column_stack([xyz, np.zeros(len(xyz))]).astype("<f4").tobytes()
