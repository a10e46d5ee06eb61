"""Which frame a person gets next.

The queue follows `QUEUE_ORDER`. Where it comes to a scene, that scene's frames of the same rank are
served in their own order, to one person. Ahead of it come a person's rejected frames, then those
assigned to them, then rejected frames that are nobody's.
"""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Select, bindparam, exists, func, literal, null, or_, select
from sqlalchemy.orm import Session

from fuselabel.server.database.connection import process_cache
from fuselabel.server.database.dialects import now, take_turns
from fuselabel.server.database.preparing import prepared
from fuselabel.server.database.statements import run
from fuselabel.server.detectors.scheduling import FRAMES_AHEAD, hurry_frames, hurry_next_frames
from fuselabel.server.frames.models import IS_UNASSIGNED, QUEUE_ORDER, UNRANKED, Frame, FrameStatus
from fuselabel.server.frames.rig import Camera
from fuselabel.server.jobs.models import DETECTION_KINDS, Job, JobState
from fuselabel.server.labelling.leases import (
    IS_FREE,
    Lease,
    lock_frame,
    release_idle_scenes,
    take_lease,
)
from fuselabel.server.labelling.models import Draft
from fuselabel.server.projects.setup import Setup
from fuselabel.server.scenes.models import Scene
from fuselabel.server.scenes.order import ASSIGNED_ORDER, SCENE_ORDER, WAITS_IN_SCENE

# Past this many leaps the scenes in the way are finely interleaved, and a scan is quicker.
MAX_LEAPS = 16


class Place(NamedTuple):
    id: int
    scene: str | None
    queue_rank: int
    status: str
    leased_until: float | None
    media_id: str
    cameras: list[Camera] | None


_IN_PROJECT = Frame.project_id == bindparam("project_id")
_FRAMES = select(*(getattr(Frame, name) for name in Place._fields)).where(_IN_PROJECT).limit(1)
_FREE = _FRAMES.where(IS_FREE)
_OUTSIDE = or_(Frame.scene.is_(None), Frame.scene.not_in(bindparam("passed", expanding=True)))
_QUEUED = prepared(
    _FREE.where(Frame.status == bindparam("status"), IS_UNASSIGNED).order_by(*QUEUE_ORDER)
)
# SQLite cannot seek to a pair of values that ends in a row id, so a place takes two queries.
_IN_RANK = _QUEUED.where(Frame.queue_rank == bindparam("rank"), Frame.id >= bindparam("frame_id"))
_PAST_RANK = _QUEUED.where(Frame.queue_rank > bindparam("rank"))
_FRONT = prepared(
    _FREE.where(Frame.scene == bindparam("scene"), WAITS_IN_SCENE).order_by(
        Frame.queue_rank, *SCENE_ORDER
    )
)
_IS_MINE = Frame.assigned_to == bindparam("user_id")
_IDS = _FREE.with_only_columns(Frame.id)
_MINE = _IDS.where(_IS_MINE).order_by(*ASSIGNED_ORDER)
_IS_SENT_BACK = (Frame.status == FrameStatus.REJECTED, Frame.skipped_at.is_(None))
_AHEAD_OF_QUEUE = func.coalesce(
    _MINE.where(*_IS_SENT_BACK).scalar_subquery(),
    _MINE.where(Frame.status == FrameStatus.STARTED).scalar_subquery(),
    _MINE.where(Frame.status == FrameStatus.TODO).scalar_subquery(),
    _IDS.where(IS_UNASSIGNED, *_IS_SENT_BACK).order_by(*QUEUE_ORDER).scalar_subquery(),
)
_BY_ID = prepared(_FREE.where(Frame.id == bindparam("frame_id"), Frame.status != FrameStatus.DONE))
_LEASES = select(Scene.name, Scene.leased_by, Scene.leased_rank, Scene.leased_until).where(
    Scene.project_id == bindparam("project_id"),
    Scene.leased_by.is_not(None),
    or_(Scene.leased_by == bindparam("user_id"), Scene.leased_until >= now()),
)
# The frame that goes ahead of the queue rides along as a row with no name, to save a query.
_STANDING = prepared(
    _LEASES.union_all(select(null(), null(), _AHEAD_OF_QUEUE, null())).order_by(
        Scene.leased_until.desc()
    )
)

