from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.server.frames.models import Frame
from fuselabel.server.labelling.models import Revision, StoredObject

IS_LATEST = (Revision.frame_id == Frame.id) & (Revision.number == Frame.revision)


def latest_objects(
    session: Session, *, frame_ids: Collection[int]
) -> dict[int, list[StoredObject]]:
    query = select(Frame.id, Revision.objects).join(Revision, IS_LATEST)
    return dict(session.execute(query.where(Frame.id.in_(frame_ids))).all())


def last_objects(session: Session, *, frame: Frame) -> list[StoredObject]:
    """Empty for an unchecked frame."""
    return latest_objects(session, frame_ids=[frame.id])[frame.id] if frame.revision else []
