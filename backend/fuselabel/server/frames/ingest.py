"""Adding frames. A batch is safe to repeat, and a bad frame costs only itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.errors import InputError
from fuselabel.server.database.dialects import upsert
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.detectors.scheduling import hurry_next_frames
from fuselabel.server.fields import MAX_FRAMES_PER_PUSH
from fuselabel.server.frames.arrivals import detections_arrived
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.frames.pushed import DetectionPacker
from fuselabel.server.frames.schemas import FrameError, PushedFrame, PushResult
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue, enqueue_detection
from fuselabel.server.media.models import Media
from fuselabel.server.projects.setup import Setup, load_setup, lock_project


@dataclass(frozen=True)
class CheckedFrame:
    pushed: PushedFrame
    media: Media
    detections: Mapping[int, bytes]
    rig: Mapping[str, Any]
    """The values of the columns in `RIG_FIELDS`."""


def add_frames(
    session: Session, *, project_id: int, frames: Sequence[PushedFrame | FrameError]
) -> PushResult:
    # Pushes take turns with each other and with changes of set-up; labelling goes on meanwhile.
    lock_project(session, project_id=project_id)
    setup = load_setup(session, project_id=project_id)
    checked, errors = _check(session, setup, frames)
    first_of_name = {frame.pushed.name: frame for frame in reversed(checked)}
    firsts = [frame for frame in checked if first_of_name[frame.pushed.name] is frame]
    created = _create(session, setup, firsts)
    result = PushResult(created=len(created), unchanged=0, updated=0, errors=errors)
    repeats = [
        frame
        for frame in checked
        if frame.pushed.name not in created or first_of_name[frame.pushed.name] is not frame
    ]
    if repeats:
        _reconcile(session, setup, repeats, result)
    if created and setup.runs_models:
        enqueue_detection(session, project_id=project_id, where=Frame.id.in_(created.values()))
        hurry_next_frames(session, project_id=project_id)
    elif created:
        enqueue(session, project_id=project_id, kind=JobKind.PREVIEW)
    return result


def _check(
    session: Session, setup: Setup, frames: Sequence[PushedFrame | FrameError]
) -> tuple[list[CheckedFrame], list[FrameError]]:
    media_ids = {
        part.media
        for frame in frames
        if isinstance(frame, PushedFrame)
        for part in (frame, *(frame.cameras or ()), *(frame.sweeps or ()))
    }
    known_media = {
        media.id: media
        for batch in _in_batches(list(media_ids))
        for media in session.scalars(select(Media).where(Media.id.in_(batch)))
    }
    packer = DetectionPacker(setup)
    checked, errors = [], []
    for frame in frames:
        if isinstance(frame, FrameError):
            errors.append(frame)
            continue
        try:
            media = _uploaded(known_media, frame.media, setup.project.kind, "media")
            rig = _rig(known_media, frame, setup.project.kind)
            checked.append(CheckedFrame(frame, media, packer.pack_frame(frame), rig))
        except InputError as error:
            errors.append(FrameError(frame.name, str(error)))
    return checked, errors


def _in_batches(ids: Sequence[str]) -> list[Sequence[str]]:
    """A statement takes only so many values, and each frame may name dozens of files."""
    return [ids[i : i + MAX_FRAMES_PER_PUSH] for i in range(0, len(ids), MAX_FRAMES_PER_PUSH)]


def _uploaded(known: Mapping[str, Media], media_id: str, kind: str, field: str) -> Media:
    if (media := known.get(media_id)) is None:
        raise InputError(f"{field}: no file with this id has been uploaded")
    if media.kind != kind:
        raise InputError(f"{field}: this takes {kind} files only")
    return media


def _rig(known: Mapping[str, Media], frame: PushedFrame, kind: str) -> dict[str, Any]:
    if kind != "lidar" and (frame.cameras or frame.ego_pose or frame.sweeps):
        raise InputError("cameras, ego_pose and sweeps are for lidar projects only")
    cameras = [
        camera.stored(_uploaded(known, camera.media, "image", f"cameras.{index}.media"))
        for index, camera in enumerate(frame.cameras or ())
    ]
    for index, sweep in enumerate(frame.sweeps or ()):
        _uploaded(known, sweep.media, "lidar", f"sweeps.{index}.media")
    sweeps = [sweep.stored() for sweep in frame.sweeps or ()]
    sweeps.sort(key=lambda sweep: -sweep["timestamp"])
    return {
        "cameras": cameras or None,
        "world_from_lidar": frame.ego_pose,
        "sweeps": sweeps or None,
    }


def _create(session: Session, setup: Setup, frames: Sequence[CheckedFrame]) -> dict[str, int]:
    """Insert the frames whose names are new, and return their ids by name."""
    if not frames:
        return {}
    status = FrameStatus.DETECTING if setup.runs_models else FrameStatus.TODO
    rows = [
        {
            "project_id": setup.id,
            "name": frame.pushed.name,
            "media_id": frame.media.id,
            "width": frame.media.width,
            "height": frame.media.height,
            "scene": frame.pushed.scene,
            "scene_index": frame.pushed.index,
            "timestamp": frame.pushed.timestamp,
            "extra": frame.pushed.metadata,
            "status": status,
            **frame.rig,
        }
        for frame in frames
    ]
    insert = upsert(session, Frame).on_conflict_do_nothing().returning(Frame.name, Frame.id)
    created: dict[str, int] = dict(session.execute(insert, rows).all())
    _store_detections(
        session,
        [
            {"frame_id": created[frame.pushed.name], "detector_id": detector_id, "packed": packed}
            for frame in frames
            if frame.pushed.name in created
            for detector_id, packed in frame.detections.items()
        ],
    )
    return created


def _reconcile(
    session: Session, setup: Setup, repeats: Sequence[CheckedFrame], result: PushResult
) -> None:
    """Compare frames pushed again with what is stored; only another detector's boxes may be new."""
    names = {frame.pushed.name for frame in repeats}
    query = select(Frame).where(Frame.project_id == setup.id, Frame.name.in_(names))
    query = query.order_by(Frame.id).with_for_update(key_share=True)
    frames = {frame.name: frame for frame in session.scalars(query)}
    stored: dict[int, dict[int, bytes]] = {frame.id: {} for frame in frames.values()}
    columns = select(RawDetections.frame_id, RawDetections.detector_id, RawDetections.packed)
    for row in session.execute(columns.where(RawDetections.frame_id.in_(stored))):
        stored[row.frame_id][row.detector_id] = row.packed
    new_rows, updated = [], {}
    for repeat in repeats:
        frame = frames[repeat.pushed.name]
        if difference := _difference(setup, repeat, frame, stored[frame.id]):
            result.errors.append(FrameError(frame.name, difference))
        elif new := {i: p for i, p in repeat.detections.items() if i not in stored[frame.id]}:
            new_rows += [{"frame_id": frame.id, "detector_id": i, "packed": new[i]} for i in new]
            stored[frame.id] |= new
            updated[frame.id] = frame
            result.updated += 1
        else:
            result.unchanged += 1
    _store_detections(session, new_rows)
    detections_arrived(session, setup=setup, frames=list(updated.values()))


def _difference(
    setup: Setup, repeat: CheckedFrame, frame: Frame, stored: Mapping[int, bytes]
) -> str | None:
    pushed = repeat.pushed
    if pushed.media != frame.media_id:
        return "a frame of this name already exists, with a different file"
    for field, new, old in (
        ("scene", pushed.scene, frame.scene),
        ("index", pushed.index, frame.scene_index),
        ("timestamp", pushed.timestamp, frame.timestamp),
        ("metadata", pushed.metadata, pushed.metadata and frame.extra),
    ):
        if new is not None and new != old:
            return f"{field}: a frame of this name already exists, with a different {field}"
    for detector_id, packed in repeat.detections.items():
        if stored.get(detector_id, packed) != packed:
            name = setup.project.detectors[detector_id].name
            return (
                f"detections.{name}: this frame already has other boxes from this detector; "
                "add new weights as a new detector"
            )
    return None


def _store_detections(session: Session, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        session.execute(upsert(session, RawDetections), rows)
