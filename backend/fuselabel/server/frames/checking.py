"""Pushed frames, checked against the project and the uploaded files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.errors import InputError
from fuselabel.server.accounts.caller import Caller
from fuselabel.server.batching import batches
from fuselabel.server.fields import MAX_FRAMES_PER_PUSH
from fuselabel.server.frames.pushed import DetectionPacker, PackedDetections
from fuselabel.server.frames.pushed_rig import KnownMedia
from fuselabel.server.frames.schemas import FrameError, PushedFrame
from fuselabel.server.media.models import Media
from fuselabel.server.projects.setup import Setup
from fuselabel.server.team.media import readable_by

NO_RIG = dict.fromkeys(("cameras", "world_from_lidar", "sweeps"))


@dataclass(slots=True)
class CheckedFrame:
    pushed: PushedFrame
    media: KnownMedia
    detections: PackedDetections
    rig: Mapping[str, Any]
    """The values of the frame's columns for cameras, pose and sweeps."""


def check_frames(
    session: Session,
    *,
    setup: Setup,
    frames: Sequence[PushedFrame | FrameError],
    pusher: Caller | None,
) -> tuple[list[CheckedFrame], list[FrameError]]:
    pushed = [frame for frame in frames if isinstance(frame, PushedFrame)]
    known_media = _known_media(session, named_media(pushed), pusher)
    packer, kind = DetectionPacker(setup), setup.project.kind
    checked, errors = [], []
    for frame in frames:
        if isinstance(frame, FrameError):
            errors.append(frame)
            continue
        try:
            media = _uploaded(known_media, frame.media, kind, "media")
            rig = _rig(known_media, frame, kind)
            checked.append(CheckedFrame(frame, media, packer.pack_frame(frame), rig))
        except InputError as error:
            errors.append(FrameError(frame.name, str(error)))
    return checked, errors


def named_media(frames: Sequence[PushedFrame]) -> set[str]:
    ids = {frame.media for frame in frames}
    ids.update(camera.media for frame in frames for camera in frame.cameras or ())
    ids.update(sweep.media for frame in frames for sweep in frame.sweeps or ())
    return ids


def _known_media(session: Session, ids: set[str], pusher: Caller | None) -> dict[str, KnownMedia]:
    readable = select(Media.id, Media.kind, Media.width, Media.height).where(readable_by(pusher))
    # A statement takes only so many values, and each frame may name dozens of files.
    return {
        media.id: KnownMedia._make(media)
        for batch in batches(list(ids), MAX_FRAMES_PER_PUSH)
        for media in session.execute(readable.where(Media.id.in_(batch)))
    }


def _uploaded(known: Mapping[str, KnownMedia], media_id: str, kind: str, field: str) -> KnownMedia:
    if (media := known.get(media_id)) is None:
        raise InputError(f"{field}: no file with this id has been uploaded")
    if media.kind != kind:
        raise InputError(f"{field}: takes {kind} files only")
    return media


def _rig(known: Mapping[str, KnownMedia], frame: PushedFrame, kind: str) -> Mapping[str, Any]:
    if not (frame.cameras or frame.ego_pose or frame.sweeps):
        return NO_RIG
    if kind != "lidar":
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
