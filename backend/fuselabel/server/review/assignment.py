"""Who is to label what. Submitted frames keep their assignee, as a record."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Row, delete, func, select, update
from sqlalchemy.orm import Session

from fuselabel.errors import InputError
from fuselabel.server.batching import batches
from fuselabel.server.database.counting import count_groups
from fuselabel.server.database.dialects import replace_rows, take_turns
from fuselabel.server.frames.models import IS_UNASSIGNED, QUEUE_ORDER, Frame, FrameStatus
from fuselabel.server.labelling.leases import IS_FREE
from fuselabel.server.projects.setup import lock_project
from fuselabel.server.review.models import SceneAssignment
from fuselabel.server.review.records import people
from fuselabel.server.review.schemas import Assigned, Assignment, Workload
from fuselabel.server.scenes.models import Scene
from fuselabel.server.team import members

BATCH = 2000
_UNSYNCHRONIZED = {"synchronize_session": False}
_OPEN = [status for status in FrameStatus if status != FrameStatus.DONE]


def assign(session: Session, *, project_id: int, body: Assignment) -> Assigned:
    _lock(session, project_id)
    user_id = body.user_id
    if user_id is not None and not members.role_of(session, project_id=project_id, user_id=user_id):
        raise InputError(f"user_id: {user_id} is not a member of this project")
    scenes: list[str] = []
    if body.from_user_id is not None:
        scenes = _scenes_held(session, project_id, body.from_user_id)
        frame_ids = _frames_held(session, project_id, body.from_user_id)
    elif body.frame_ids is not None:
        frame_ids = _named_frames(session, project_id, body.frame_ids)
    elif body.scenes is not None:
        scenes = list(dict.fromkeys(body.scenes))
        frame_ids = _frames_of_scenes(session, project_id, scenes)
    elif body.unit == "scenes":
        with _waiting(session, project_id, Frame.scene.is_not(None)) as rows:
            scenes = list(islice(_once_each(row.scene for row in rows), body.count))
        # What someone has been given of these scenes stays theirs.
        frame_ids = _frames_of_scenes(session, project_id, scenes, IS_UNASSIGNED)
    else:
        with _waiting(session, project_id, limit=body.count) as rows:
            frame_ids = [row.id for row in islice(rows, body.count)]
    return Assigned(
        scenes=_give_scenes(session, project_id, scenes, user_id),
        frames=_give_frames(session, frame_ids, user_id),
    )


def assignees_of(session: Session, *, project_id: int, scenes: Collection[str]) -> dict[str, int]:
    """By scene, who gets its new frames. The project must be locked."""
    if not scenes:
        return {}
    query = select(SceneAssignment.scene, SceneAssignment.user_id).where(
        SceneAssignment.project_id == project_id, SceneAssignment.scene.in_(scenes)
    )
    return dict(session.execute(query).all())


def free_work(session: Session, *, project_id: int, user_id: int) -> None:
    """For someone who has left: what they held, or had yet to do or correct, goes to anyone."""
    _lock(session, project_id)
    unleased = {"leased_by": None, "leased_until": None}
    scenes = update(Scene).where(Scene.project_id == project_id, Scene.leased_by == user_id)
    session.execute(scenes.values(unleased), execution_options=_UNSYNCHRONIZED)
    is_leased = (Frame.leased_by == user_id, Frame.project_id == project_id)
    leased = session.scalars(select(Frame.id).where(*is_leased)).all()
    assigned = _frames_held(session, project_id, user_id)
    for batch in batches(sorted({*leased, *assigned}), BATCH):
        _lock_frames(session, batch)
    frames = update(Frame).where(*is_leased, Frame.id.in_(leased))
    session.execute(frames.values(unleased), execution_options=_UNSYNCHRONIZED)
    _give_scenes(session, project_id, _scenes_held(session, project_id, user_id), None)
    _give_frames(session, assigned, None)


def workloads(session: Session, *, project_id: int) -> list[Workload]:
    """Of everyone who has been assigned anything, by name."""
    counts: dict[int | None, Counter[str]] = defaultdict(Counter)
    frames: Any = select(Frame.assigned_to, Frame.status, func.count())
    frames = frames.where(Frame.project_id == project_id, Frame.assigned_to.is_not(None))
    frames = frames.group_by(Frame.assigned_to, Frame.status)
    for user_id, status, count in count_groups(session, frames, key=("assigned", project_id)):
        counts[user_id][status] = count
    scenes = select(SceneAssignment.user_id, func.count()).filter_by(project_id=project_id)
    scene_counts = dict(session.execute(scenes.group_by(SceneAssignment.user_id)).all())
    named = people(session, user_ids={*counts, *scene_counts}).values()
    loads: list[Workload] = []
    for person in sorted(named, key=lambda person: person["name"].casefold()):
        own = counts[person["id"]]
        rejected, done = own[FrameStatus.REJECTED], own[FrameStatus.DONE]
        loads.append(
            {
                "user": person,
                "waiting": own.total() - rejected - done,
                "rejected": rejected,
                "done": done,
                "scenes": scene_counts.get(person["id"], 0),
            }
        )
    return loads


def _lock(session: Session, project_id: int) -> None:
    """Against pushes, rejections and changes of members, and then against `next`."""
    lock_project(session, project_id=project_id)
    take_turns(session, key=project_id)


def _lock_frames(session: Session, frame_ids: Collection[int]) -> None:
    query = select(Frame.id).where(Frame.id.in_(frame_ids)).order_by(Frame.id)
    session.execute(query.with_for_update(key_share=True))


def _give_frames(session: Session, frame_ids: Collection[int], user_id: int | None) -> int:
    """A frame that someone has open stays with them until their lease ends."""
    count = 0
    for batch in batches(sorted(frame_ids), BATCH):
        _lock_frames(session, batch)
        give = update(Frame).where(
            Frame.id.in_(batch),
            Frame.status != FrameStatus.DONE,
            Frame.assigned_to.is_distinct_from(user_id),
        )
        count += session.connection().execute(give.values(assigned_to=user_id)).rowcount
    return count


def _give_scenes(session: Session, project_id: int, scenes: list[str], user_id: int | None) -> int:
    count = 0
    for batch in batches(scenes, BATCH):
        before = assignees_of(session, project_id=project_id, scenes=batch)
        count += sum(before.get(scene) != user_id for scene in batch)
        if user_id is None:
            stored = delete(SceneAssignment).filter_by(project_id=project_id)
            session.execute(stored.where(SceneAssignment.scene.in_(batch)))
        else:
            common = {"project_id": project_id, "user_id": user_id}
            replace_rows(session, SceneAssignment, [{**common, "scene": name} for name in batch])
    return count


def _scenes_held(session: Session, project_id: int, user_id: int) -> list[str]:
    query = select(SceneAssignment.scene).filter_by(project_id=project_id, user_id=user_id)
    return list(session.scalars(query))


def _frames_held(session: Session, project_id: int, user_id: int) -> list[int]:
    query = select(Frame.id).filter_by(project_id=project_id, assigned_to=user_id)
    return list(session.scalars(query.where(Frame.status.in_(_OPEN))))


def _named_frames(session: Session, project_id: int, frame_ids: list[int]) -> list[int]:
    rows = session.execute(select(Frame.id, Frame.project_id).where(Frame.id.in_(frame_ids)))
    found = [frame_id for frame_id, its_project in rows if its_project == project_id]
    if unknown := set(frame_ids) - set(found):
        raise InputError(f"frame_ids: this project has no frame {min(unknown)}")
    return found


def _frames_of_scenes(
    session: Session, project_id: int, scenes: list[str], *where: ColumnElement[bool]
) -> list[int]:
    query = select(Frame.id, Frame.scene).where(Frame.project_id == project_id, *where)
    rows = [
        row
        for batch in batches(scenes, BATCH)
        for row in session.execute(query.where(Frame.scene.in_(batch)))
    ]
    if unknown := set(scenes) - {row.scene for row in rows}:
        raise InputError(f"scenes: this project has no scene {min(unknown)!r}")
    return [row.id for row in rows]


@contextmanager
def _waiting(
    session: Session, project_id: int, *where: ColumnElement[bool], limit: int | None = None
) -> Iterator[Iterable[Row[int, int, str | None]]]:
    """The frames that nobody has been given or has open, in the queue's order, read as needed."""
    query = select(*QUEUE_ORDER, Frame.scene).where(Frame.project_id == project_id, IS_UNASSIGNED)
    query = query.where(IS_FREE, *where).order_by(*QUEUE_ORDER).limit(limit)
    query = query.execution_options(yield_per=BATCH)
    with ExitStack() as results:
        yield heapq.merge(
            *(
                results.enter_context(session.execute(query.where(Frame.status == status)))
                for status in (FrameStatus.TODO, FrameStatus.DETECTING)
            )
        )


def _once_each(names: Iterable[str]) -> Iterator[str]:
    seen = set()
    for name in names:
        if name not in seen:
            seen.add(name)
            yield name
