"""Which detector found which object, on a sample of checked frames."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from fuselabel.fusion import Bank, PairCounts
from fuselabel.fusion.learned.answers import claim_objects, pool_answers
from fuselabel.fusion.learned.pool import pool_frames
from fuselabel.fusion.learned.training import Example


class Finds:
    """A find is a box with the right label, at or above its detector's lowest score."""

    def __init__(self, examples: Sequence[Example], bank: Bank) -> None:
        pool = pool_frames([frame for frame, _ in examples], bank)
        answers = pool_answers([correction for _, correction in examples], bank)
        voting = pool.scores >= bank.min_scores[pool.sources]
        sources, labels = pool.sources[voting], pool.labels[voting]
        groups = pool.frames[voting] * len(bank.ids) + sources
        objects, _ = claim_objects(pool.boxes[voting], labels, groups, len(bank.ids), answers)
        right = (objects >= 0) & (labels == np.append(answers.labels, [-1, -1])[objects])
        found = np.zeros((len(bank.ids), len(answers.labels)), np.bool_)
        found[sources[right], objects[right]] = True
        active = answers.labels >= 0
        self.frames = len(examples)
        self.labels = answers.labels[active]
        ran = pool.ran.repeat(np.diff(answers.starts), axis=0)[active].T
        self._found = dict(zip(bank.ids, found[:, active], strict=True))
        self._asked = dict(zip(bank.ids, ran & bank.knows[:, self.labels], strict=True))

    def diversity(self, a_id: int, b_id: int) -> PairCounts:
        """Over the objects on which both detectors ran and neither abstained."""
        asked = self._asked[a_id] & self._asked[b_id]
        missed = 2 * ~self._found[a_id][asked] + ~self._found[b_id][asked]
        return PairCounts(*np.bincount(missed, minlength=4).tolist())

    def closest(self, detector_id: int, among: Collection[int]) -> int | None:
        """The one with the largest share of finds in common, if that is most of the two's."""

        def likeness(other: int) -> float:
            own, theirs = self._found[detector_id], self._found[other]
            either = (own | theirs) & self._asked[detector_id]
            return float((own & theirs)[either].mean()) if either.any() else 0.0

        best = max(sorted(among), key=likeness, default=None)
        return best if best is not None and likeness(best) > 1 / 2 else None

    def apart(self, detector_id: int, other: int) -> int:
        """Of the objects that this detector could find, those that just one of the two found."""
        differ = self._found[detector_id] ^ self._found[other]
        return int(np.count_nonzero(differ & self._asked[detector_id]))

    def only(self, detector_id: int, among: Collection[int]) -> Counter[int]:
        """By class, the objects that this detector found and none of those."""
        alone = self._found[detector_id].copy()
        for other in among:
            alone &= ~self._found[other]
        return Counter(self.labels[alone].tolist())
