"""Choosing what to suggest. Whatever is suggested at one time can all be pruned together."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from fuselabel.fusion import Bank
from fuselabel.pruning.effort import Change, Trial
from fuselabel.pruning.finds import Finds
from fuselabel.pruning.limits import TOLERANCE
from fuselabel.pruning.sources import Sources

FIRST_ESTIMATE = 250
LONGEST_GAP = 16 * FIRST_ESTIMATE


class Suggestion(NamedTuple):
    detector_id: int
    twin_id: int | None
    """It is never suggested as well."""
    change: Change | None = None
    """Without this detector and those suggested before it; None for an exact twin."""


def next_estimate_at(frames: int) -> int:
    """Each time the checked frames have doubled, and later at fixed gaps."""
    due = FIRST_ESTIMATE
    while due <= frames:
        due += min(due, LONGEST_GAP)
    return due


def suggest_twins(
    bank: Bank,
    pairs: Collection[tuple[int, int]],
    sources: Sources,
    *,
    seconds: Mapping[int, float],
    suggested: Collection[int] = (),
) -> list[Suggestion]:
    """All but one of each group of identical detectors: the slower ones, or else the newer.

    Timings waver, so those `suggested` already come first.
    """
    order = sorted(bank.ids, key=lambda i: (i not in suggested, -seconds.get(i, 0), -i))
    staying, leaving = set(bank.ids), []

    def twins_of(detector_id: int) -> set[int]:
        linked = {i for pair in pairs if detector_id in pair for i in pair}
        return (linked & staying) - {detector_id}

    for i in order:
        if twins_of(i) and not sources.sole_classes(i, staying - {i}):
            staying.remove(i)
            leaving.append(i)
    return [Suggestion(i, min(twins_of(i))) for i in leaving]


def suggest_by_effort(
    bank: Bank,
    trial: Trial,
    finds: Finds,
    sources: Sources,
    *,
    candidates: Sequence[int],
    seconds: Mapping[int, float],
    suggested: Collection[int] = (),
) -> list[Suggestion]:
    """Take detectors out one by one, slowest first, while the total loss is shown to be nothing.

    One that is `suggested` already has had its proof, and stays unless the loss now looks real.
    Noise, and a detector that has stopped differing from its twin, are shown up by their records
    sooner than by fits, no two of which agree. They need only show no loss.
    """
    twins = {i: finds.closest(i, set(bank.ids) - {i}) for i in candidates}
    idle = sources.noise | {
        i
        for i, twin in twins.items()
        if twin is not None and trial.cost_of_missing(finds.apart(i, twin)) <= TOLERANCE
    }

    def holds(i: int, change: Change) -> bool:
        return (
            change.high <= TOLERANCE
            or (i in suggested and change.estimate <= TOLERANCE / 2)
            or (i in idle and change.low <= 0)
        )

    def turn(i: int) -> tuple[float, ...]:
        return i not in sources.noise, i not in suggested, -seconds.get(i, 0), alone[i].high, -i

    alone = {i: trial.change_without([i]) for i in candidates}
    suggestions: list[Suggestion] = []
    for i in sorted(alone, key=turn):
        leaving = {i, *(earlier.detector_id for earlier in suggestions)}
        staying = set(bank.ids) - leaving
        if (
            staying
            and twins[i] not in leaving
            and holds(i, alone[i])
            and all(earlier.twin_id != i for earlier in suggestions)
            and not any(sources.sole_classes(j, staying) for j in leaving)
            and holds(i, together := trial.change_without(leaving))
        ):
            suggestions.append(Suggestion(i, twins[i], together))
    return suggestions
