"""Working out which frames an edit of a track changes, without changing any."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from fuselabel.errors import InputError
from fuselabel.server.batching import batches
from fuselabel.server.frames.models import Frame
from fuselabel.server.labelling.conflicts import stale_base
from fuselabel.server.labelling.models import Draft, StoredObject
from fuselabel.server.labelling.objects import class_id_of
from fuselabel.server.labelling.revisions import latest_objects
from fuselabel.server.projects.setup import Setup
from fuselabel.server.scenes import changes, schemas
from fuselabel.server.scenes.interpolation import TrackBox, interpolate
from fuselabel.server.scenes.models import Scene
from fuselabel.server.scenes.order import SCENE_ORDER, from_to, in_scene_of, place_of
from fuselabel.server.scenes.timeline import Sighted, follow_track, own_drafts

FRAMES_PER_BATCH = 200


@dataclass(frozen=True)
class Plan:
    change: changes.Change
    track: int
    """Its number afterwards."""
    checked: list[Frame]
    """Those whose last revision changes. A rejected one stays rejected."""
    unchecked: list[Frame]
    drafts: dict[int, Draft]
    """By frame id, the editor's own on every frame in reach, whether or not they change."""
    reach: set[int]
    preview: schemas.EditPreview


def plan_edit(
    session: Session,
    *,
    setup: Setup,
    scene: Scene,
    frame: Frame,
    user_id: int,
    request: schemas.EditRequest,
) -> Plan:
    if request.base_revision != frame.revision:
        raise stale_base(frame, request.base_revision)
    edit, drafts = request.edit, own_drafts(session, frame=frame, user_id=user_id)
    lane = follow_track(session, scene=scene, drafts=drafts, track=edit.track)
    if not lane:
        raise InputError(f"edit.track: no checked frame or draft of yours has track {edit.track}")
    frames, track = [one.frame for one in lane], edit.track
    change: changes.Change
    match edit:
        case schemas.Merge():
            other = follow_track(session, scene=scene, drafts=drafts, track=edit.into)
            _check_apart(edit, lane, other)
            change, track = changes.Renumbering(edit.track, edit.into), edit.into
        case schemas.Split():
            frames = [one for one in frames if place_of(one) >= place_of(frame)]
            if len(frames) == len(lane):
                raise InputError(f"Track {track} has no box before this frame to split from.")
            if not frames:
                raise InputError(f"Track {track} has no box on this frame or after it.")
            track = scene.last_track + 1
            change = changes.Renumbering(edit.track, track)
        case schemas.Relabel():
            declared = [[a.name for a in entry.attributes] for entry in setup.project.classes]
            change = changes.Relabelling(track, class_id_of(setup, edit, "edit"), declared)
        case schemas.Resize():
            if len(edit.size) != setup.box_length // 2:
                layout = schemas.SIZE_LAYOUTS[setup.box_length]
                raise InputError(f"edit.size: expected {layout}, not {edit.size}")
            change = changes.Resizing(track, edit.size)
        case schemas.Interpolate():
            change, frames = _filling(session, edit, lane, drafts)
    checked = [
        one
        for batch in in_batches(session, [one for one in frames if one.revision])
        for one, objects in batch.items()
        if change(one.id, objects) != objects
    ]
    unchecked = [one for one in frames if not one.revision]
    touched = {one.id for one in (*checked, *unchecked)}
    if isinstance(change, changes.Filling):
        touched |= {one.frame.id for one in lane if one.source == "interpolated"}
    foreign = select(Draft.frame_id, func.count()).join(Frame).group_by(Draft.frame_id)
    foreign = foreign.where(in_scene_of(frame), Draft.user_id != user_id)
    basis = [(one.id, one.revision) for one in (*checked, *(seen.frame for seen in lane))]
    preview = schemas.EditPreview(
        checked_frames=len(checked),
        unchecked_frames=len(touched) - len(checked),
        other_drafts=sum(count for i, count in session.execute(foreign) if i in touched),
        confirmation=hashlib.sha256(f"{edit!r}{frame.id}{basis}".encode()).hexdigest()[:32],
    )
    reach = {one.id for one in frames}
    drafts = {frame_id: draft for frame_id, draft in drafts.items() if frame_id in reach}
    return Plan(change, track, checked, unchecked, drafts, reach, preview)


def in_batches(
    session: Session, frames: Sequence[Frame]
) -> Iterator[dict[Frame, list[StoredObject]]]:
    """Checked frames with their objects, so few at a time that a long track needs little memory."""
    for batch in batches(frames, FRAMES_PER_BATCH):
        objects = latest_objects(session, frame_ids=[frame.id for frame in batch])
        yield {frame: objects[frame.id] for frame in batch}


def _check_apart(edit: schemas.Merge, lane: Sequence[Sighted], other: Sequence[Sighted]) -> None:
    if edit.into == edit.track:
        raise InputError("edit.into: a track cannot be merged into itself")
    if not other:
        raise InputError(f"edit.into: no checked frame or draft of yours has track {edit.into}")
    held = {one.frame.id for one in other if one.is_stored}
    if both := [one.frame for one in lane if one.is_stored and one.frame.id in held]:
        more = f" and {len(both) - 1} more" if len(both) > 1 else ""
        raise InputError(
            f"Tracks {edit.track} and {edit.into} are both on {both[0].name}{more}. "
            "Delete one of the two boxes there, and submit that frame."
        )


def _filling(
    session: Session, edit: schemas.Interpolate, lane: Sequence[Sighted], drafts: dict[int, Draft]
) -> tuple[changes.Filling, list[Frame]]:
    placed = [o for o in lane if o.source in ("checked", "draft") and o.in_draft is not False]
    if len(placed) < 2:
        # Its keyframes are gone, and what was interpolated between them goes too.
        if any(one.source == "interpolated" for one in lane):
            return changes.Filling(), []
        raise InputError(f"Track {edit.track} needs a keyframe on two frames at least.")
    ends = (placed[0], placed[-1])
    keys = [
        one.frame
        for one in placed
        if one.keyframe or one in ends or (edit.keep_checked and one.frame.is_checked)
    ]
    span = session.scalars(select(Frame).where(from_to(keys[0], keys[-1])).order_by(*SCENE_ORDER))
    frames = list(span)
    steps = {frame.id: step for step, frame in enumerate(frames)}
    filling, filled = changes.Filling(), []
    for first, last in pairwise(keys):
        stretch = frames[steps[first.id] : steps[last.id] + 1]
        if len(stretch) > 2:
            start, end = (_box_on(session, key, edit.track, drafts) for key in (first, last))
            boxes = interpolate(stretch, start.box, end.box)
            for frame, box in zip(stretch[1:-1], boxes, strict=True):
                if not frame.revision or (frame.is_checked and not edit.keep_checked):
                    filling.boxes[frame.id] = start._replace(box=box)
                    filled.append(frame)
    return filling, filled


def _box_on(session: Session, frame: Frame, track: int, drafts: dict[int, Draft]) -> TrackBox:
    objects: Sequence[changes.Entry] = (
        drafts[frame.id].objects
        if frame.id in drafts
        else latest_objects(session, frame_ids=[frame.id])[frame.id]
    )
    entry = next(entry for entry in objects if entry.get("track") == track)
    return TrackBox(track, entry["class_id"], entry["box"])
