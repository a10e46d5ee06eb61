"""One frame's share of the sums. It depends on no other frame, so it can be taken back."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from fuselabel.fusion import Correction
from fuselabel.fusion.learned.answers import pool_answers
from fuselabel.geometry import RECTANGLE, Ints
from fuselabel.metrics import coco, nuscenes
from fuselabel.metrics.alone import changes_by_rank
from fuselabel.metrics.corrections import CORRECT, IGNORED, Judgement, count, judge
from fuselabel.metrics.matches import pool_found
from fuselabel.metrics.shares import Sample
from fuselabel.metrics.sums import COLUMN_SHIFT, cell
from fuselabel.server.insights import layout
from fuselabel.server.insights.layout import Source, Table, Work
from fuselabel.server.insights.records import Record, ShownBox, stack_boxes
from fuselabel.server.labelling.models import RevisionKind
from fuselabel.server.projects.setup import Setup
from fuselabel.server.review.models import Verdict

LABEL_TYPE = "<u2"


class Matches(msgspec.Struct, array_like=True, gc=False):
    labels: bytes
    """Of the frame's objects."""
    records: dict[int, bytes]
    """By each detector that ran."""


class Share(NamedTuple):
    entries: Ints
    matches: Matches | None


class _Entries:
    def __init__(self) -> None:
        self.flat: list[int] = []

    def add(self, table: Table, row: int, amounts: Iterable[int], column: int = 0) -> None:
        """To consecutive columns."""
        key = cell(table, row, column)
        for amount in amounts:
            if amount:
                self.flat += key, amount
            key += 1 << COLUMN_SHIFT


def count_frames(records: Sequence[Record], setup: Setup, began_at: float) -> list[Share]:
    """`began_at` is when the project's first frame was checked."""
    alone, matched = _judge_detectors(records, setup)
    shares = []
    for place, record in enumerate(records):
        entries, matches = _Entries(), None
        _count_work(entries, record)
        if record.checked:
            _count_labels(entries, record, began_at)
        if record.proposed is not None:
            _count_proposal(entries, record, record.proposed, setup)
        if matched[place]:
            labels = record.truth.labels.astype(LABEL_TYPE)
            matches = Matches(labels.tobytes(), matched[place])
        own = np.array(entries.flat, np.int64).reshape(-1, 2)
        shares.append(Share(np.concatenate([own, *alone[place]]), matches))
    return shares


def _judge_detectors(
    records: Sequence[Record], setup: Setup
) -> tuple[dict[int, list[Ints]], dict[int, dict[int, bytes]]]:
    """By place in `records`: entries for each detector alone, and its records for mAP."""
    answers = pool_answers([record.truth for record in records], setup.bank)
    shown = np.array([record.source == Source.SHOWN for record in records])
    match = coco.match if setup.box_length == RECTANGLE else nuscenes.match
    alone: dict[int, list[Ints]] = defaultdict(list)
    matched: dict[int, dict[int, bytes]] = defaultdict(dict)
    for detector in setup.bank.ids:
        outputs = {
            place: record.detections[detector]
            for place, record in enumerate(records)
            if record.checked and detector in record.detections
        }
        if not outputs:
            continue
        found, places = pool_found(outputs), np.arange(len(records) + 1)
        matches, starts = match(found, answers), found.frames.searchsorted(places).tolist()
        found = found.take(np.flatnonzero(shown[found.frames]))
        frames, ranks, changes = changes_by_rank(found, answers)
        rows, verdicts = changes.nonzero()
        keys = cell(Table.ALONE, np.full(len(rows), detector), ranks[rows], verdicts)
        entries = np.column_stack([keys, changes[rows, verdicts]])
        firsts = frames[rows].searchsorted(places).tolist()
        for place in outputs:
            matched[place][detector] = matches[starts[place] : starts[place + 1]].tobytes()
            alone[place].append(entries[firsts[place] : firsts[place + 1]])
    return alone, matched


