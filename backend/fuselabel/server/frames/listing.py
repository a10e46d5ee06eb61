from unicodedata import normalize

from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from fuselabel.server.fields import Page
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.frames.preview import count_boxes, read_boxes
from fuselabel.server.frames.schemas import FrameCounts, FrameQuery, FrameSummary
from fuselabel.server.media.models import Media
from fuselabel.server.projects.setup import load_setup


def count_frames(session: Session, *, project_id: int) -> FrameCounts:
    query = select(Frame.status, func.count()).where(Frame.project_id == project_id)
    counts = dict(session.execute(query.group_by(Frame.status)).all())
    by_status = {status.value: counts.get(status, 0) for status in FrameStatus}
    return FrameCounts(**by_status, total=sum(counts.values()))


def list_frames(session: Session, *, project_id: int, query: FrameQuery) -> Page[FrameSummary]:
    box_length = load_setup(session, project_id=project_id).box_length
    conditions = [Frame.project_id == project_id, Frame.id > int(query.cursor or 0)]
    if query.status:
        conditions.append(Frame.status == query.status)
    if query.flagged:
        conditions.append(Frame.flagged_count > 0)
    if query.failed:
        conditions.append(Frame.error.is_not(None))
    if query.scene:
        conditions.append(Frame.scene == query.scene)
    if query.search:
        spellings = {normalize("NFC", query.search), normalize("NFD", query.search)}
        conditions.append(or_(*(Frame.name.icontains(s, autoescape=True) for s in spellings)))
    frames = session.scalars(
        select(Frame).where(*conditions).order_by(Frame.id).limit(query.limit + 1)
    ).all()
    scans = {frame.media_id for frame in frames if frame.size is None}
    covered = select(Media.id, Media.thumbnail_bounds).where(Media.id.in_(scans))
    bounds = dict(session.execute(covered).all()) if scans else {}
    items = [
        _summary(frame, bounds.get(frame.media_id), box_length, query.boxes)
        for frame in frames[: query.limit]
    ]
    more = len(frames) > query.limit
    return Page(items=items, next_cursor=str(items[-1]["id"]) if more else None)


def _summary(
    frame: Frame, bounds: list[float] | None, box_length: int, with_boxes: bool
) -> FrameSummary:
    summary: FrameSummary = {
        "id": frame.id,
        "name": frame.name,
        "status": FrameStatus(frame.status),
        "revision": frame.revision,
        "media": frame.media_id,
        "width": frame.width,
        "height": frame.height,
        "bounds": bounds,
        "scene": frame.scene,
        "index": frame.scene_index,
        "error": frame.error,
        "object_count": None if frame.preview is None else count_boxes(frame.preview, box_length),
        "flagged_count": frame.flagged_count,
    }
    if with_boxes:
        summary["boxes"] = read_boxes(frame.preview or b"", box_length)
    return summary
