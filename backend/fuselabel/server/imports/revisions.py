"""Writing imported objects as revisions, many frames at a time."""

from collections.abc import Collection, Mapping

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.labelling.leases import lock_with_scene
from fuselabel.server.labelling.models import Draft, EditedObject, RevisionKind
from fuselabel.server.labelling.origins import with_origins
from fuselabel.server.labelling.submit import Signature, append_revisions
from fuselabel.server.learning.lessons import relearn
from fuselabel.server.projects.setup import Setup
from fuselabel.server.scenes.models import Scene
from fuselabel.server.scenes.tracks import reserve_given


def lock_undrafted(
    session: Session, *, frame_ids: Collection[int]
) -> tuple[dict[int, Frame], Scene | None]:
    """Lock frames of one scene, or of none, and give those that nobody has a draft of."""
    _, scene = lock_with_scene(session, frame_id=min(frame_ids))
    query = select(Frame).where(Frame.id.in_(frame_ids)).order_by(Frame.id)
    frames = session.scalars(query.with_for_update(key_share=True)).all()
    drafted = set(session.scalars(select(Draft.frame_id).where(Draft.frame_id.in_(frame_ids))))
    return {frame.id: frame for frame in frames if frame.id not in drafted}, scene


def submit_imported(
    session: Session,
    *,
    setup: Setup,
    scene: Scene | None,
    user_id: int,
    objects: Mapping[Frame, list[EditedObject]],
) -> None:
    """The frames must be locked. Objects keep the tracks that they have, and get no others."""
    for frame in objects:
        frame.status, frame.leased_by, frame.leased_until = FrameStatus.DONE, None, None
    stored = {frame: with_origins(edited, None, []) for frame, edited in objects.items()}
    if scene:
        reserve_given(scene, [entry for edited in objects.values() for entry in edited])
    signature = Signature(user_id, b"", RevisionKind.IMPORTED)
    append_revisions(session, setup=setup, scene=scene, signature=signature, objects=stored)
    relearn(session, setup=setup, frames=list(objects), submissions=len(objects))
