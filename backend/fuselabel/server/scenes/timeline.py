"""Reading a scene: its frames, their boxes and its tracks. Nothing is leased or fused."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session, defer

from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.frames.preview import read_boxes
from fuselabel.server.labelling.blind import is_withheld
from fuselabel.server.labelling.leases import find_in_a_scene
from fuselabel.server.labelling.models import Draft, Proposal
from fuselabel.server.labelling.revisions import latest_objects
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.scenes import schemas
from fuselabel.server.scenes.interpolation import interpolated_boxes, row_to_replace
from fuselabel.server.scenes.models import Scene, Sighting
from fuselabel.server.scenes.neighbours import frames_beside
from fuselabel.server.scenes.order import SCENE_ORDER, in_scene_of, place_of


class Sighted(NamedTuple):
    """A frame on which a track is, as one person sees it."""

    frame: Frame
    source: schemas.LaneSource
    keyframe: bool
    in_draft: bool | None
    """None if the person has no draft of this frame."""

    @property
    def is_stored(self) -> bool:
        """In a revision or a draft, and so not for an edit to drop."""
        return self.source in ("checked", "rejected") or bool(self.in_draft)


def find_in_scene(session: Session, *, frame_id: int) -> tuple[Frame, Scene]:
    """A scene that nobody has worked on is not stored yet, and comes back as an empty one."""
    frame = find_in_a_scene(session, frame_id=frame_id)
    stored = select(Scene).where(Scene.project_id == frame.project_id, Scene.name == frame.scene)
    return frame, session.scalar(stored) or Scene(id=0, name=frame.scene, last_track=0)


def outline(session: Session, *, frame: Frame, scene: Scene) -> schemas.SceneOut:
    query = select(Frame.id, Frame.status).where(in_scene_of(frame)).order_by(*SCENE_ORDER)
    ids, statuses = zip(*session.execute(query), strict=True)
    return {"name": scene.name, "frame_ids": list(ids), "statuses": list(statuses)}


def own_drafts(session: Session, *, frame: Frame, user_id: int) -> dict[int, Draft]:
    """By frame id, throughout the frame's scene. Those that a submission overtook are left out."""
    # As a join, it would be answered by going through the whole scene.
    revision = select(Frame.revision).where(Frame.id == Draft.frame_id, in_scene_of(frame))
    query = select(Draft).where(
        Draft.user_id == user_id, Draft.base_revision == revision.scalar_subquery()
    )
    return {draft.frame_id: draft for draft in session.scalars(query)}


def play(session: Session, *, first: Frame, count: int, user_id: int) -> list[schemas.PlayedFrame]:
    frames = [first, *frames_beside(session, frame=first, count=count - 1)]
    setup = load_setup(session, project_id=first.project_id)
    unchecked = [frame.id for frame in frames if not frame.revision]
    opened = select(Proposal.frame_id, Proposal.shown, Proposal.blind)
    rows = session.execute(opened.where(Proposal.frame_id.in_(unchecked))).all()
    proposals, blind = {row[0]: row.shown for row in rows}, {row[0]: row.blind for row in rows}
    interpolated = interpolated_boxes(session, frame_ids=unchecked)
    checked = latest_objects(session, frame_ids=[frame.id for frame in frames if frame.revision])
    drafts = own_drafts(session, frame=first, user_id=user_id)

    def objects_of(frame: Frame) -> Sequence[Mapping[str, Any]]:
        if frame.id in drafts:
            return drafts[frame.id].objects
        if frame.revision:
            return checked[frame.id]
        if is_withheld(setup, frame, opened_blind=blind.get(frame.id)):
            return []
        preview = frame.preview or b""
        fused: list[Any] = proposals.get(frame.id) or read_boxes(preview, setup.box_length)
        for new in interpolated[frame.id]:
            if (row := row_to_replace(fused, new)) is not None:
                del fused[row]
            fused.append(new._asdict())
        return fused

    return [
        {
            "id": frame.id,
            "name": frame.name,
            "status": FrameStatus(frame.status),
            "timestamp": frame.timestamp,
            "media": frame.media_id,
            "width": frame.width,
            "height": frame.height,
            "cameras": frame.cameras or [],
            "boxes": [
                {"class_id": entry["class_id"], "box": entry["box"], "track": entry.get("track")}
                for entry in objects_of(frame)
                if not entry.get("ignore")
            ],
        }
        for frame in frames
    ]


def list_tracks(
    session: Session, *, scene: Scene, drafts: Mapping[int, Draft]
) -> list[schemas.TrackOut]:
    classes: dict[int, Counter[int]] = defaultdict(Counter)
    query = select(Sighting.track, Sighting.class_id, func.count()).where(
        Sighting.scene_id == scene.id, Sighting.frame_id.not_in(drafts)
    )
    for track, class_id, count in session.execute(
        query.group_by(Sighting.track, Sighting.class_id)
    ):
        classes[track][class_id] = count
    for draft in drafts.values():
        for entry in draft.objects:
            if entry.get("track") is not None and entry["class_id"] is not None:
                classes[entry["track"] or 0][entry["class_id"]] += 1
    return [
        {"track": track, "class_id": counts.most_common(1)[0][0], "frame_count": counts.total()}
        for track, counts in sorted(classes.items())
    ]


def follow_track(
    session: Session, *, scene: Scene, drafts: Mapping[int, Draft], track: int
) -> list[Sighted]:
    """In scene order. A person's draft stands for its frame."""
    query = select(Frame, Sighting.keyframe).join(Sighting).options(defer(Frame.preview))
    lane = {
        frame.id: Sighted(
            frame,
            "checked" if frame.is_checked else "rejected" if frame.revision else "interpolated",
            keyframe,
            False if frame.id in drafts else None,
        )
        for frame, keyframe in session.execute(
            query.where(Sighting.scene_id == scene.id, Sighting.track == track)
        )
    }
    for frame_id, draft in drafts.items():
        for entry in draft.objects:
            if entry.get("track") == track:
                keyframe = entry.get("keyframe", False)
                filled = frame_id in lane and lane[frame_id].source == "interpolated"
                source: schemas.LaneSource = "interpolated" if filled and not keyframe else "draft"
                lane[frame_id] = Sighted(session.get_one(Frame, frame_id), source, keyframe, True)
    return sorted(lane.values(), key=lambda one: place_of(one.frame))
