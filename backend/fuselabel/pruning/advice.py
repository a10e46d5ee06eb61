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
    So has noise, by its own record: no two fits agree closely enough to show it as soon.
    """

    def holds(detector_id: int, change: Change) -> bool:
        still_holds = detector_id in suggested and change.estimate <= TOLERANCE / 2
        is_noise = detector_id in sources.noise and change.low <= 0
        return change.high <= TOLERANCE or still_holds or is_noise

    def turn(i: int) -> tuple[float, ...]:
        return i not in sources.noise, i not in suggested, -seconds.get(i, 0), alone[i].high, -i

    alone = {i: trial.change_without([i]) for i in candidates}
    suggestions: list[Suggestion] = []
    for i in sorted(alone, key=turn):
        leaving = {i, *(earlier.detector_id for earlier in suggestions)}
        staying = set(bank.ids) - leaving
        twin = finds.closest(i, set(bank.ids) - {i})
        if (
            staying
            and twin not in leaving
            and holds(i, alone[i])
            and all(earlier.twin_id != i for earlier in suggestions)
            and not any(sources.sole_classes(j, staying) for j in leaving)
            and holds(i, together := trial.change_without(leaving))
        ):
            suggestions.append(Suggestion(i, twin, together))
    return suggestions
