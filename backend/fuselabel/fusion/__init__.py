"""Fuse several detectors' boxes into one proposal, and learn from its correction."""

from fuselabel.fusion.counts import BksKey, Counts
from fuselabel.fusion.data import (
    FRAMES_AFTER,
    FRAMES_BEFORE,
    NO_TRACK,
    Bank,
    Correction,
    Detections,
    Detector,
    Flag,
    Frame,
    Neighbour,
    Proposal,
    Vote,
)
from fuselabel.fusion.diversity import PairCounts, mean_disagreement
from fuselabel.fusion.engine import FIT_WINDOW, fit, propose, refit_due, warm_up
from fuselabel.fusion.evidence import tally
from fuselabel.fusion.learned.model import Model
from fuselabel.fusion.scenes.carrying import link_tracks
from fuselabel.fusion.settings import FusionSettings
from fuselabel.fusion.tallies import Tally

__all__ = [
    "FIT_WINDOW",
    "FRAMES_AFTER",
    "FRAMES_BEFORE",
    "NO_TRACK",
    "Bank",
    "BksKey",
    "Correction",
    "Counts",
    "Detections",
    "Detector",
    "Flag",
    "Frame",
    "FusionSettings",
    "Model",
    "Neighbour",
    "PairCounts",
    "Proposal",
    "Tally",
    "Vote",
    "fit",
    "link_tracks",
    "mean_disagreement",
    "propose",
    "refit_due",
    "tally",
    "warm_up",
]
