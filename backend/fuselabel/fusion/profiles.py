"""Decision profiles: each detector's class distribution for an object, side by side."""

import numpy as np

from fuselabel.fusion.data import Bank, Frame
from fuselabel.geometry import Floats, Ints, Mask

PROFILE_UNIT = 1000
"""Profiles are counted in thousandths, which keeps their sums exact and sparse."""


def has_distribution(frame: Frame, bank: Bank, members: Ints) -> Mask:
    """Which tuples have a member that came with a whole distribution."""
    soft = [
        position
        for position, detector_id in enumerate(bank.ids)
        if detector_id in frame.detections
        and frame.detections[detector_id].distributions is not None
    ]
    return np.asarray((members[:, soft] >= 0).any(axis=1))


def decision_profiles(frame: Frame, bank: Bank, members: Ints) -> Floats:
    """By tuple, detector position and class id. A bare label is a distribution with one class."""
    profiles = np.zeros((len(members), len(bank.detectors), len(bank.active)))
    for position, detector in enumerate(bank.detectors):
        groups = np.flatnonzero(members[:, position] >= 0)
        if not len(groups):
            continue
        found, rows = frame.detections[detector.id], members[groups, position]
        profile = np.zeros((len(groups), len(bank.active)))
        classes = np.array(detector.classes, np.int64)
        if found.distributions is not None and found.distributions.shape[1] == len(classes):
            usable = np.isin(classes, bank.classes)
            shares = np.nan_to_num(found.distributions[rows][:, usable], posinf=0).clip(0)
            np.add.at(profile.T, classes[usable], shares.T)
        bare = profile.sum(axis=1) == 0
        profile[bare, found.labels[rows[bare]]] = 1
        profiles[groups, position] = profile / profile.sum(axis=1, keepdims=True)
    return profiles
