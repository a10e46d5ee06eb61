"""The order of a scene's frames: by index, then those without one by time, then as pushed."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Double, and_, func, literal_column, or_, text

from fuselabel.server.frames.models import Frame

PAST_INDICES = 2**32
# A bound number would keep the database from matching this to its indexes.
POSITION: ColumnElement[float] = func.coalesce(
    Frame.scene_index,
    literal_column(str(PAST_INDICES)) + func.coalesce(Frame.timestamp, Frame.id),
    type_=Double,
)
SCENE_ORDER = (POSITION, Frame.id)
BACKWARDS = (POSITION.desc(), Frame.id.desc())
WAITS_IN_SCENE = text(
    "scene IS NOT NULL AND assigned_to IS NULL"
    " AND status <> 'done' AND status <> 'skipped' AND status <> 'rejected'"
)
ASSIGNED_ORDER = (Frame.queue_rank, Frame.scene, *SCENE_ORDER)
"""A person's own frames come scene by scene."""


def place_of(frame: Frame) -> tuple[float, int]:
    """The frame's values of `SCENE_ORDER`."""
    if frame.scene_index is not None:
        return frame.scene_index, frame.id
    return PAST_INDICES + (frame.id if frame.timestamp is None else frame.timestamp), frame.id


def in_scene_of(frame: Frame) -> ColumnElement[bool]:
    return and_(Frame.project_id == frame.project_id, Frame.scene == frame.scene)


def comes_after(position: Any, frame_id: Any) -> ColumnElement[bool]:
    return and_(position <= POSITION, or_(position < POSITION, Frame.id > frame_id))


def comes_before(position: Any, frame_id: Any) -> ColumnElement[bool]:
    return and_(position >= POSITION, or_(position > POSITION, Frame.id < frame_id))


def rising(values: Sequence[float | None]) -> list[float] | None:
    """These indices or timestamps, if every frame has one and they measure its place."""
    known = [value for value in values if value is not None]
    return known if known == sorted(set(known)) and len(known) == len(values) else None


def from_to(first: Frame, last: Frame) -> ColumnElement[bool]:
    """Two frames of a scene, and all between them."""
    (start, _), (end, _) = place_of(first), place_of(last)
    return and_(
        in_scene_of(first), comes_after(start, first.id - 1), comes_before(end, last.id + 1)
    )
