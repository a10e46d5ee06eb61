"""Frames that are pushed again. Only other detectors' boxes, and the calibration, may be new."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session, undefer

from fuselabel.server.cues.models import CameraDetections
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.detectors.scheduling import schedule_new
from fuselabel.server.embeddings.choosing import frames_arrived
from fuselabel.server.frames.arrivals import detections_arrived
from fuselabel.server.frames.checking import CheckedFrame
from fuselabel.server.frames.models import Frame
from fuselabel.server.frames.pushed import PackedDetections, store_detections
from fuselabel.server.frames.rig import Camera
from fuselabel.server.frames.schemas import FrameError, PushResult
from fuselabel.server.projects.setup import Setup


def reconcile(session: Session, *, setup: Setup, repeats: Sequence[CheckedFrame]) -> PushResult:
    names = {frame.pushed.name for frame in repeats}
    query = select(Frame).where(Frame.project_id == setup.id, Frame.name.in_(names))
    query = query.options(undefer("*")).order_by(Frame.id).with_for_update(key_share=True)
    frames = {frame.name: frame for frame in session.scalars(query)}
    stored = _stored_detections(session, [frame.id for frame in frames.values()])
    result, updated, with_new_photos = PushResult(), {}, []
    additions: dict[int, PackedDetections] = {}
    for repeat in repeats:
        frame = frames[repeat.pushed.name]
        if difference := _difference(setup, repeat, frame, stored[frame.id]):
            result.errors.append(FrameError(frame.name, difference))
            continue
        rig = {name: new for name, new in repeat.rig.items() if new and new != getattr(frame, name)}
        if _brings_other_photos(repeat, frame):
            _forget_photos(session, setup, frame, repeat)
            stored |= _stored_detections(session, [frame.id])
            with_new_photos.append(frame.id)
        for name, value in rig.items():
            setattr(frame, name, value)
        new = {i: packed for i, packed in repeat.detections.items() if i not in stored[frame.id]}
        if new or rig:
            stored[frame.id] |= new
            additions.setdefault(frame.id, {}).update(new)
            updated[frame.id] = frame
            result.updated += 1
        else:
            result.unchanged += 1
    store_detections(session, by_frame=additions)
    detections_arrived(session, setup=setup, frames=list(updated.values()))
    if with_new_photos and setup.runs_models:
        schedule_new(session, project_id=setup.id, frame_ids=with_new_photos)
    frames_arrived(session, project_id=setup.id, frame_ids=with_new_photos)
    return result


def _stored_detections(session: Session, frame_ids: Collection[int]) -> dict[int, PackedDetections]:
    stored: dict[int, PackedDetections] = {frame_id: {} for frame_id in frame_ids}
    for table in (RawDetections, CameraDetections):
        columns = select(table.frame_id, table.detector_id, table.packed)
        for row in session.execute(columns.where(table.frame_id.in_(frame_ids))):
            stored[row.frame_id][row.detector_id] = row.packed
    return stored


def _photos(cameras: Sequence[Camera] | None) -> set[tuple[str, str]]:
    return {(camera["name"], camera["media"]) for camera in cameras or ()}


def _brings_other_photos(repeat: CheckedFrame, frame: Frame) -> bool:
    return bool(repeat.rig["cameras"]) and _photos(repeat.rig["cameras"]) != _photos(frame.cameras)


def _forget_photos(session: Session, setup: Setup, frame: Frame, repeat: CheckedFrame) -> None:
    """Models run again. Pushed rectangles stay with their photo, unless new ones came along."""
    same = {name for name, _ in _photos(frame.cameras) & _photos(repeat.rig["cameras"])}
    for row in session.scalars(select(CameraDetections).filter_by(frame_id=frame.id)).all():
        row.packed = {name: packed for name, packed in row.packed.items() if name in same}
        is_model = setup.project.detectors[row.detector_id].spec
        if is_model or row.detector_id in repeat.detections or not row.packed:
            session.delete(row)


def _difference(
    setup: Setup, repeat: CheckedFrame, frame: Frame, stored: Mapping[int, object]
) -> str | None:
    pushed = repeat.pushed
    if pushed.media != frame.media_id:
        return "a frame of this name already exists, with a different file"
    for field, new, old in (
        ("scene", pushed.scene, frame.scene),
        ("index", pushed.index, frame.scene_index),
        ("timestamp", pushed.timestamp, frame.timestamp),
        ("metadata", pushed.metadata, frame.extra),
    ):
        if new is not None and new != old:
            return f"{field}: a frame of this name already exists, with a different {field}"
    for detector_id, packed in repeat.detections.items():
        on_other_photos = isinstance(packed, dict) and _brings_other_photos(repeat, frame)
        if stored.get(detector_id, packed) != packed and not on_other_photos:
            name = setup.project.detectors[detector_id].name
            return (
                f"detections.{name}: this frame already has other boxes from this detector; "
                "add new weights as a new detector"
            )
    return None
