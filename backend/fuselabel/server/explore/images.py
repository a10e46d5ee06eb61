"""What the page shows of an image: a photo, or one camera of a lidar frame."""

from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session, load_only

from fuselabel.server.explore.schemas import ImageOut
from fuselabel.server.frames.models import UNRANKED, Frame, FrameStatus

SHOWN = (
    Frame.name,
    Frame.scene,
    Frame.media_id,
    Frame.width,
    Frame.cameras,
    Frame.status,
    Frame.queue_rank,
)


def describe_images(
    session: Session, *, project_id: int, keys: Iterable[tuple[int, int]]
) -> list[ImageOut]:
    """Take frame ids with camera indices. Frames that the project lacks are left out."""
    wanted = [(int(frame_id), int(camera)) for frame_id, camera in keys]
    frame_ids = {frame_id for frame_id, _ in wanted}
    query = select(Frame).where(Frame.project_id == project_id, Frame.id.in_(frame_ids))
    frames = {frame.id: frame for frame in session.scalars(query.options(load_only(*SHOWN)))}
    return [_describe(frames[i], camera) for i, camera in wanted if i in frames]


def _describe(frame: Frame, index: int) -> ImageOut:
    camera = dict(enumerate(frame.cameras or [])).get(index)
    own_photo = frame.media_id if frame.width else None
    return ImageOut(
        frame_id=frame.id,
        camera=index,
        camera_name=camera["name"] if camera else None,
        name=frame.name,
        scene=frame.scene,
        media=camera["media"] if camera else own_photo,
        status=FrameStatus(frame.status),
        queued=frame.queue_rank != UNRANKED,
    )
