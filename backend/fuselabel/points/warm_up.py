"""Compiling ahead of time, so that the first upload and the first click do not wait."""

import numpy as np

from fuselabel.points.click import Choice, fit_click
from fuselabel.points.cues import count_points
from fuselabel.points.ground import heights_above_ground
from fuselabel.points.patch import Cloud
from fuselabel.points.sizes import CAR


def warm_up() -> None:
    xyz = np.random.default_rng(0).uniform(0, 2, (200, 3))
    cloud = Cloud(xyz, heights_above_ground(xyz))
    box = fit_click(cloud, np.ones(3), [Choice(CAR)])[0]
    count_points(*cloud, box[None])
