"""Stored frames in the neutral model."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from sqlalchemy import func, null, select
from sqlalchemy.orm import Session

from fuselabel.formats.dataset import FrameCamera, Kind, LabelledFrame, LabelledObject
from fuselabel.formats.writing import Scene
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.frames.rig import calibration_of
from fuselabel.server.labelling.models import Revision, StoredObject
from fuselabel.server.labelling.revisions import IS_LATEST
from fuselabel.server.scenes.order import SCENE_ORDER

FRAMES_PER_READ = 500
IS_CHECKED = Frame.status == FrameStatus.DONE


def frame_columns(kind: Kind) -> list[Any]:
    rig = [Frame.cameras, Frame.world_from_lidar, Frame.extra]
    return [
        *(Frame.id, Frame.name, Frame.width, Frame.height, Frame.media_id),
        *(Frame.scene, Frame.scene_index, Frame.timestamp),
        *(rig if kind == "lidar" else [null().label(column.key) for column in rig]),
    ]


def as_labelled(row: Sequence[Any], stored: Sequence[StoredObject]) -> LabelledFrame:
    frame_id, name, width, height, media, scene, index, timestamp, cameras, pose, extra, *_ = row
    return LabelledFrame(
        frame_id,
        name,
        width,
        height,
        [LabelledObject(o["class_id"], o["box"], o["attributes"], o.get("track")) for o in stored],
        media,
        scene,
        index,
        timestamp,
        [
            FrameCamera(c["name"], c["media"], c["width"], c["height"], calibration_of(c))
            for c in cameras or ()
        ],
        None if pose is None else np.array(pose),
        extra,
    )


def checked_scenes(session: Session, *, project_id: int, kind: Kind) -> list[Scene]:
    checked = func.count().filter(IS_CHECKED)
    query = (
        select(Frame.scene, func.count() - checked)
        .where(Frame.project_id == project_id)
        .group_by(Frame.scene)
        .having(checked > 0)
        .order_by(func.min(Frame.id))
    )
    return [
        Scene(name, unchecked, partial(_checked_frames, session, project_id, kind, name))
        for name, unchecked in session.execute(query)
    ]


def _checked_frames(
    session: Session, project_id: int, kind: Kind, scene: str | None, *, with_objects: bool = True
) -> Iterator[LabelledFrame]:
    objects = select(Revision.objects).where(IS_LATEST).scalar_subquery()
    query = (
        select(*frame_columns(kind), objects if with_objects else null())
        .where(Frame.project_id == project_id, Frame.scene == scene, IS_CHECKED)
        .order_by(*((Frame.id,) if scene is None else SCENE_ORDER))
        .execution_options(yield_per=FRAMES_PER_READ)
    )
    with session.execute(query) as rows:
        for row in rows:
            yield as_labelled(row, row[-1] or ())
