"""Which detectors add next to nothing to a bank, judged from stored detections."""

from fuselabel.pruning.advice import (
    FIRST_ESTIMATE,
    Suggestion,
    next_estimate_at,
    suggest_by_effort,
    suggest_twins,
)
from fuselabel.pruning.effort import BLOCKS, Change, Trial, without
from fuselabel.pruning.finds import Finds
from fuselabel.pruning.limits import TOLERANCE
from fuselabel.pruning.sources import Sources
from fuselabel.pruning.twins import TWIN_FRAMES, agreeing_pairs, identical_pairs

__all__ = [
    "BLOCKS",
    "FIRST_ESTIMATE",
    "TOLERANCE",
    "TWIN_FRAMES",
    "Change",
    "Finds",
    "Sources",
    "Suggestion",
    "Trial",
    "agreeing_pairs",
    "identical_pairs",
    "next_estimate_at",
    "suggest_by_effort",
    "suggest_twins",
    "without",
]
