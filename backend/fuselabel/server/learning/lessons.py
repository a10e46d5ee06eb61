"""Changing the counts. They always equal the sum of the stored lessons."""

from collections.abc import Mapping, Sequence

from sqlalchemy import bindparam, insert, select, update
from sqlalchemy.orm import Session

from fuselabel import fusion
from fuselabel.server.database.dialects import replace_rows
from fuselabel.server.database.preparing import prepared
from fuselabel.server.database.statements import run
from fuselabel.server.frames.models import Frame
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue
from fuselabel.server.learning.examples import Example, load_examples
from fuselabel.server.learning.models import CountChange, Learning, Lesson
from fuselabel.server.projects.setup import Setup
from fuselabel.server.review.ranks import is_unassessed, queue_for_review

CHANGES_PER_COMPACTION = 500
# Lets one job serve a run of submissions.
FOLLOW_DELAY_SECONDS = 2

_OF_PROJECT = update(Learning).where(Learning.project_id == bindparam("project"))
_COUNT = prepared(
    _OF_PROJECT.values(
        counts_version=Learning.counts_version + 1,
        submissions=Learning.submissions + bindparam("added"),
    ).returning(*Learning.__table__.c)
)
_NOTE_REFIT = _OF_PROJECT.values(submissions_at_refit=Learning.submissions)
_APPEND = prepared(insert(CountChange))


def learn_submission(session: Session, *, setup: Setup, frame: Frame, example: Example) -> None:
    """The frame must be locked."""
    _replace_lessons(
        session,
        setup,
        {frame.id: example},
        1,
        assess=is_unassessed(frame),
        had_lessons=frame.revision > 1,
    )


def relearn(
    session: Session, *, setup: Setup, frames: Sequence[Frame], submissions: int = 0
) -> None:
    """Count checked frames again, after their detections or the bank changed. Lock them first.

    A rejected frame's lesson is taken back, and one that awaits review is assessed again.
    `submissions` is how many of them are newly checked, which brings the next refit nearer.
    """
    checked = [frame for frame in frames if frame.is_checked]
    by_frame: dict[int, Example | None] = dict.fromkeys(frame.id for frame in frames)
    examples = load_examples(session, setup=setup, frames=checked)
    by_frame |= {frame.id: example for frame, example in zip(checked, examples, strict=True)}
    for frame in frames:
        queue_for_review(frame)
    _replace_lessons(session, setup, by_frame, submissions, assess=any(map(is_unassessed, frames)))


def request_assessment(session: Session, *, project_id: int) -> None:
    """Call it before queueing a refit, which is the order in which these jobs are locked."""
    enqueue(session, project_id=project_id, kind=JobKind.ASSESS, delay=FOLLOW_DELAY_SECONDS)


def _replace_lessons(
    session: Session,
    setup: Setup,
    examples: Mapping[int, Example | None],
    submissions: int,
    *,
    assess: bool,
    had_lessons: bool = True,
) -> None:
    tallies = {
        frame_id: fusion.tally(*example, setup.bank) if example else fusion.Tally()
        for frame_id, example in examples.items()
    }
    change = sum(tallies.values(), fusion.Tally())
    if had_lessons:
        for old in session.scalars(select(Lesson.tally).where(Lesson.frame_id.in_(examples))):
            change -= fusion.Tally.from_bytes(old)
    rows = [
        {"frame_id": i, "tally": tally.to_bytes(), "withdrawn": examples[i] is None}
        for i, tally in tallies.items()
    ]
    session.flush()
    version = _append_change(session, setup, change.to_bytes(), submissions, assess)
    common = {"project_id": setup.id, "bank_version": setup.bank_version, "version": version}
    replace_rows(session, Lesson, [common | row for row in rows])


def _append_change(
    session: Session, setup: Setup, change: bytes, submissions: int, assess: bool
) -> int:
    """Comes late in its transaction, as every submission to the project waits for this lock."""
    learning = run(session, _COUNT, project=setup.id, added=submissions).one()
    run(session, _APPEND, project_id=setup.id, version=learning.counts_version, tally=change)
    enqueue(session, project_id=setup.id, kind=JobKind.SCORE, delay=FOLLOW_DELAY_SECONDS)
    if assess:
        request_assessment(session, project_id=setup.id)
    if learning.bank_version != setup.bank_version:
        # The bank changed under this transaction, and its recount may have passed this frame by.
        enqueue(session, project_id=setup.id, kind=JobKind.RECOUNT)
    if submissions and fusion.refit_due(learning.submissions, learning.submissions_at_refit):
        run(session, _NOTE_REFIT, project=setup.id)
        enqueue(session, project_id=setup.id, kind=JobKind.REFIT)
    if learning.counts_version % CHANGES_PER_COMPACTION == 0:
        enqueue(session, project_id=setup.id, kind=JobKind.COMPACT)
    return int(learning.counts_version)
