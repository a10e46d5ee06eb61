"""Background learning. Each task is safe to run twice, and works in short transactions."""

from collections.abc import Sequence

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from fuselabel import fusion
from fuselabel.server.cues.service import prepare_cues
from fuselabel.server.database.connection import Database
from fuselabel.server.database.dialects import upsert
from fuselabel.server.frames.models import IS_CHECKED, Frame, FrameStatus
from fuselabel.server.imports.teaching import TEACHES
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue
from fuselabel.server.labelling.models import Revision
from fuselabel.server.labelling.revisions import IS_LATEST
from fuselabel.server.learning.examples import Example, load_examples
from fuselabel.server.learning.lessons import relearn
from fuselabel.server.learning.models import CountChange, FittedModel, Lesson
from fuselabel.server.projects.setup import Setup, load_setup
from fuselabel.server.scenes.neighbours import load_windows, with_neighbours

RECOUNT_BATCH = 100
# A process that lags by fewer changes than this catches up without reading the whole again.
CHANGES_KEPT = 100


def refit(database: Database, project_id: int) -> None:
    with database.read() as session:
        setup = load_setup(session, project_id=project_id)
        frames = session.scalars(
            select(Frame)
            .join(Revision, IS_LATEST)
            .where(Revision.project_id == project_id, IS_CHECKED, TEACHES)
            .order_by(Revision.id.desc())
            .limit(fusion.FIT_WINDOW)
        ).all()[::-1]
    prepare_cues(database, setup=setup, frames=frames)
    with database.snapshot() as session:
        examples = _in_their_scenes(session, setup, frames)
    model = fusion.fit(examples, setup.bank, setup.project.fusion) if examples else None
    fitted = {
        "content": model.to_bytes() if model else None,
        "frame_count": len(examples) if model else 0,
    }
    with database.write() as session:
        session.execute(
            upsert(session, FittedModel)
            .values(project_id=project_id, version=1, **fitted)
            .on_conflict_do_update(
                index_elements=["project_id"], set_={"version": FittedModel.version + 1, **fitted}
            )
        )


def _in_their_scenes(session: Session, setup: Setup, frames: Sequence[Frame]) -> list[Example]:
    examples = load_examples(session, setup=setup, frames=frames)
    evidence = {frame.id: example[0] for frame, example in zip(frames, examples, strict=True)}
    corrections = {frame.id: example[1] for frame, example in zip(frames, examples, strict=True)}
    windows = load_windows(session, frames=frames)
    evidence = with_neighbours(
        session, setup=setup, windows=windows, evidence=evidence, corrections=corrections
    )
    return [(evidence[frame.id], corrections[frame.id]) for frame in frames]


def recount(database: Database, project_id: int) -> None:
    """Bring a batch of lessons up to the present bank; when none is left, refit and fuse again."""
    with database.write() as session:
        setup = load_setup(session, project_id=project_id)
        stale = select(Lesson.frame_id).where(
            Lesson.project_id == project_id, Lesson.bank_version < setup.bank_version
        )
        query = select(Frame).where(Frame.id.in_(stale.limit(RECOUNT_BATCH))).order_by(Frame.id)
        if frames := session.scalars(query.with_for_update(key_share=True)).all():
            relearn(session, setup=setup, frames=frames)
            enqueue(session, project_id=project_id, kind=JobKind.RECOUNT)
            return
        outdated = select(Frame.id).where(
            Frame.project_id == project_id,
            Frame.status == FrameStatus.TODO,
            Frame.preview.is_not(None),
        )
        outdated = outdated.with_for_update(key_share=True, skip_locked=True)
        session.execute(update(Frame).where(Frame.id.in_(outdated)).values(preview=None))
        enqueue(session, project_id=project_id, kind=JobKind.REFIT)
        enqueue(session, project_id=project_id, kind=JobKind.PREVIEW)


def compact(database: Database, project_id: int) -> None:
    """Fold old changes into one row, so that a new process starts in constant time."""
    in_project = CountChange.project_id == project_id
    with database.snapshot() as session:
        last = session.scalar(select(func.max(CountChange.version)).where(in_project)) or 0
        through = last - CHANGES_KEPT
        counts = fusion.Counts()
        old = select(CountChange.tally).where(in_project, CountChange.version <= through)
        for tally in session.scalars(old):
            counts.add(fusion.Tally.from_bytes(tally))
    whole = counts.as_tally().to_bytes()
    with database.write() as session:
        session.execute(
            update(CountChange)
            .where(in_project, CountChange.version == through)
            .values(whole=True, tally=whole)
        )
        session.execute(delete(CountChange).where(in_project, CountChange.version < through))
