"""Boxes between keyframes, and how they take their place among a frame's other boxes."""

import math
import uuid
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import delete, select
from sqlalchemy.orm import Session, defer

from fuselabel.geometry import CUBOID, match_boxes
from fuselabel.geometry.cameras import move_cuboids
from fuselabel.server.frames.models import Frame
from fuselabel.server.labelling.models import Origin, StoredObject
from fuselabel.server.labelling.schemas import ProposedObject
from fuselabel.server.scenes.models import Scene, Sighting
from fuselabel.server.scenes.neighbours import here_from_there
from fuselabel.server.scenes.order import SCENE_ORDER, rising


class TrackBox(NamedTuple):
    track: int
    class_id: int
    box: list[float]


def interpolate(
    frames: Sequence[Frame], first: list[float], last: list[float]
) -> list[list[float]]:
    """A box for each frame between the two ends, at a steady speed over the ground."""
    times = (
        rising([frame.timestamp for frame in frames])
        or rising([frame.scene_index for frame in frames])
        or range(len(frames))
    )
    boxes = []
    for frame, time in zip(frames[1:-1], times[1:-1], strict=True):
        start, end = np.array([first]), np.array([last])
        from_start, from_end = here_from_there(frame, frames[0]), here_from_there(frame, frames[-1])
        if from_start is not None and from_end is not None:
            start, end = move_cuboids(from_start, start), move_cuboids(from_end, end)
        share = (time - times[0]) / (times[-1] - times[0])
        box = (start + share * (end - start))[0].tolist()
        if len(box) == CUBOID:
            turn = math.remainder(end[0, 6] - start[0, 6], math.tau)
            # Half a turn stays positive, whichever way it was rounded.
            heading = math.remainder(start[0, 6] + share * turn, math.tau)
            box[6] = math.pi if math.isclose(heading, -math.pi) else heading
        boxes.append(box)
    return boxes


def row_to_replace(objects: Sequence[Mapping[str, Any]], new: TrackBox) -> int | None:
    """The track's own box, or else one of its class, without a track, in the same place."""
    tracks = [entry.get("track") for entry in objects]
    if new.track in tracks:
        return tracks.index(new.track)
    rows = [
        row
        for row, entry in enumerate(objects)
        if entry.get("track") is None and entry["class_id"] == new.class_id
    ]
    boxes = np.array([objects[row]["box"] for row in rows], float).reshape(-1, len(new.box))
    partner = match_boxes(np.array([new.box], float), boxes)[0].item()
    return rows[partner] if partner >= 0 else None


def as_proposed(new: TrackBox, object_id: str) -> ProposedObject:
    return {
        "id": object_id,
        "class_id": new.class_id,
        "box": new.box,
        "track": new.track,
        "origin": Origin.INTERPOLATED,
        "flags": [],
        "confidence": None,
        "alternatives": [],
        "sources": [],
    }


def interpolated_boxes(session: Session, *, frame_ids: Sequence[int]) -> dict[int, list[TrackBox]]:
    found: dict[int, list[TrackBox]] = {frame_id: [] for frame_id in frame_ids}
    query = select(Sighting.frame_id, Sighting.track, Sighting.class_id, Sighting.interpolated_box)
    query = query.where(Sighting.frame_id.in_(frame_ids), Sighting.interpolated_box.is_not(None))
    for frame_id, *values in session.execute(query.order_by(Sighting.track)):
        found[frame_id].append(TrackBox._make(values))
    return found


def drop_interpolated_from(
    session: Session, *, scene: Scene, frame: Frame, objects: Sequence[StoredObject]
) -> list[Frame]:
    """Remove the waiting boxes from this frame to the next keyframes, and return their frames."""
    affected: list[Frame] = []
    anchors = {entry.get("track") for entry in objects if entry["origin"] != Origin.INTERPOLATED}
    waits = Sighting.interpolated_box.is_not(None)
    in_scene = Sighting.scene_id == scene.id
    filled = select(Sighting.track).where(in_scene, Sighting.track.in_(anchors - {None}), waits)
    for track in session.scalars(filled.distinct()).all():
        of_track = (in_scene, Sighting.track == track)
        query = select(Frame, Sighting.keyframe).join(Sighting).options(defer(Frame.preview))
        lane = session.execute(query.where(*of_track).order_by(*SCENE_ORDER)).all()
        step = [one for one, _ in lane].index(frame)
        for side in (lane[:step][::-1], lane[step + 1 :]):
            stretch = [one for one, _ in takewhile(lambda row: not row.keyframe, side)]
            on_stretch = Sighting.frame_id.in_([one.id for one in stretch])
            session.execute(delete(Sighting).where(*of_track, waits, on_stretch))
            affected += stretch
    return affected


def overlay(frame_id: int, shown: list[ProposedObject], boxes: Sequence[TrackBox]) -> None:
    """Put interpolated boxes in the place of what was fused for the same objects."""
    for new in boxes:
        entry = as_proposed(new, str(uuid.uuid5(uuid.NAMESPACE_OID, f"{frame_id} {new.track}")))
        if (row := row_to_replace(shown, new)) is None:
            shown.append(entry)
        else:
            shown[row] = {**entry, "sources": shown[row]["sources"]}
