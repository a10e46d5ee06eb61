from collections import Counter
from typing import Any

from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session

from fuselabel.server.database.counting import count_groups
from fuselabel.server.database.statements import run
from fuselabel.server.fields import Page
from fuselabel.server.frames.filters import conditions_of
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.frames.preview import count_boxes, read_boxes
from fuselabel.server.frames.schemas import FrameCounts, FrameQuery, FrameSummary
from fuselabel.server.labelling.blind import is_withheld
from fuselabel.server.labelling.models import Proposal
from fuselabel.server.media.models import Media
from fuselabel.server.projects.setup import Setup, load_setup

_PAGE = (
    select(
        *(Frame.id, Frame.name, Frame.status, Frame.revision, Frame.media_id.label("media")),
        *(Frame.width, Frame.height, Frame.scene, Frame.scene_index.label("index"), Frame.error),
        *(Frame.approved, Frame.assigned_to, Frame.flagged_count, Frame.preview),
        select(Proposal.blind).where(Proposal.frame_id == Frame.id).label("opened_blind"),
    )
    .where(Frame.project_id == bindparam("project_id"), Frame.id > bindparam("cursor"))
    .order_by(Frame.id)
    .limit(bindparam("limit"))
)


def count_frames(session: Session, *, project_id: int) -> FrameCounts:
    query = select(Frame.status, Frame.approved, func.count()).where(Frame.project_id == project_id)
    query = query.group_by(Frame.status, Frame.approved)
    counts = Counter[str](dict.fromkeys([*FrameStatus, "approved", "total"], 0))
    for status, approved, count in count_groups(session, query, key=("frames", project_id)):
        counts.update({status: count, "approved": count * approved, "total": count})
    return FrameCounts.model_validate(counts)


def list_frames(session: Session, *, project_id: int, query: FrameQuery) -> Page[FrameSummary]:
    setup = load_setup(session, project_id=project_id)
    conditions = conditions_of(query)
    place = {"project_id": project_id, "cursor": int(query.cursor or 0), "limit": query.limit + 1}
    found = run(session, _PAGE.where(*conditions) if conditions else _PAGE, **place).all()
    frames = found[: query.limit]
    bounds = {}
    if setup.project.kind == "lidar":
        scans = Media.id.in_({frame.media for frame in frames})
        bounds = dict(session.execute(select(Media.id, Media.thumbnail_bounds).where(scans)).all())
    items = [_summary(setup, frame, bounds.get(frame.media), query.boxes) for frame in frames]
    if query.flagged:
        items = [item for item in items if item["flagged_count"]]
    return Page(items=items, next_cursor=str(frames[-1].id) if len(found) > query.limit else None)


def _summary(setup: Setup, frame: Any, bounds: list[float] | None, boxes: bool) -> FrameSummary:
    summary: FrameSummary = frame._asdict()
    preview = frame.preview
    if is_withheld(setup, frame, opened_blind=frame.opened_blind):
        preview, summary["flagged_count"] = None, 0
    summary["bounds"] = bounds
    summary["object_count"] = None if preview is None else count_boxes(preview, setup.box_length)
    if boxes:
        summary["boxes"] = read_boxes(preview or b"", setup.box_length)
    del summary["preview"], summary["opened_blind"]  # type: ignore[typeddict-item]
    return summary
