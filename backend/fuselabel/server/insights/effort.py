"""Effort over time: of the proposals that were shown, and of each detector had it worked alone."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fuselabel.fusion import FusionSettings
from fuselabel.metrics import alone
from fuselabel.metrics.corrections import Outcome, total
from fuselabel.metrics.sums import Sums
from fuselabel.server.insights import score_schemas as schemas
from fuselabel.server.insights.layout import HOUR, Table
from fuselabel.server.projects.setup import Setup

MOST_POINTS = 24


class Stretch(NamedTuple):
    frames: int
    outcome: Outcome


def measure_effort(periods: Sequence[Sums], setup: Setup) -> schemas.Effort:
    costs = setup.project.fusion
    shown = [_shown(period) for period in periods]
    singles = _alone(periods, setup)
    points, through = [], 0
    for span in _spans([stretch.frames for stretch in shown]):
        fusion = schemas.Corrections(**_corrections(shown[span], costs))
        through += fusion.frames
        own = {i: _joined(stretches[span]).outcome for i, (stretches, _) in singles.items()}
        efforts = {i: outcome.effort_at(costs) for i, outcome in own.items() if outcome.objects}
        points.append(schemas.EffortPoint(through=through, fusion=fusion, detectors=efforts))
    overall = schemas.Corrections(**_corrections(shown, costs))
    by_hand = overall.objects * costs.missed_seconds
    return schemas.Effort(
        costs=schemas.Costs(
            **{kind: getattr(costs, f"{kind}_seconds") for kind in schemas.Costs.model_fields}
        ),
        fusion=overall,
        detectors=[
            schemas.DetectorAlone(
                id=i, threshold=alone.threshold_of(cut), **_corrections(stretches, costs)
            )
            for i, (stretches, cut) in singles.items()
        ],
        over_time=points,
        hours_by_hand=by_hand / HOUR,
        hours_saved=(by_hand - overall.seconds) / HOUR,
    )


def _shown(period: Sums) -> Stretch:
    frames, *counts = period.by_row(Table.SHOWN, 1 + len(Outcome._fields))[0]
    return Stretch(frames, Outcome(*counts))


def _alone(periods: Sequence[Sums], setup: Setup) -> dict[int, tuple[list[Stretch], int]]:
    """By detector: each period at the cut that was best on those before it, and the last cut.

    Until it has a past, a detector gets the cut that is best on the period itself.
    """
    ids, costs = setup.bank.ids, setup.project.fusion
    past = {i: np.zeros((alone.RANKS, alone.VERDICTS), np.int64) for i in ids}
    stretches: dict[int, list[Stretch]] = {i: [] for i in ids}
    cuts = dict.fromkeys(ids, 0)
    for period in periods:
        ran, cells = period.by_row(Table.RAN, 2), period.table(Table.ALONE)
        for i in ids:
            frames, objects = ran[i]
            changes, own = np.zeros_like(past[i]), cells.rows == i
            changes[cells.columns[own], cells.layers[own]] = cells.amounts[own]
            if frames:
                cuts[i] = alone.best_cut(past[i] if past[i].any() else changes, costs)
            verdicts = changes[: cuts[i]].sum(axis=0).tolist()
            stretches[i].append(Stretch(frames, Outcome(objects, *verdicts)))
            past[i] += changes
    return {i: (stretches[i], cuts[i]) for i in ids}


def _spans(frames: Sequence[int]) -> Iterator[slice]:
    """Runs of periods of about equal length. A short last one, all noise, joins the one before."""
    least, left = max(sum(frames) / MOST_POINTS, 1), sum(frames)
    start = gathered = 0
    for end, size in enumerate(frames, start=1):
        gathered, left = gathered + size, left - size
        if gathered and (not left or (gathered >= least and left >= gathered / 2)):
            yield slice(start, end)
            start, gathered = end, 0


def _joined(stretches: Iterable[Stretch]) -> Stretch:
    parts = list(stretches)
    return Stretch(sum(part.frames for part in parts), total(part.outcome for part in parts))


def _corrections(stretches: Iterable[Stretch], costs: FusionSettings) -> dict[str, Any]:
    frames, outcome = _joined(stretches)
    kinds = ("objects", "correct", "missed", "loose", "wrong_class", "false")
    return {kind: getattr(outcome, kind) for kind in kinds} | {
        "frames": frames,
        "seconds": outcome.seconds_at(costs),
        "effort": outcome.effort_at(costs) if outcome.objects else None,
    }
