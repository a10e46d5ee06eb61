"""From the sums to what the pages show."""

from collections.abc import Sequence

import numpy as np

from fuselabel.metrics.shares import Estimate, Sample, difference, estimate
from fuselabel.metrics.sums import Sums
from fuselabel.server.insights import layout
from fuselabel.server.insights import score_schemas as schemas
from fuselabel.server.insights.effort import measure_effort
from fuselabel.server.insights.layout import Source, Table, Work
from fuselabel.server.projects.setup import Setup

PROGRESS_SLOTS = 100
HOURS_LISTED = 30 * 24


def scores(totals: Sums, periods: Sequence[Sums], setup: Setup) -> schemas.Scores:
    sources, classes = totals.by_row(Table.FRAMES, 1), totals.by_row(Table.CLASSES, 1)
    return schemas.Scores(
        sources=schemas.Sources(**{source.name.lower(): sources[source][0] for source in Source}),
        progress=_progress(totals),
        classes=[
            schemas.ClassCount(class_id=label, objects=classes[label][0])
            for label in sorted(setup.bank.classes, key=lambda label: -classes[label][0])
        ],
        active_time=_active_time(totals),
        effort=measure_effort(periods, setup),
        calibration=[
            schemas.ConfidenceBin(
                confidence=summed / layout.CONFIDENCE_UNIT / boxes, boxes=boxes, right=right
            )
            for boxes, right, summed in totals.by_row(Table.CONFIDENCE, 3).values()
        ],
        flags=[
            schemas.FlagCount(flag=layout.FLAG_ROWS[row], boxes=boxes, right=right)
            for row, (boxes, right) in totals.by_row(Table.FLAGS, 2).items()
        ],
        rubber_stamping=_rubber_stamping(periods),
        speeds=[
            schemas.Speed(id=detector, seconds_per_frame=microseconds / 1e6 / frames)
            for detector, (frames, microseconds) in totals.by_row(Table.SPEED, 2).items()
        ],
    )


def _progress(totals: Sums) -> list[schemas.ProgressPoint]:
    _, minutes, _, frames = totals.table(Table.CHECKED)
    if not len(minutes):
        return []
    slots = (minutes - minutes[0]) * PROGRESS_SLOTS // (minutes[-1] - minutes[0] + 1)
    first, last = (
        np.flatnonzero(np.diff(slots, prepend=-1)),
        np.flatnonzero(np.diff(slots, append=-1)),
    )
    checked = np.append(0, frames.cumsum())
    # A point where each spell of work begins keeps the line level through the breaks.
    times = 60 * np.column_stack([minutes[first], minutes[last] + 1]).ravel()
    counts = np.column_stack([checked[first], checked[last + 1]]).ravel()
    points = dict(zip(times.tolist(), counts.tolist(), strict=True))
    return [schemas.ProgressPoint(at=at, frames=count) for at, count in points.items()]


def _active_time(totals: Sums) -> schemas.ActiveTime:
    rows = totals.by_row(Table.ACTIVE, 2)
    bars = [
        schemas.ActiveBar(under_seconds=edge, frames=rows[bar][0])
        for bar, edge in enumerate((*layout.ACTIVE_EDGES, None))
    ]
    frames, milliseconds = map(sum, zip(*rows.values(), strict=True))
    return schemas.ActiveTime(mean_seconds=_seconds_each(milliseconds, frames), bars=bars)


def _rubber_stamping(periods: Sequence[Sums]) -> schemas.RubberStamping | None:
    """Proposals improve as fusion learns, so only periods with both kinds of frame count."""
    width = len(Sample._fields)
    both = [period for period in periods if len(period.by_row(Table.AGREEMENT, width)) == 2]
    if not both:
        return None
    together = Sums(*(period.entries for period in both))
    samples, paces = together.by_row(Table.AGREEMENT, width), together.by_row(Table.PACE, 2)

    def arm(blind: bool) -> tuple[schemas.Arm, Estimate]:
        sample, (objects, milliseconds) = Sample(*samples[blind]), paces[blind]
        share = estimate(sample)
        return schemas.Arm(
            frames=sample.frames,
            boxes=sample.boxes,
            agreement=schemas.Interval(**share._asdict()),
            seconds_per_object=_seconds_each(milliseconds, objects),
        ), share

    (seen, when_seen), (unseen, when_unseen) = arm(False), arm(True)
    gap = schemas.Interval(**difference(when_seen, when_unseen)._asdict())
    return schemas.RubberStamping(seen=seen, unseen=unseen, gap=gap)


def work(totals: Sums) -> schemas.TeamWork:
    people, hours, _, counts = totals.table(Table.HOURLY)
    recent = hours > hours.max(initial=0) - HOURS_LISTED

    def of_person(person: int, done: Work) -> schemas.PersonWork:
        own = recent & (people == person)
        return schemas.PersonWork(
            id=person,
            frames=done.frames,
            submissions=done.submissions,
            objects=done.objects,
            active_seconds=done.milliseconds / 1000,
            seconds_per_submission=_seconds_each(done.milliseconds, done.timed),
            rejected=done.rejected,
            fixed=done.fixed,
            hours=[
                schemas.HourCount(at=hour * layout.HOUR, submissions=count)
                for hour, count in zip(hours[own].tolist(), counts[own].tolist(), strict=True)
            ],
        )

    rows = totals.by_row(Table.PEOPLE, len(Work._fields))
    return schemas.TeamWork(people=[of_person(i, Work(*row)) for i, row in rows.items()])


def _seconds_each(milliseconds: int, things: int) -> float | None:
    return milliseconds / 1000 / things if things else None
