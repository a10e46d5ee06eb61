"""What a strategy chooses from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuselabel.selection.vectors import Doubles, Indices, Vectors


class Images(NamedTuple):
    """The embedded images. An item may have any number of them, or none."""

    vectors: Vectors
    items: Indices


class Objects(NamedTuple):
    """Boxes: fusion's on items that are not labelled, people's on those that are."""

    items: Indices
    labels: Indices
    confidence: Doubles
    """From 0 to 1. A row that stands for several boxes of one class holds their sum."""


@dataclass(frozen=True, eq=False)
class Pool:
    """Items, numbered from 0, are what a budget counts: frames, or whole scenes."""

    taken: NDArray[np.bool_]
    """By item: labelled or queued already. These are never picked, and others are novel to them."""
    images: Images | None = None
    objects: Objects | None = None
    uncertainty: Doubles | None = None
    """By item, from 0 up, such as the number of flagged boxes; NaN where unknown."""

    def __len__(self) -> int:
        return len(self.taken)

    @property
    def signals(self) -> list[str]:
        """What the default strategy has to go by, among the items that are not taken."""
        free, objects, images = ~self.taken, self.objects, self.images
        known = {
            "rare_classes": objects is not None and objects.confidence[free[objects.items]].any(),
            "novelty": images is not None and free[images.items].any(),
            "uncertainty": self.uncertainty is not None and (self.uncertainty[free] > 0).any(),
        }
        return [signal for signal, is_known in known.items() if is_known]

    def first_free(self, items: Indices, budget: int) -> Indices:
        """Follow an order of preference, skipping repeats and what is taken."""
        items = items[~self.taken[items]]
        return items[np.sort(np.unique(items, return_index=True)[1])][:budget]
