from sqlalchemy import ColumnElement, distinct, func, select, true
from sqlalchemy.orm import Session

from fuselabel.server.detectors.scheduling import is_limited
from fuselabel.server.explore.images import describe_images
from fuselabel.server.explore.long_jobs import why_given_up
from fuselabel.server.explore.schemas import ImageOut
from fuselabel.server.fields import MAX_ID, Page
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.rounds.census import IS_LEFT
from fuselabel.server.rounds.models import Pick, Round, RoundState
from fuselabel.server.rounds.schemas import RoundOut, SelectionOut
from fuselabel.server.rounds.service import find_round


def list_rounds(session: Session, *, project_id: int) -> list[RoundOut]:
    """The latest comes first."""
    load_setup(session, project_id=project_id)
    return _describe(session, project_id, true())


def describe_round(session: Session, *, project_id: int, number: int) -> RoundOut:
    entry = find_round(session, project_id=project_id, number=number)
    return _describe(session, project_id, Round.id == entry.id)[0]


def list_picks(
    session: Session, *, entry: Round, covers: bool, start: int, limit: int
) -> Page[ImageOut]:
    query = select(Pick).where(Pick.round_id == entry.id, Pick.position >= min(start, MAX_ID))
    if covers:
        query = query.where(Pick.camera.is_not(None))
    picks = session.scalars(query.order_by(Pick.position).limit(limit + 1)).all()
    keys = [(pick.frame_id, pick.camera or 0) for pick in picks[:limit]]
    return Page(
        items=describe_images(session, project_id=entry.project_id, keys=keys),
        next_cursor=str(picks[limit].position) if len(picks) > limit else None,
    )


def describe_selection(session: Session, *, project_id: int) -> SelectionOut:
    load_setup(session, project_id=project_id)
    scenes = func.count(distinct(Frame.scene))
    counts = select(func.count(), scenes, func.count().filter(IS_LEFT), scenes.filter(IS_LEFT))
    row = session.execute(counts.where(Frame.project_id == project_id)).one()
    return SelectionOut(
        frames=row[0],
        scenes=row[1],
        frames_left=row[2],
        scenes_left=row[3],
        detect_selected_only=is_limited(session, project_id=project_id),
    )


def _describe(session: Session, project_id: int, which: ColumnElement[bool]) -> list[RoundOut]:
    which &= Round.project_id == project_id
    is_done = Frame.status == FrameStatus.DONE
    frames = func.count(Frame.id)
    loose, done = frames.filter(Frame.scene.is_(None)), frames.filter(is_done)
    counts = (frames, func.count(distinct(Frame.scene)), loose, done)
    query = select(Round.id, *counts).select_from(Round).outerjoin(Pick).outerjoin(Frame)
    sizes = {row[0]: row[1:] for row in session.execute(query.where(which).group_by(Round.id))}
    given_up = why_given_up(session, project_id=project_id, kind=JobKind.ROUND)
    described = []
    for entry in session.scalars(select(Round).where(which).order_by(Round.number.desc())):
        out = RoundOut.model_validate(entry, from_attributes=True)
        out.frames, out.scenes, out.loose_frames, out.submitted = sizes[entry.id]
        if given_up and out.state == RoundState.COMPUTING:
            out.state, out.message = RoundState.FAILED, given_up
        described.append(out)
    return described