def _count_work(entries: _Entries, record: Record) -> None:
    """A rejection takes back a frame's labels, but the work was done all the same."""
    people = set()
    for saved in record.revisions:
        if saved.kind != RevisionKind.SUBMITTED:
            continue
        person, seconds = saved.user_id, saved.active_seconds
        timed, milliseconds = seconds is not None, round(1000 * (seconds or 0))
        # A second submission of a frame is mostly the same objects again.
        objects = len(saved.object_ids) * (person not in people)
        entries.add(
            Table.PEOPLE, person, Work(person not in people, 1, objects, timed, milliseconds)
        )
        entries.add(Table.HOURLY, person, [1], int(saved.created_at // layout.HOUR))
        people.add(person)
        if seconds is not None and saved is record.revisions[0]:
            entries.add(Table.ACTIVE, bisect_right(layout.ACTIVE_EDGES, seconds), [1, milliseconds])
            if record.proposed is not None:
                entries.add(Table.PACE, record.blind, [objects, milliseconds])
    for person, verdict in record.objections:
        rejected = verdict == Verdict.REJECTED
        entries.add(Table.PEOPLE, person, Work(rejected=rejected, fixed=not rejected))


def _count_labels(entries: _Entries, record: Record, began_at: float) -> None:
    entries.add(Table.FRAMES, record.source, [1])
    for label, amount in Counter(record.revisions[-1].truth.labels.tolist()).items():
        entries.add(Table.CLASSES, label, [amount])
    checked_at = record.revisions[0].created_at
    step = 1 if checked_at - began_at < layout.DAY else 60
    entries.add(Table.CHECKED, 0, [1], int(checked_at // 60 // step * step))
    for detector, seconds in record.timings:
        entries.add(Table.SPEED, detector, [1, round(1e6 * seconds)])


def _count_proposal(
    entries: _Entries, record: Record, proposed: list[ShownBox], setup: Setup
) -> None:
    # Agreement is with what the annotator submitted; effort includes what others mended later.
    first, last = record.revisions[0], record.revisions[-1]
    judgement = _judge(proposed, first.truth, first.object_ids, setup)
    verdicts = judgement.verdicts.tolist()
    if boxes := len(verdicts) - verdicts.count(IGNORED):
        entries.add(Table.AGREEMENT, record.blind, Sample.of_frame(boxes, verdicts.count(CORRECT)))
    if not record.checked or record.source != Source.SHOWN:
        return
    if last is not first:
        judgement = _judge(proposed, record.truth, last.object_ids, setup)
    flagged = np.array([bool(box.flags) for box in proposed], bool)
    outcome = count(judgement, record.truth, flagged)
    entries.add(Table.SHOWN, 0, [1, *outcome])
    for detector in record.detections:
        entries.add(Table.RAN, detector, [1, outcome.objects])
    _count_doubts(entries, proposed, judgement.verdicts.tolist())


def _judge(
    proposed: list[ShownBox], truth: Correction, object_ids: Sequence[str], setup: Setup
) -> Judgement:
    rows = {object_id: row for row, object_id in enumerate(object_ids)}
    labels = np.array([box.class_id for box in proposed], np.int64)
    became = np.array([rows.get(box.id, -1) for box in proposed], np.int64)
    return judge(stack_boxes(proposed, setup), labels, truth, became)


def _count_doubts(entries: _Entries, proposed: list[ShownBox], verdicts: list[int]) -> None:
    bins: dict[int, list[int]] = defaultdict(lambda: [0, 0, 0])
    flags: dict[str, list[int]] = defaultdict(lambda: [0, 0])
    for box, verdict in zip(proposed, verdicts, strict=True):
        if verdict == IGNORED:
            continue
        groups = [flags[name] for name in (("any", *box.flags) if box.flags else ("none",))]
        if box.confidence is not None:
            place = int(box.confidence * layout.CONFIDENCE_BINS)
            groups.append(bins[min(place, layout.CONFIDENCE_BINS - 1)])
            groups[-1][2] += round(box.confidence * layout.CONFIDENCE_UNIT)
        for group in groups:
            group[0] += 1
            group[1] += verdict == CORRECT
    for row, amounts in bins.items():
        entries.add(Table.CONFIDENCE, row, amounts)
    for row, name in enumerate(layout.FLAG_ROWS):
        if name in flags:
            entries.add(Table.FLAGS, row, flags[name])
