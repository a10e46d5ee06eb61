"""A lease keeps a frame, and its scene, from going to anyone else; it never blocks a save."""

from enum import Enum, auto

from sqlalchemy import ColumnElement, Double, Integer, and_, bindparam, exists, or_, select, update
from sqlalchemy.orm import Session

from fuselabel.errors import NotFoundError
from fuselabel.server.database.dialects import now, upsert
from fuselabel.server.database.preparing import prepared
from fuselabel.server.database.statements import run
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.scenes.models import Scene

IS_FREE = or_(Frame.leased_until.is_(None), Frame.leased_until < now())
IS_ITS_SCENE = and_(Scene.project_id == Frame.project_id, Scene.name == Frame.scene)

_FRESH = {"populate_existing": True}
_FRAME = select(Frame).where(Frame.id == bindparam("frame_id"))
_LOCK_FRAME = prepared(_FRAME.with_for_update(key_share=True).execution_options(**_FRESH))
_LOCK_LONE_FRAME = prepared(_LOCK_FRAME.where(Frame.scene.is_(None)))
_LOCK_SCENE = prepared(
    select(Scene)
    .join(Frame, IS_ITS_SCENE)
    .where(Frame.id == bindparam("frame_id"))
    .with_for_update(key_share=True, of=Scene)
    .execution_options(**_FRESH)
)
_HOLDER = bindparam("holder", type_=Integer)
_LEASE = {"leased_by": _HOLDER, "leased_until": now() + bindparam("seconds", type_=Double)}
_IS_THE_SCENE = and_(
    Scene.project_id == bindparam("project"), Scene.name == bindparam("scene_name")
)
_TAKE = prepared(
    update(Frame)
    .where(Frame.id == bindparam("frame_id"), or_(IS_FREE, Frame.leased_by == _HOLDER))
    .values(_LEASE)
    .returning(now() <= bindparam("held_until", type_=Double))
)
_IS_TAKEN = exists().where(_IS_THE_SCENE, Scene.leased_by != _HOLDER, Scene.leased_until >= now())
_TAKE_WITH_SCENE = prepared(_TAKE.where(~_IS_TAKEN))
_HOLD_SCENE = prepared(
    update(Scene).where(_IS_THE_SCENE).values(**_LEASE, leased_rank=bindparam("rank"))
)
_RENEW_SCENE = prepared(
    update(Scene).where(_IS_THE_SCENE, Scene.leased_by == _HOLDER).values(_LEASE)
)


class Lease(Enum):
    NEW = auto()
    RENEWED = auto()


def find_frame(session: Session, *, frame_id: int) -> Frame:
    frame = session.get(Frame, frame_id, populate_existing=True)
    if frame is None:
        raise NotFoundError(f"There is no frame {frame_id}.")
    return frame


def find_in_a_scene(session: Session, *, frame_id: int) -> Frame:
    frame = find_frame(session, frame_id=frame_id)
    if frame.scene is None:
        raise NotFoundError(f"{frame.name} is not in a scene.")
    return frame


def lock_frame(session: Session, *, frame_id: int) -> Frame:
    return lock_with_scene(session, frame_id=frame_id)[0]


def lock_with_scene(session: Session, *, frame_id: int) -> tuple[Frame, Scene | None]:
    """The scene is locked first, so that an edit of many frames cannot deadlock with a save."""
    key = {"frame_id": frame_id}
    if frame := session.scalar(_LOCK_LONE_FRAME, key):
        return frame, None
    scene = lock_scene(session, frame_id=frame_id)
    return session.scalars(_LOCK_FRAME, key).one(), scene


def lock_scene(session: Session, *, frame_id: int) -> Scene:
    """Lock the frame's scene, and not the frame."""
    key = {"frame_id": frame_id}
    if scene := session.scalar(_LOCK_SCENE, key):
        return scene
    frame = find_in_a_scene(session, frame_id=frame_id)
    new = upsert(session, Scene).values(project_id=frame.project_id, name=frame.scene)
    session.execute(new.on_conflict_do_nothing())
    return session.scalars(_LOCK_SCENE, key).one()


def take_lease(session: Session, *, frame: Frame, user_id: int, seconds: float) -> Lease | None:
    """Take or renew a locked frame's lease, unless someone else holds it or is to label it.

    A frame of the common queue comes only with its scene. Any other is leased alone.
    """
    if frame.assigned_to not in (None, user_id) and not frame.is_checked:
        return None
    session.flush()
    lease = {"holder": user_id, "seconds": seconds}
    scene = {"project": frame.project_id, "scene_name": frame.scene}
    take = {**lease, "frame_id": frame.id, "held_until": frame.leased_until or 0}
    needs_scene = frame.scene is not None and not frame.revision and frame.assigned_to is None
    if needs_scene:
        was_held = run(session, _TAKE_WITH_SCENE, **take, **scene).scalar()
    else:
        was_held = run(session, _TAKE, **take).scalar()
    if was_held is None:
        return None
    if needs_scene:
        run(session, _HOLD_SCENE, **lease, **scene, rank=frame.queue_rank)
    elif frame.scene is not None:
        run(session, _RENEW_SCENE, **lease, **scene)
    return Lease.RENEWED if was_held else Lease.NEW


def release(session: Session, *, frame_id: int, user_id: int) -> None:
    frame, scene = lock_with_scene(session, frame_id=frame_id)
    if frame.leased_by == user_id:
        frame.leased_by = frame.leased_until = None
        if scene:
            release_idle_scenes(session, user_id=user_id, where=Scene.id == scene.id)


def release_idle_scenes(session: Session, *, user_id: int, where: ColumnElement[bool]) -> None:
    """Give back those of these scenes in which the person has no frame open."""
    open_in = select(Frame.project_id, Frame.scene).where(Frame.leased_by == user_id, ~IS_FREE)
    busy = session.execute(open_in).all()
    held = select(Scene).where(where, Scene.leased_by == user_id).with_for_update(key_share=True)
    for scene in session.scalars(held, execution_options=_FRESH):
        if (scene.project_id, scene.name) not in busy:
            scene.leased_by = scene.leased_until = None


def skip(session: Session, *, frame_id: int, user_id: int) -> None:
    """The person keeps the scene, and goes on with its next frame. Another's frame stays put."""
    frame = lock_frame(session, frame_id=frame_id)
    if frame.leased_by == user_id:
        frame.leased_by = frame.leased_until = None
    if not frame.is_checked and frame.assigned_to in (None, user_id):
        # A rejected frame keeps its status, and is known as skipped by the time alone.
        status = frame.status if frame.revision else FrameStatus.SKIPPED
        skipped = update(Frame).where(Frame.id == frame_id)
        session.execute(skipped.values(status=status, skipped_at=now()))
