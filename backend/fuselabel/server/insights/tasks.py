"""Scoring follows the lessons. It reads and reckons outside any lock, and then writes briefly."""

import zlib
from collections import defaultdict
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from fuselabel.geometry import Ints
from fuselabel.metrics.sums import Sums, cell, pack_entries, unpack_entries
from fuselabel.server.database.connection import Database
from fuselabel.server.database.dialects import now, replace_rows, upsert
from fuselabel.server.insights import reports
from fuselabel.server.insights.accuracy import measure_accuracy
from fuselabel.server.insights.counting import count_frames
from fuselabel.server.insights.layout import Table, period_of
from fuselabel.server.insights.models import WHOLE_PROJECT, FrameScore, Scoreboard, ScoreSums
from fuselabel.server.insights.records import load_records
from fuselabel.server.insights.stored import load_report, store_report, unscored
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue
from fuselabel.server.labelling.models import Revision
from fuselabel.server.projects.setup import Setup, load_setup

BATCH = 500
# mAP is no sum, and takes a pass over its whole window. A large one rests between passes.
LARGE_WINDOW_BOXES, REST_SECONDS = 20_000, 3


class Batch(NamedTuple):
    rows: list[dict[str, Any]]
    changes: dict[int, Sums]
    """By period."""
    placed: int


def score_frames(database: Database, project_id: int) -> None:
    _score_batch(database, project_id)
    _renew_accuracy(database, project_id)


def _score_batch(database: Database, project_id: int) -> None:
    """With nothing to score, this still renews the reports: the costs may have changed."""
    with database.snapshot() as session:
        setup = load_setup(session, project_id=project_id)
        board = session.get(Scoreboard, project_id)
        lessons = session.execute(unscored(project_id, board).limit(BATCH)).all()
        turn, placed = (board.turn, board.placed) if board else (0, 0)
        batch = _score(session, setup, [frame_id for _, frame_id in lessons], placed)
        query = select(ScoreSums.period, ScoreSums.entries)
        stored = session.execute(query.where(ScoreSums.project_id == project_id))
        sums = defaultdict(Sums, {number: Sums(unpack_entries(one)) for number, one in stored})
    for number, change in batch.changes.items():
        sums[number] += change
    totals = sums[WHOLE_PROJECT]
    periods = [sums[number] for number in sorted(sums) if number != WHOLE_PROJECT]
    made = [reports.scores(totals, periods, setup), reports.work(totals)]
    moved = {"turn": turn + 1, "placed": batch.placed}
    if lessons:
        moved["last_version"], moved["last_frame_id"] = lessons[-1]
    with database.write() as session:
        if not _take_turn(session, project_id, turn, moved):
            enqueue(session, project_id=project_id, kind=JobKind.SCORE)
            return
        for report in made:
            store_report(session, project_id=project_id, turn=turn + 1, report=report)
        if lessons:
            pages = [
                {"project_id": project_id, "period": n, "entries": pack_entries(sums[n].entries)}
                for n in batch.changes
            ]
            replace_rows(session, FrameScore, batch.rows)
            replace_rows(session, ScoreSums, pages)
            enqueue(session, project_id=project_id, kind=JobKind.WATCH)
        if len(lessons) == BATCH:
            enqueue(session, project_id=project_id, kind=JobKind.SCORE)


def _take_turn(session: Session, project_id: int, turn: int, moved: dict[str, int]) -> bool:
    """False if another worker has stored a batch since this one began to read."""
    session.execute(
        upsert(session, Scoreboard).values(project_id=project_id).on_conflict_do_nothing()
    )
    mine = update(Scoreboard).where(Scoreboard.project_id == project_id, Scoreboard.turn == turn)
    return session.scalar(mine.values(moved).returning(Scoreboard.turn)) is not None


def _score(session: Session, setup: Setup, frame_ids: list[int], placed: int) -> Batch:
    if not frame_ids:
        return Batch([], {}, placed)
    records = load_records(session, setup=setup, frame_ids=frame_ids)
    first = select(Revision.created_at).where(Revision.project_id == setup.id).order_by(Revision.id)
    shares = count_frames(records, setup, session.scalars(first.limit(1)).one())
    before = select(FrameScore.frame_id, FrameScore.place, FrameScore.entries)
    stored = session.execute(before.where(FrameScore.frame_id.in_(frame_ids)))
    known = {frame_id: (place, packed) for frame_id, place, packed in stored}
    rows = []
    parts: dict[int, list[Ints]] = defaultdict(list)
    for record, (entries, matches) in zip(records, shares, strict=True):
        place, old = known.get(record.frame_id, (None, None))
        if place is None and record.proposed is not None:
            place, placed = placed, placed + 1
        own = parts[WHOLE_PROJECT if place is None else period_of(place)]
        own.append(entries)
        if old is not None:
            own.append(unpack_entries(zlib.decompress(old)) * (1, -1))
        rows.append(
            {
                "frame_id": record.frame_id,
                "project_id": setup.id,
                "first_revision_id": record.revisions[0].id,
                "place": place,
                "entries": zlib.compress(pack_entries(entries), 1),
                "matches": matches and msgspec.msgpack.encode(matches),
            }
        )
    changes, whole = {}, []
    for number, own in parts.items():
        entries = Sums(*own).entries
        split = entries[:, 0].searchsorted(cell(Table.SHOWN, 0))
        whole.append(entries[:split])
        changes[number] = Sums(entries[split:])
    return Batch(rows, changes | {WHOLE_PROJECT: Sums(*whole)}, placed)


def _renew_accuracy(database: Database, project_id: int) -> None:
    with database.snapshot() as session:
        turn = session.get_one(Scoreboard, project_id).turn
        last = load_report(session, project_id=project_id, name="Accuracy")
        wait = last.due_at - session.execute(select(now())).scalar_one() if last else 0
        if wait <= 0:
            accuracy = measure_accuracy(session, setup=load_setup(session, project_id=project_id))
    with database.write() as session:
        if wait > 0:
            enqueue(session, project_id=project_id, kind=JobKind.SCORE, delay=wait)
        else:
            rest = REST_SECONDS if accuracy.boxes > LARGE_WINDOW_BOXES else 0
            store_report(session, project_id=project_id, turn=turn, report=accuracy, rest=rest)
