"""Applying an edit of a track: every revision, draft and lesson in one transaction."""

import hashlib
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from fuselabel.errors import ConflictError
from fuselabel.server.batching import batches
from fuselabel.server.frames.models import Frame
from fuselabel.server.imports.teaching import keep_from_teaching
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue
from fuselabel.server.labelling.leases import find_in_a_scene, lock_scene
from fuselabel.server.labelling.models import Draft, Proposal, RevisionKind
from fuselabel.server.labelling.submit import Signature, append_revisions
from fuselabel.server.learning.lessons import relearn, request_assessment
from fuselabel.server.projects.setup import Setup, load_setup
from fuselabel.server.scenes import changes, schemas
from fuselabel.server.scenes.interpolation import as_proposed
from fuselabel.server.scenes.models import AppliedEdit, Scene, Sighting
from fuselabel.server.scenes.order import in_scene_of, place_of
from fuselabel.server.scenes.planning import FRAMES_PER_BATCH, Plan, in_batches, plan_edit
from fuselabel.server.scenes.tracks import record_merge

# Lets one refit serve a run of edits.
REFIT_DELAY_SECONDS = 5


def apply_edit(
    session: Session, *, frame_id: int, user_id: int, edit_id: UUID, request: schemas.ConfirmedEdit
) -> schemas.EditDone:
    scene = lock_scene(session, frame_id=frame_id)
    frame = find_in_a_scene(session, frame_id=frame_id)
    asked = {"frame_id": frame_id, **request.model_dump()}
    if applied := session.get(AppliedEdit, (scene.id, str(edit_id))):
        if applied.request != asked:
            raise ConflictError(f"The id {edit_id} has been used for a different edit.")
        return schemas.EditDone(**applied.answer)

    setup = load_setup(session, project_id=frame.project_id)
    plan = plan_edit(
        session, setup=setup, scene=scene, frame=frame, user_id=user_id, request=request
    )
    _check_confirmed(plan, request.confirmation)
    scene.last_track = max(scene.last_track, plan.track)
    if isinstance(request.edit, schemas.Merge):
        record_merge(scene, old=request.edit.track, new=plan.track)
    # Frames, learning, proposals: the order in which arriving detections lock them.
    _lock(session, plan.checked)
    _revise(session, plan, setup, scene, user_id, hashlib.sha256(edit_id.bytes).digest())
    _change_proposals(session, plan, frame, request.edit)
    _change_drafts(session, plan, edit_id)
    _change_interpolated(session, plan, scene, request.edit)
    done = schemas.EditDone(track=plan.track, **plan.preview.model_dump())
    record = {"request": asked, "answer": done.model_dump()}
    session.add(AppliedEdit(scene_id=scene.id, id=str(edit_id), user_id=user_id, **record))
    return done


def _check_confirmed(plan: Plan, confirmation: str | None) -> None:
    count = len(plan.checked)
    if confirmation is None and count:
        raise ConflictError(
            f"This changes {count} checked frame{'s' * (count != 1)}. "
            "Preview it, and send the preview's `confirmation`."
        )
    if confirmation not in (None, plan.preview.confirmation):
        raise ConflictError("The track's frames have changed since this edit was previewed.")


def _lock(session: Session, frames: Sequence[Frame]) -> None:
    """Against arriving detections and recounts, which lock no scene."""
    for ids in batches(sorted(frame.id for frame in frames), FRAMES_PER_BATCH):
        batch = select(Frame.id).where(Frame.id.in_(ids))
        session.execute(batch.order_by(Frame.id).with_for_update(key_share=True))


def _change_proposals(session: Session, plan: Plan, here: Frame, edit: schemas.TrackEdit) -> None:
    """Those of unchecked frames are fused again when they are next opened, unless under a draft."""
    stored = select(Proposal, Frame).join(Frame).where(in_scene_of(here), Frame.revision == 0)
    for proposal, frame in session.execute(stored):
        proposal.lacks_detections = True
        draft, change = plan.drafts.get(frame.id), plan.change
        # A client that has the frame open may name its objects by their ids alone.
        if isinstance(change, changes.Renumbering):
            if isinstance(edit, schemas.Merge) or place_of(frame) >= place_of(here):
                proposal.shown = _renumbered(proposal.shown, change)
                proposal.candidates = _renumbered(proposal.candidates, change)
        # A box that changes in the draft alone would count as moved by hand.
        elif (
            isinstance(change, changes.Resizing)
            and draft
            and change(frame.id, draft.objects) != draft.objects
        ):
            proposal.shown = change(frame.id, proposal.shown)
            proposal.candidates = change(frame.id, proposal.candidates)


