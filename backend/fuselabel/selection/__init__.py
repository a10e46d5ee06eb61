"""Choosing what to label, from embeddings and from what fusion knows. No I/O.

The map is in `fuselabel.selection.layout`, which alone needs Numba.
"""

from fuselabel.selection.linkage import cluster
from fuselabel.selection.mix import pick_mixed
from fuselabel.selection.pool import Images, Objects, Pool
from fuselabel.selection.thresholds import near_duplicates, suggest_threshold
from fuselabel.selection.visled import (
    PROMPT,
    classify,
    pick_closed_world,
    pick_open_world,
    pick_random,
)

__all__ = [
    "PROMPT",
    "Images",
    "Objects",
    "Pool",
    "classify",
    "cluster",
    "near_duplicates",
    "pick_closed_world",
    "pick_mixed",
    "pick_open_world",
    "pick_random",
    "suggest_threshold",
]
