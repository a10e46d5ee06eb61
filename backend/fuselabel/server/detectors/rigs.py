"""What a model may take besides a lidar frame's scan: its cameras, and earlier sweeps."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel import worker_protocol as protocol
from fuselabel.earlier_scans import MAX_EARLIER_FRAMES, Moment, place_earlier
from fuselabel.server.frames.models import Frame


def rig_of(session: Session, *, frame: Frame) -> protocol.Rig:
    cameras = [
        protocol.RigCamera(
            c["name"], c["media"], c["intrinsics"], c["camera_from_lidar"], c["distortion"]
        )
        for c in frame.cameras or []
    ]
    here = Moment(frame.timestamp, frame.scene_index, frame.world_from_lidar)
    own = [
        (s["media"], Moment(s["timestamp"], None, s["world_from_lidar"]))
        for s in frame.sweeps or []
    ]
    placed = place_earlier(here, own) or place_earlier(here, _earlier_frames(session, frame))
    sweeps = [protocol.RigSweep(media_id, age, move.tolist()) for media_id, age, move in placed]
    return protocol.Rig(cameras, sweeps)


def _earlier_frames(session: Session, frame: Frame) -> list[tuple[str, Moment]]:
    order = Frame.timestamp if frame.scene_index is None else Frame.scene_index
    here = frame.timestamp if frame.scene_index is None else frame.scene_index
    if frame.scene is None or here is None or frame.world_from_lidar is None:
        return []
    rows = session.execute(
        select(Frame.media_id, Frame.timestamp, Frame.scene_index, Frame.world_from_lidar)
        .where(Frame.project_id == frame.project_id, Frame.scene == frame.scene, order < here)
        .order_by(order.desc())
        .limit(MAX_EARLIER_FRAMES)
    )
    return [(media_id, Moment(time, index, pose)) for media_id, time, index, pose in rows]
