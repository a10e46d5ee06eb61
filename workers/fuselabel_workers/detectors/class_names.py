"""From a model's table of names, with its gaps and repeats, to a list of real classes."""

from collections.abc import Sequence

import numpy as np

from fuselabel_workers.detectors.interface import Found, LoadError

PLACEHOLDERS = frozenset({"", "n/a", "none", "__background__", "_background_", "no object"})
# COCO numbered 91 classes and annotated 80. Some models name the rest ("hat", "shoe") though they
# never saw one, and a detector that claims a class votes against those that really know it.
UNANNOTATED_COCO_IDS = frozenset({0, 12, 26, 29, 30, 45, 66, 68, 69, 71, 83, 91})


class ClassNames:
    def __init__(self, names: Sequence[str | None]) -> None:
        table = [(name or "").strip() for name in names]
        is_coco = len(table) in (91, 92) and (table[1], table[90]) == ("person", "toothbrush")
        index_of: dict[str, int] = {}
        self._class_of = np.full(len(table), -1)
        for own, name in enumerate(table):
            if name.lower() not in PLACEHOLDERS and not (is_coco and own in UNANNOTATED_COCO_IDS):
                self._class_of[own] = index_of.setdefault(name, len(index_of))
        if not index_of:
            raise LoadError("the model names no classes")
        self.classes = list(index_of)
        self._real = np.flatnonzero(self._class_of >= 0)
        self._real = self._real[np.argsort(self._class_of[self._real], kind="stable")]
        self._starts = np.searchsorted(self._class_of[self._real], range(len(index_of)))

    def translate(self, found: Found) -> Found:
        """Index labels and distributions by `classes`; drop boxes of placeholder classes."""
        count = len(self._class_of)
        if len(found) and not 0 <= found.labels.min() <= found.labels.max() < count:
            raise ValueError(f"labels must lie between 0 and {count - 1}, one for each class")
        distributions = found.distributions if len(found) else None
        if distributions is not None:
            if distributions.shape[1] != count:
                raise ValueError(f"distributions must have {count} columns, one for each class")
            distributions = np.maximum.reduceat(distributions[:, self._real], self._starts, axis=1)
        elif found.distributions is not None:
            distributions = np.empty((0, len(self.classes)), np.float32)
        labels = self._class_of[found.labels]
        return Found(found.boxes, labels, found.scores, distributions)[labels >= 0]
