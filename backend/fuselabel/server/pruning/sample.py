"""The latest checked frames, on which a bank is judged. No query reads more than a fixed window."""

from collections.abc import Sequence

from sqlalchemy import Select, exists, func, select
from sqlalchemy.orm import Session

from fuselabel import fusion, pruning
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.frames.models import IS_CHECKED, Frame
from fuselabel.server.imports.teaching import TEACHES
from fuselabel.server.learning.examples import Example, load_examples
from fuselabel.server.learning.models import Lesson
from fuselabel.server.projects.setup import Setup

MOST_BOXES = 200_000
"""Crowded frames shorten the sample, so that an estimate's time and memory stay bounded."""
READ_AT_ONCE = 2 * pruning.BLOCKS
LEAST_COVERAGE = 0.9


def latest_frames(session: Session, *, project_id: int, limit: int) -> Sequence[Frame]:
    """Newest first. Each is checked, and some detector has run on it."""
    return session.scalars(_latest(project_id).limit(limit)).all()


def load_sample(session: Session, *, setup: Setup) -> tuple[list[Frame], list[Example]]:
    """With each scene's frames in their order, and the others in the order pushed."""
    frames = latest_frames(session, project_id=setup.id, limit=fusion.FIT_WINDOW)
    sample: dict[Frame, Example] = {}
    boxes = 0
    while boxes < MOST_BOXES and (more := frames[len(sample) : len(sample) + READ_AT_ONCE]):
        examples = load_examples(session, setup=setup, frames=more)
        sample |= zip(more, examples, strict=True)
        boxes += sum(len(d.labels) for frame, _ in examples for d in frame.detections.values())
    ordered = sorted(sample, key=lambda f: (f.scene or "", f.scene_index or 0, f.id))
    return ordered, [sample[frame] for frame in ordered]


def caught_up(session: Session, *, project_id: int) -> set[int]:
    """Those that ran on nearly all of the window. Any other would seem to add too little."""
    window = _latest(project_id).with_only_columns(Frame.id).subquery()
    frames = session.scalar(select(func.count()).select_from(window)) or 0
    runs = select(RawDetections.detector_id).where(RawDetections.frame_id.in_(select(window)))
    runs = runs.group_by(RawDetections.detector_id).having(func.count() >= LEAST_COVERAGE * frames)
    return set(session.scalars(runs))


def mean_seconds(session: Session, *, setup: Setup, frames: Sequence[Frame]) -> dict[int, float]:
    """By detector id. Those whose boxes are pushed have none."""
    query = select(RawDetections.detector_id, func.avg(RawDetections.seconds))
    query = query.where(RawDetections.frame_id.in_([frame.id for frame in frames]))
    rows = session.execute(query.group_by(RawDetections.detector_id))
    return {i: seconds for i, seconds in rows if i in setup.bank.ids and seconds is not None}


def _latest(project_id: int) -> Select[Frame]:
    lessons = select(Lesson.frame_id, Lesson.version).where(Lesson.project_id == project_id)
    lessons = lessons.order_by(Lesson.version.desc(), Lesson.frame_id.desc())
    window = lessons.limit(fusion.FIT_WINDOW).subquery()
    return (
        select(Frame)
        .join(window, window.c.frame_id == Frame.id)
        .where(IS_CHECKED, TEACHES, exists().where(RawDetections.frame_id == Frame.id))
        .order_by(window.c.version.desc(), window.c.frame_id.desc())
    )
