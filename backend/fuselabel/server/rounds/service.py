"""A round's life: asked for, computed, applied to the queue, withdrawn."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import ColumnElement, case, delete, func, insert, select, true, update
from sqlalchemy.orm import Session

from fuselabel.errors import ConflictError, InputError, NotFoundError
from fuselabel.server.database.connection import Database
from fuselabel.server.database.dialects import plan_for_bulk
from fuselabel.server.detectors.scheduling import follow_queue
from fuselabel.server.explore.long_jobs import WAITING, why_given_up
from fuselabel.server.frames.models import UNRANKED, Frame
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue
from fuselabel.server.projects.setup import load_setup, lock_project
from fuselabel.server.rounds.balance import weigh
from fuselabel.server.rounds.census import Cover, load_boxes, take_census
from fuselabel.server.rounds.checks import check_round
from fuselabel.server.rounds.models import Pick, Round, RoundState
from fuselabel.server.rounds.schemas import ChosenFrames, NewRound, Outcome, RoundSettings


def find_round(session: Session, *, project_id: int, number: int) -> Round:
    entry = session.scalar(select(Round).filter_by(project_id=project_id, number=number))
    if entry is None:
        raise NotFoundError(f"There is no round {number} in project {project_id}.")
    return entry


def request_round(session: Session, *, project_id: int, new: NewRound) -> Round:
    """Record the round, for a job to compute."""
    lock_project(session, project_id=project_id)
    settings = RoundSettings.model_validate(new.model_dump(exclude={"name"}))
    check_round(session, setup=load_setup(session, project_id=project_id), settings=settings)
    # A round that brought its worker down must not be tried again ahead of this one.
    if reason := why_given_up(session, project_id=project_id, kind=JobKind.ROUND):
        stuck = update(Round).filter_by(project_id=project_id, state=RoundState.COMPUTING)
        session.execute(stuck.values(state=RoundState.FAILED, message=reason))
    entry = _add_round(session, project_id, new.name)
    entry.settings, entry.message = settings.model_dump(), WAITING
    enqueue(session, project_id=project_id, kind=JobKind.ROUND)
    return entry


def store_picks(
    session: Session, *, entry: Round, picks: Sequence[Cover], outcome: Outcome
) -> None:
    """The picks come in the order to label them."""
    rows = [
        {"round_id": entry.id, "position": position, "frame_id": frame_id, "camera": camera}
        for position, (frame_id, camera) in enumerate(picks)
    ]
    session.connection().execute(insert(Pick), rows)
    entry.state, entry.message = RoundState.PREVIEW, None
    entry.outcome = {**outcome.model_dump(), "balance": outcome.balance}


def queue_chosen(database: Database, *, project_id: int, chosen: ChosenFrames) -> int:
    """Apply frames as a round of their own, and return its number.

    Reading the pool takes a while and must hold no write lock, hence `database`.
    """
    with database.snapshot() as session:
        setup = load_setup(session, project_id=project_id)
        census = take_census(session, project_id=project_id)
        boxes = load_boxes(session, setup=setup, where=true())
    frame_ids = np.array(chosen.frame_ids)
    if len(unknown := frame_ids[~np.isin(frame_ids, census.frame_ids)]):
        raise InputError(f"frame_ids: this project has no frame {unknown[0]}")
    named = census.rows_of(frame_ids)
    rows = census.with_their_units(named, chosen.unit)
    if not len(rows):
        raise ConflictError("All of these frames are queued, begun, skipped or labelled already.")
    outcome = Outcome(unit=chosen.unit, balance=weigh(census, boxes, rows))
    outcome.balance_of = "detections" if outcome.balance else None
    if passed_over := np.count_nonzero(~census.left[np.unique(named)]):
        outcome.notes.append(f"Left out as queued, begun, skipped or labelled: {passed_over:,}.")
    picks = census.with_covers(rows, chosen.unit, {})
    with database.write() as session:
        lock_project(session, project_id=project_id)
        entry = _add_round(session, project_id, chosen.name)
        store_picks(session, entry=entry, picks=picks, outcome=outcome)
        apply_round(session, project_id=project_id, number=entry.number, first=chosen.first)
        return entry.number


def apply_round(session: Session, *, project_id: int, number: int, first: bool) -> None:
    """Safe to repeat. Frames that another round has queued since the preview stay with that one."""
    lock_project(session, project_id=project_id)
    entry = find_round(session, project_id=project_id, number=number)
    if entry.state == RoundState.APPLIED:
        return
    if entry.outcome is None:
        raise ConflictError(f"Round {number} has no picks: {entry.message}")
    in_round = Pick.round_id == entry.id
    _lock_frames(session, entry)
    is_ranked = select(Frame.id).where(Frame.id == Pick.frame_id, Frame.queue_rank != UNRANKED)
    lost = session.scalars(
        delete(Pick).where(in_round, is_ranked.exists()).returning(Pick.position)
    )
    if lost_count := len(lost.all()):
        note = f"Left out on applying, as another round had queued them: {lost_count:,} frames."
        entry.outcome = {**entry.outcome, "notes": [*entry.outcome["notes"], note]}
    # The frames of a scene share a rank, which lets the queue serve them in the scene's order.
    by_scene = entry.outcome["unit"] == "scenes"
    place = func.min(Pick.position).over(partition_by=Frame.scene) if by_scene else Pick.position
    places = select(Pick.frame_id, Pick.position, place.label("place")).join(Frame).where(in_round)
    last = session.scalar(select(func.max(Pick.position)).where(in_round))
    if last is None:
        raise ConflictError(f"Other rounds have queued every frame of round {number}.")
    ranks = select(func.min(Frame.queue_rank), func.max(Frame.queue_rank))
    lowest, highest = session.execute(
        ranks.where(Frame.project_id == project_id, Frame.queue_rank != UNRANKED)
    ).one()
    start = (lowest or 0) - last - 1 if first else (highest or 0) + 1
    placed = places.subquery()
    offset = case((Frame.scene.is_(None), placed.c.position), else_=placed.c.place)
    ranking = update(Frame).where(Frame.id == placed.c.frame_id).values(queue_rank=start + offset)
    session.execute(ranking.execution_options(synchronize_session=False))
    entry.state = RoundState.APPLIED
    follow_queue(session, project_id=project_id, moved=_holds(entry))


def withdraw_round(session: Session, *, project_id: int, number: int) -> None:
    """Its frames go back to their places in the order pushed. Labels stay. Safe to repeat."""
    lock_project(session, project_id=project_id)
    entry = find_round(session, project_id=project_id, number=number)
    if entry.state == RoundState.WITHDRAWN:
        return
    if entry.state != RoundState.APPLIED:
        raise ConflictError(f"Round {number} has not been applied.")
    _lock_frames(session, entry)
    unranking = update(Frame).where(_holds(entry)).values(queue_rank=UNRANKED)
    session.execute(unranking.execution_options(synchronize_session=False))
    entry.state = RoundState.WITHDRAWN
    follow_queue(session, project_id=project_id, moved=_holds(entry))


def delete_round(session: Session, *, project_id: int, number: int) -> None:
    lock_project(session, project_id=project_id)
    entry = find_round(session, project_id=project_id, number=number)
    if entry.state == RoundState.APPLIED:
        raise ConflictError(f"Round {number} orders the queue. Withdraw it first.")
    session.delete(entry)


def _add_round(session: Session, project_id: int, name: str | None) -> Round:
    last = session.scalar(select(func.max(Round.number)).where(Round.project_id == project_id))
    number = (last or 0) + 1
    entry = Round(project_id=project_id, number=number, name=name, state=RoundState.COMPUTING)
    session.add(entry)
    session.flush()
    return entry


def _holds(entry: Round) -> ColumnElement[bool]:
    return Frame.id.in_(select(Pick.frame_id).where(Pick.round_id == entry.id))


def _lock_frames(session: Session, entry: Round) -> None:
    """In the order of their ids, as workers do."""
    plan_for_bulk(session)
    frames = select(Frame.id).where(_holds(entry)).order_by(Frame.id)
    session.connection().execute(frames.with_for_update(key_share=True)).close()
