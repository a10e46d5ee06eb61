"""The frames that await review, the most suspect first.

They are indexed by annotator and read with one seek for each, so a reviewer's own frames are
passed over at no cost, however many there are.
"""

from collections.abc import Collection

from sqlalchemy import ColumnElement, ScalarSelect, bindparam, literal, select, true
from sqlalchemy.orm import Session

from fuselabel.server.frames.models import Frame

_WAITS = (Frame.project_id == bindparam("project_id"), Frame.review_rank.is_not(None))


def _annotator_after(previous: ColumnElement[int]) -> ScalarSelect[int | None]:
    later = select(Frame.annotator_id).where(*_WAITS, Frame.annotator_id > previous)
    return later.order_by(Frame.annotator_id).limit(1).scalar_subquery()


_found = select(_annotator_after(literal(-1)).label("id")).cte(recursive=True)
_following = select(_annotator_after(_found.c.id)).where(_found.c.id.is_not(None))
_ANNOTATORS = select(_found.union_all(_following))


def waiting_annotators(session: Session, *, project_id: int) -> list[int | None]:
    """The last is None, which stands for imported labels."""
    return list(session.scalars(_ANNOTATORS, {"project_id": project_id}))


def waiting_frames(
    session: Session,
    *,
    project_id: int,
    after: int,
    limit: int,
    annotators: Collection[int | None] | None = None,
    where: ColumnElement[bool] | None = None,
) -> list[Frame]:
    """The first frames past the rank `after`; by default, everyone's."""
    if annotators is None:
        annotators = waiting_annotators(session, project_id=project_id)
    query = select(Frame.review_rank, Frame.id).where(*_WAITS, Frame.review_rank > after)
    query = query.where(true() if where is None else where)
    # PostgreSQL does not see that IS NULL fixes the index's column, unless it is sorted by.
    query = query.order_by(Frame.annotator_id, Frame.review_rank).limit(limit)
    heads = [
        tuple(row)
        for annotator in annotators
        for row in session.execute(
            query.where(Frame.annotator_id == annotator), {"project_id": project_id}
        )
    ]
    ids = [frame_id for _, frame_id in sorted(heads)[:limit]]
    frames = {frame.id: frame for frame in session.scalars(select(Frame).where(Frame.id.in_(ids)))}
    return [frames[frame_id] for frame_id in ids if frame_id in frames]
