"""Which classes depend on one detector, judged on every checked frame and not only the latest."""

from collections import Counter
from collections.abc import Collection

from fuselabel.fusion import Bank, Counts
from fuselabel.pruning.limits import TOLERANCE, is_negligible


class Sources:
    """It keeps no reference to the counts."""

    def __init__(self, counts: Counts, bank: Bank) -> None:
        self._known = {d.id: set(d.classes) & bank.class_set for d in bank.detectors}
        self._objects = Counter(counts.class_totals)
        self._found: dict[int, Counter[int | None]] = {}
        self.noise: set[int] = set()
        """The detectors whose recall and precision are both shown to be negligible."""
        for detector_id in bank.ids:
            cells = counts.confusion(detector_id).items()
            found = Counter({true: n for (true, named), n in cells if true == named})
            asked = sum(n for (true, _), n in cells if true is not None)
            boxes = sum(n for (_, named), n in cells if named is not None)
            self._found[detector_id] = found
            if is_negligible(found.total(), min(asked, boxes)):
                self.noise.add(detector_id)

    def sole_classes(self, detector_id: int, among: Collection[int]) -> list[int]:
        """The classes that none of those others knows, or has found even half as often.

        Noise is a source only of a class of which it has found more than a negligible share.
        """
        own = self._found[detector_id]

        def is_covered(label: int) -> bool:
            return any(
                self._supplies(other, label) and 2 * self._found[other][label] >= own[label]
                for other in among
            )

        classes = sorted(self._known[detector_id])
        return [c for c in classes if self._supplies(detector_id, c) and not is_covered(c)]

    def _supplies(self, detector_id: int, label: int) -> bool:
        if detector_id in self.noise:
            return self._found[detector_id][label] > TOLERANCE * self._objects[label]
        return label in self._known[detector_id]