_AWAITS_DETECTION = prepared(
    select(
        exists().where(_IN_PROJECT, Frame.status == FrameStatus.DETECTING)
        | exists().where(
            Job.state.in_([literal(JobState.QUEUED.value), literal(JobState.PAUSED.value)]),
            Job.project_id == bindparam("project_id"),
            Job.kind.in_([literal(kind.value) for kind in DETECTION_KINDS]),
        )
    )
)


class Queue:
    """A project's queue as one person sees it. Looking changes nothing."""

    def __init__(self, session: Session, *, project_id: int, user_id: int) -> None:
        self.session, self.project_id, self.user_id = session, project_id, user_id
        session.flush()
        rows = run(session, _STANDING, project_id=project_id, user_id=user_id).all()
        self.ahead_id: int | None = next(row[2] for row in rows if row.name is None)
        leases = [row[:3] for row in rows if row.name is not None]
        self.own = {name: rank for name, holder, rank in leases if holder == user_id}
        self.taken = [name for name, holder, _ in leases if holder != user_id]
        self.stalled: list[str] = []
        """The scenes met so far whose next frame awaits detection."""

    def unfinished(self) -> Place | None:
        # Put this way round, it does not tempt SQLite into reading every waiting frame.
        others = [FrameStatus.DETECTING, FrameStatus.SKIPPED, FrameStatus.DONE]
        is_unfinished = Frame.status.not_in(others)
        leased = _FRAMES.where(Frame.leased_by == self.user_id, is_unfinished)
        has_draft = exists().where(Draft.frame_id == Frame.id, Draft.user_id == self.user_id)
        drafted = _FREE.where(Frame.status == FrameStatus.STARTED, has_draft)
        return self._untaken(leased.order_by(Frame.leased_until.desc())) or self._untaken(
            drafted.order_by(*QUEUE_ORDER)
        )

    def fresh(self) -> Place | None:
        if self.ahead_id is not None and (ahead := self._first(_BY_ID, frame_id=self.ahead_id)):
            return ahead
        fronts = [front for name in self.own if (front := self._front(name))]
        own = min(fronts, key=lambda front: front.queue_rank, default=None)
        if own is None:
            # Someone else's abandoned draft comes last, to give its author time to return.
            return self._head(FrameStatus.TODO) or self._head(FrameStatus.STARTED)
        if own.queue_rank == self.own[str(own.scene)] != UNRANKED:
            return own
        return self._head(FrameStatus.TODO, before_rank=own.queue_rank) or own

    def skipped(self) -> Place | None:
        may_be_skipped = Frame.status.in_([FrameStatus.SKIPPED, FrameStatus.REJECTED])
        skipped = _FREE.where(may_be_skipped, Frame.skipped_at.is_not(None))
        return self._untaken(skipped.order_by(Frame.skipped_at))

    def hurry(self, frame: Frame | None) -> None:
        """Have the frames detected that this person will need, wherever they are in the queue."""
        if not run(self.session, _AWAITS_DETECTION, project_id=self.project_id).scalar():
            return
        hurry_next_frames(self.session, project_id=self.project_id)
        mine = _MINE.where(Frame.status == FrameStatus.DETECTING).limit(FRAMES_AHEAD)
        person = {"project_id": self.project_id, "user_id": self.user_id}
        if undetected := self.session.scalars(mine, person).all():
            hurry_frames(self.session, frame_ids=undetected)
        scenes = {*self.stalled, frame.scene if frame else None}
        if frame is None and (head := self._first_outside(self.taken, FrameStatus.DETECTING)):
            scenes.add(head.scene)
            hurry_frames(self.session, frame_ids=[head.id])
        ahead = _FRONT.with_only_columns(Frame.id).limit(FRAMES_AHEAD)
        for scene in scenes - {None}:
            found = self.session.scalars(ahead, {"project_id": self.project_id, "scene": scene})
            hurry_frames(self.session, frame_ids=found.all())

    def _head(self, status: FrameStatus, before_rank: int = UNRANKED + 1) -> Place | None:
        while True:
            head = self._first_outside([*self.taken, *self.own, *self.stalled], status, before_rank)
            if head is None or head.scene is None:
                return head
            if front := self._front(head.scene):
                return front
            if head.scene not in self.stalled:
                self.stalled.append(head.scene)

    def _front(self, scene: str) -> Place | None:
        front = self._first(_FRONT, scene=scene)
        if front and front.status == FrameStatus.DETECTING:
            self.stalled.append(scene)
            return None
        return front

    def _first_outside(
        self, passed: Collection[str], status: FrameStatus, before_rank: int = UNRANKED + 1
    ) -> Place | None:
        head, leaps = self._first(_QUEUED, status=status), 0
        while head and head.queue_rank < before_rank:
            if head.scene not in passed:
                return head
            leaps += 1
            in_rank, past_rank = _IN_RANK, _PAST_RANK
            if leaps > MAX_LEAPS:
                in_rank = in_rank.where(_OUTSIDE)
                past_rank = past_rank.where(_OUTSIDE, Frame.queue_rank < before_rank)
            place = {"status": status, "rank": head.queue_rank, "passed": list(passed)}
            head = self._first(in_rank, frame_id=self._end_of_run(head), **place) or self._first(
                past_rank, **place
            )
        return None

    def _end_of_run(self, first: Place) -> int:
        """An id up to which all of the project's frames, from this one on, are in its scene.

        Frames keep their scene and ids only rise, so the answer holds for ever.
        """
        cache: dict[Any, list[range]] = process_cache(self.session, "runs of scenes")
        runs = cache.setdefault((self.project_id, first.scene), [])
        if not (run := next((run for run in runs if first.id in run), None)):
            ids = select(Frame.id).where(Frame.project_id == self.project_id)
            foreign = ids.where(Frame.id > first.id, Frame.scene.is_distinct_from(first.scene))
            end = func.coalesce(
                foreign.order_by(Frame.id).limit(1).scalar_subquery(),
                ids.order_by(Frame.id.desc()).limit(1).scalar_subquery() + 1,
            )
            runs.append(run := range(first.id, self.session.scalars(select(end)).one()))
        return run.stop

    def _untaken(self, query: Select[Any]) -> Place | None:
        untaken = query.where(or_(_IS_MINE, IS_UNASSIGNED & _OUTSIDE))
        return self._first(untaken, passed=self.taken, user_id=self.user_id)

    def _first(self, query: Select[Any], **values: object) -> Place | None:
        row = run(self.session, query, project_id=self.project_id, **values).first()
        return Place._make(row) if row else None


