"""Reading verdicts back."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from fuselabel.server.accounts.models import User
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.labelling.schemas import Person, ReviewOut
from fuselabel.server.review.models import Review, Verdict


def people(session: Session, *, user_ids: Collection[int | None]) -> dict[int | None, Person]:
    rows = session.execute(select(User.id, User.name).where(User.id.in_(set(user_ids) - {None})))
    return {user_id: {"id": user_id, "name": name} for user_id, name in rows}


def reviews_of(session: Session, frame_id: int, *where: ColumnElement[bool]) -> list[ReviewOut]:
    """The oldest first."""
    query = select(Review, User.name).join(User, User.id == Review.reviewer_id)
    rows = session.execute(query.where(Review.frame_id == frame_id, *where).order_by(Review.id))
    return [
        {
            "revision": review.revision,
            "verdict": Verdict(review.verdict),
            "reviewer": {"id": review.reviewer_id, "name": name},
            "created_at": review.created_at,
            "comments": review.comments,
        }
        for review, name in rows
    ]


def open_rejections(session: Session, *, frame: Frame) -> list[ReviewOut]:
    """Those that the frame is back for. An edit of a track since then has not answered them."""
    if frame.status != FrameStatus.REJECTED:
        return []
    reviews = reviews_of(session, frame.id)
    same = [one for one in reviews if one["revision"] == reviews[-1]["revision"]]
    overruled = [row for row, one in enumerate(same) if one["verdict"] != Verdict.REJECTED]
    return same[max(overruled, default=-1) + 1 :]
