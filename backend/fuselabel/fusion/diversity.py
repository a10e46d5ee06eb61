"""How differently a bank's detectors err."""

from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple


class PairCounts(NamedTuple):
    """True objects, by which of two detectors found and named them rightly."""

    both: int
    only_first: int
    only_second: int
    neither: int

    @property
    def disagreement(self) -> float:
        return (self.only_first + self.only_second) / max(sum(self), 1)


def mean_disagreement(pairs: Iterable[PairCounts]) -> float:
    """The bank's diversity: the mean over the pairs that have seen an object."""
    return fmean([pair.disagreement for pair in pairs if sum(pair)] or [0.0])
