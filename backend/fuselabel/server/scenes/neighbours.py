"""The frames around a frame in its scene, as fusion reads them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sqlalchemy import BindParameter, Double, bindparam, select
from sqlalchemy.orm import Session

from fuselabel import fusion
from fuselabel.geometry import Floats
from fuselabel.server.detectors.evidence import load_raw_evidence
from fuselabel.server.frames.models import Frame
from fuselabel.server.labelling.revisions import latest_objects
from fuselabel.server.learning.examples import to_correction
from fuselabel.server.projects.setup import Setup
from fuselabel.server.scenes.order import (
    BACKWARDS,
    SCENE_ORDER,
    comes_after,
    comes_before,
    from_to,
    place_of,
    rising,
)

# By frame id: the frames of its scene from the first that fusion reads to the last.
Windows = Mapping[int, Sequence[Frame]]

_PLACE: tuple[BindParameter[Any], ...] = (
    bindparam("position", type_=Double),
    bindparam("frame_id"),
)
_SCENE = select(Frame).where(
    Frame.project_id == bindparam("project_id"), Frame.scene == bindparam("scene")
)
_BEFORE = _SCENE.where(comes_before(*_PLACE)).order_by(*BACKWARDS).limit(bindparam("count"))
_AFTER = _SCENE.where(comes_after(*_PLACE)).order_by(*SCENE_ORDER).limit(bindparam("count"))


def frames_beside(session: Session, *, frame: Frame, count: int) -> list[Frame]:
    """So many frames after this one, or before it if `count` is negative; in scene order."""
    values = {"project_id": frame.project_id, "scene": frame.scene, "count": abs(count)}
    place = {"position": place_of(frame)[0], "frame_id": frame.id}
    return sorted(session.scalars(_AFTER if count > 0 else _BEFORE, values | place), key=place_of)


def window_of(session: Session, *, frame: Frame) -> list[Frame]:
    """Empty for a lone frame."""
    if frame.scene is None:
        return []
    before = frames_beside(session, frame=frame, count=-fusion.FRAMES_BEFORE)
    return [*before, frame, *frames_beside(session, frame=frame, count=fusion.FRAMES_AFTER)]


def frames_around(session: Session, *, frame: Frame) -> list[Frame]:
    """The frames that this one is a neighbour of, and those that are its own."""
    reach = max(fusion.FRAMES_BEFORE, fusion.FRAMES_AFTER)
    before = frames_beside(session, frame=frame, count=-reach)
    return [*before, frame, *frames_beside(session, frame=frame, count=reach)]


def load_windows(session: Session, *, frames: Sequence[Frame]) -> Windows:
    """As `window_of`, in a few queries for each scene. Lone frames are left out."""
    scenes = defaultdict(list)
    for frame in frames:
        if frame.scene is not None:
            scenes[frame.scene].append(frame)
    windows: dict[int, list[int]] = {}
    for members in scenes.values():
        first, last = min(members, key=place_of), max(members, key=place_of)
        inside = select(Frame.id).where(from_to(first, last))
        ids = [one.id for one in frames_beside(session, frame=first, count=-fusion.FRAMES_BEFORE)]
        ids += session.scalars(inside.order_by(*SCENE_ORDER))
        ids += [one.id for one in frames_beside(session, frame=last, count=fusion.FRAMES_AFTER)]
        steps = {frame_id: step for step, frame_id in enumerate(ids)}
        for frame in members:
            start = max(steps[frame.id] - fusion.FRAMES_BEFORE, 0)
            windows[frame.id] = ids[start : steps[frame.id] + fusion.FRAMES_AFTER + 1]
    needed = select(Frame).where(Frame.id.in_({i for ids in windows.values() for i in ids}))
    found = {frame.id: frame for frame in session.scalars(needed)}
    return {frame_id: [found[i] for i in ids] for frame_id, ids in windows.items()}


def with_neighbours(
    session: Session,
    *,
    setup: Setup,
    windows: Windows,
    evidence: Mapping[int, fusion.Frame],
    corrections: Mapping[int, fusion.Correction],
) -> dict[int, fusion.Frame]:
    """Return `evidence` with its neighbours. What is given is used again, not read twice."""
    frames = {frame.id: frame for window in windows.values() for frame in window}
    others = [frame for frame in frames.values() if frame.id not in evidence]
    seen = {**load_raw_evidence(session, setup=setup, frames=others), **evidence}
    stored = latest_objects(session, frame_ids=[frame.id for frame in others if frame.is_checked])
    checked = {i: to_correction(objects, setup.box_length) for i, objects in stored.items()}
    checked |= corrections
    joined = dict(evidence)
    for frame_id, window in windows.items():
        here, step = frames[frame_id], window.index(frames[frame_id])
        indices = rising([frame.scene_index for frame in window]) or range(len(window))
        times = rising([frame.timestamp for frame in window])
        neighbours = tuple(
            fusion.Neighbour(
                detections=seen[there.id].detections,
                correction=checked.get(there.id),
                gap=int(indices[other] - indices[step]),
                seconds=times[other] - times[step] if times else None,
                here_from_there=here_from_there(here, there),
            )
            for other, there in enumerate(window)
            if other != step
        )
        joined[frame_id] = replace(evidence[frame_id], neighbours=neighbours)
    return joined


def here_from_there(here: Frame, there: Frame) -> Floats | None:
    if here.world_from_lidar is None or there.world_from_lidar is None:
        return None
    return np.asarray(np.linalg.solve(here.world_from_lidar, there.world_from_lidar), np.float64)
