"""Telling a file's tracks from others in the scene that happen to have the same numbers."""

import math
from collections.abc import Callable, Collection, Sequence
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from fuselabel.formats.dataset import LabelledObject
from fuselabel.formats.matching import token_of
from fuselabel.geometry import iou
from fuselabel.server.batching import batches
from fuselabel.server.frames.models import Frame
from fuselabel.server.labelling.models import Draft, StoredObject
from fuselabel.server.labelling.revisions import latest_objects
from fuselabel.server.scenes.models import Scene, Sighting
from fuselabel.server.scenes.tracks import tracks_of

# A file's track that has the number of one begun in the editor moves up by this much.
TRACK_SHIFT = 100_000
SAME_OBJECT_IOU = 0.1

Incoming = Callable[[int], Sequence[LabelledObject]]
"""The file's objects by frame id, also on the frames that will be left as they are."""


def imported_id(frame_id: int, key: int | str) -> str:
    """An object's id, which also tells later that it came from a file."""
    return str(UUID(token_of("imported", frame_id, key)))


def foreign_tracks(
    session: Session,
    *,
    project_id: int,
    scene: str | None,
    incoming: Incoming,
    replaced: Collection[int],
) -> set[int]:
    """The numbers that the scene uses for other objects than the file does."""
    scene_id = session.scalar(select(Scene.id).filter_by(project_id=project_id, name=scene))
    if scene is None or scene_id is None:
        return set()
    numbers = {
        entry.track % TRACK_SHIFT
        for frame_id in replaced
        for entry in incoming(frame_id)
        if entry.track is not None
    }
    drafts = select(Draft.objects).join(Frame).filter_by(project_id=project_id, scene=scene)
    drafted = {track for objects in session.scalars(drafts) for track in tracks_of(objects)}
    foreign = {track for track in drafted if track % TRACK_SHIFT in numbers}
    in_scene = Sighting.scene_id == scene_id
    firsts = select(Sighting.track, func.min(Sighting.frame_id)).where(in_scene)
    for track, first in session.execute(firsts.group_by(Sighting.track)).all():
        if track % TRACK_SHIFT not in numbers:
            continue
        # A track's first frame nearly always settles it, so that a long scene is not read whole.
        frame_ids: Sequence[int] = [first]
        is_shared = _is_shared(session, track, frame_ids, incoming)
        if not is_shared:
            frame_ids = session.scalars(
                select(Sighting.frame_id).where(in_scene, Sighting.track == track)
            ).all()
            is_shared = _is_shared(session, track, frame_ids, incoming)
        if is_shared:
            foreign.discard(track)
        elif any(frame_id not in replaced for frame_id in frame_ids):
            foreign.add(track)
    return foreign


def _is_shared(
    session: Session,
    track: int,
    frame_ids: Sequence[int],
    incoming: Incoming,
) -> bool:
    """Whether the track came from a file, or this file has it on the same object."""
    return any(
        entry["id"] == imported_id(frame_id, track) or _is_among(entry, incoming(frame_id))
        for batch in batches(frame_ids)
        for frame_id, objects in latest_objects(session, frame_ids=batch).items()
        for entry in objects
        if entry.get("track") == track
    )


def _is_among(stored: StoredObject, objects: Sequence[LabelledObject]) -> bool:
    boxes = [
        e.box for e in objects if e.track == stored["track"] and all(map(math.isfinite, e.box))
    ]
    return bool(boxes) and bool(iou(boxes, [stored["box"]]).max() > SAME_OBJECT_IOU)