class Leased(NamedTuple):
    frame: Frame
    lease: Lease
    queue: Queue | None
    """Unless this lease has changed what it knows."""


def lease_next(
    session: Session, *, setup: Setup, user_id: int, seconds: float, resume: bool, skipped: bool
) -> Leased | None:
    """Lock and lease the person's next frame, and give back the scenes that they leave for it."""
    # A caller that loses a frame goes on with its lock held, so two at once could deadlock.
    take_turns(session, key=setup.id)
    while True:
        queue = Queue(session, project_id=setup.id, user_id=user_id)
        place = (queue.unfinished() if resume else None) or queue.fresh()
        place = place or (queue.skipped() if skipped else None)
        if place is None:
            queue.hurry(None)
            return None
        frame = lock_frame(session, frame_id=place.id)
        if (frame.status, frame.leased_until) != (place.status, place.leased_until):
            continue
        if lease := take_lease(session, frame=frame, user_id=user_id, seconds=seconds):
            # Correcting a rejected frame is a detour, after which they go on with their scene.
            if not frame.revision and (left := set(queue.own) - {frame.scene}):
                where = (Scene.project_id == setup.id) & Scene.name.in_(left)
                release_idle_scenes(session, user_id=user_id, where=where)
            if setup.runs_models:
                queue.hurry(frame)
            unchanged = frame.scene is None and not queue.own and queue.ahead_id is None
            return Leased(frame, lease, queue if unchanged else None)