def _renumbered(objects: list[Any], change: changes.Renumbering) -> list[Any]:
    return [{**e, "track": change.new} if e.get("track") == change.old else e for e in objects]


def _change_drafts(session: Session, plan: Plan, edit_id: UUID) -> None:
    """The editor's own drafts take the edit too, and so stay based on their frames' revisions."""
    revised = {frame.id for frame in plan.checked}
    for frame_id, draft in plan.drafts.items():
        objects = _without_origins(plan.change(frame_id, draft.objects))
        if objects != draft.objects or frame_id in revised:
            draft.objects, draft.writer = objects, str(edit_id)
            draft.version += 1
            draft.base_revision += frame_id in revised
            if isinstance(plan.change, changes.Filling) and not draft.base_revision:
                _mark_interpolated(session, draft, plan.change)


def _without_origins(objects: Sequence[changes.Entry]) -> list[Any]:
    return [{key: value for key, value in entry.items() if key != "origin"} for entry in objects]


def _mark_interpolated(session: Session, draft: Draft, filling: changes.Filling) -> None:
    """Origins come from comparing a submission with its proposal, so that gets the box as well."""
    new = filling.boxes[draft.frame_id]
    own = next(entry for entry in draft.objects if entry.get("track") == new.track)
    if own.get("keyframe"):
        return
    object_id = own["id"]
    proposal = session.get(Proposal, draft.frame_id)
    if proposal is None:
        proposal = Proposal(frame_id=draft.frame_id, shown=[], candidates=[], lacks_detections=True)
        session.add(proposal)
    others = [e for e in proposal.shown if e["id"] != object_id and e.get("track") != new.track]
    proposal.shown = [*others, as_proposed(new, object_id)]
    proposal.candidates = [entry for entry in proposal.candidates if entry["id"] != object_id]


def _change_interpolated(
    session: Session, plan: Plan, scene: Scene, edit: schemas.TrackEdit
) -> None:
    """The boxes that wait on unchecked frames."""
    waiting = (Sighting.scene_id == scene.id, Sighting.interpolated_box.is_not(None))
    waiting_here = (*waiting, Sighting.track.in_([edit.track, plan.track]))
    boxes: dict[int, list[changes.Entry]] = {}
    columns = (Sighting.track, Sighting.class_id, Sighting.interpolated_box.label("box"))
    for row in session.execute(select(Sighting.frame_id, *columns).where(*waiting_here)):
        boxes.setdefault(row.frame_id, []).append(row._asdict())
    if isinstance(plan.change, changes.Filling):
        boxes = {frame.id: [plan.change.boxes[frame.id]._asdict()] for frame in plan.unchecked}
    else:
        boxes |= {i: plan.change(i, boxes[i]) for i in boxes.keys() & plan.reach}
    session.execute(delete(Sighting).where(*waiting_here))
    common = {"scene_id": scene.id, "keyframe": False}
    rows = [
        {
            **common,
            "frame_id": frame_id,
            "track": entry["track"],
            "class_id": entry["class_id"],
            "interpolated_box": entry["box"],
        }
        for frame_id, entries in boxes.items()
        for entry in entries
    ]
    if rows:
        session.execute(insert(Sighting), rows)


def _revise(
    session: Session, plan: Plan, setup: Setup, scene: Scene, user_id: int, digest: bytes
) -> None:
    signature = Signature(user_id, digest, RevisionKind.TRACK_EDIT)
    for batch in in_batches(session, plan.checked):
        changed: dict[Frame, Any] = {f: plan.change(f.id, old) for f, old in batch.items()}
        append_revisions(session, setup=setup, scene=scene, signature=signature, objects=changed)
        keep_from_teaching(session, frames=list(batch))
        # The counts know nothing of tracks.
        if not isinstance(plan.change, changes.Renumbering):
            relearn(session, setup=setup, frames=list(batch))
    if plan.checked:
        request_assessment(session, project_id=setup.id)
        enqueue(session, project_id=setup.id, kind=JobKind.REFIT, delay=REFIT_DELAY_SECONDS)
