"""The stored map: its state, its points, their colours and its groups."""

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import case, exists, select, true
from sqlalchemy.orm import Session

from fuselabel.errors import ConflictError
from fuselabel.geometry import Ints
from fuselabel.server.database.dialects import replace_rows
from fuselabel.server.embeddings.models import Embedder, PhotoVector
from fuselabel.server.explore.images import describe_images
from fuselabel.server.explore.long_jobs import WAITING, why_given_up
from fuselabel.server.explore.models import Map
from fuselabel.server.explore.points import Points
from fuselabel.server.explore.schemas import Group, GroupKind, MapOut, MapSummary
from fuselabel.server.fields import Page
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.jobs.models import Job, JobKind, JobState
from fuselabel.server.jobs.queue import enqueue
from fuselabel.server.projects.setup import load_setup, lock_project
from fuselabel.server.rounds.census import IS_LEFT, columns_of, load_boxes
from fuselabel.server.rounds.models import Pick, Round

IMAGES_PER_GROUP = 4
QUEUED = 1
STATUS_CODES = {
    FrameStatus.STARTED: 2,
    FrameStatus.SKIPPED: 3,
    FrameStatus.DONE: 4,
    FrameStatus.REJECTED: 5,
}
Colours = NDArray[np.uint16]


def describe_map(session: Session, *, project_id: int) -> MapOut:
    load_setup(session, project_id=project_id)
    stored = session.get(Map, project_id) or Map()
    embedder = session.get(Embedder, project_id)
    summary = MapSummary.model_validate(stored.summary) if stored.summary else None
    given_up = why_given_up(session, project_id=project_id, kind=JobKind.MAP)
    queued = exists().where(
        Job.state == JobState.QUEUED, Job.project_id == project_id, Job.kind == JobKind.MAP
    )
    stage = stored.stage or (WAITING if session.scalar(select(queued)) else None)
    return MapOut(
        summary=summary if summary and embedder and summary.space == embedder.space else None,
        wanted_threshold=stored.wanted_threshold,
        stage=None if given_up else stage,
        error=given_up or stored.error,
    )


def request_map(session: Session, *, project_id: int, threshold: float | None) -> None:
    lock_project(session, project_id=project_id)
    if not session.scalar(select(exists().where(PhotoVector.project_id == project_id))):
        raise ConflictError("There is nothing to draw: no image has been embedded yet.")
    stage = describe_map(session, project_id=project_id).stage or WAITING
    wanted = {"stage": stage, "error": None, "wanted_threshold": threshold}
    replace_rows(session, Map, [{"project_id": project_id, **wanted}])
    enqueue(session, project_id=project_id, kind=JobKind.MAP)


def packed_points(session: Session, *, project_id: int, version: str | None) -> bytes:
    """With a `version`, refuse to answer from any other map than that one."""
    summary = describe_map(session, project_id=project_id).summary
    if summary is None:
        raise ConflictError("This project's map has not been drawn yet.")
    if version not in (None, summary.version):
        raise ConflictError("The map has been drawn again since.")
    return session.get_one(Map, project_id).points or b""


def colour_by_status(session: Session, *, project_id: int, points: Points) -> Colours:
    """0 for a frame that is left to pick."""
    query = select(Frame.id, case(STATUS_CODES, value=Frame.status, else_=QUEUED))
    ids, codes = columns_of(session, query.where(Frame.project_id == project_id, ~IS_LEFT))
    return _by_point(points, np.array(ids), np.array(codes))


def colour_by_class(session: Session, *, project_id: int, points: Points) -> Colours:
    """One more than the id of a frame's rarest class, or 0 if it has no boxes.

    The commonest class would paint nearly every frame alike.
    """
    boxes = load_boxes(session, setup=load_setup(session, project_id=project_id), where=true())
    by_rarity = np.argsort(np.bincount(boxes.labels), kind="stable")
    starts = np.flatnonzero(np.diff(boxes.frame_ids, prepend=-1))
    rarest = np.minimum.reduceat(np.argsort(by_rarity)[boxes.labels], starts)
    return _by_point(points, boxes.frame_ids[starts], by_rarity[rarest] + 1)


def colour_by_round(session: Session, *, entry: Round, points: Points) -> Colours:
    """1 for the round's frames."""
    (ids,) = columns_of(session, select(Pick.frame_id).where(Pick.round_id == entry.id))
    return np.isin(points.frame_ids, ids).astype(np.uint16)


def list_groups(
    session: Session, *, project_id: int, points: Points, kind: GroupKind, start: int, limit: int
) -> Page[Group]:
    groups = points.duplicates if kind == "duplicates" else points.clusters
    sizes = np.bincount(groups[groups >= 0])
    of_kind = np.flatnonzero(sizes == 1 if kind == "lone" else sizes > 1)
    samples = {int(i): _sample(np.flatnonzero(groups == i)) for i in of_kind[start:][:limit]}
    keys = [
        (int(points.frame_ids[point]), int(points.cameras[point]))
        for sample in samples.values()
        for point in sample
    ]
    images = iter(describe_images(session, project_id=project_id, keys=keys))
    return Page(
        items=[
            Group(id=i, size=sizes[i], images=[next(images) for _ in sample])
            for i, sample in samples.items()
        ],
        next_cursor=str(start + limit) if start + limit < len(of_kind) else None,
    )


def _sample(members: Ints) -> Ints:
    count = min(len(members), IMAGES_PER_GROUP)
    return members[np.linspace(0, len(members) - 1, count).astype(np.int64)]


def _by_point(points: Points, frame_ids: Ints, values: Ints) -> Colours:
    colours = np.zeros(len(points.frame_ids), np.uint16)
    if len(frame_ids):
        order = np.argsort(frame_ids)
        rows = order.take(np.searchsorted(frame_ids[order], points.frame_ids), mode="clip")
        colours[:] = np.where(frame_ids[rows] == points.frame_ids, values[rows], 0)
    return colours
