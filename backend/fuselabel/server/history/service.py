"""Listing, comparing and restoring a frame's revisions."""

import hashlib
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.errors import NotFoundError
from fuselabel.server.fields import Page
from fuselabel.server.frames.models import Frame
from fuselabel.server.history import schemas
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue
from fuselabel.server.labelling.drafts import remove_draft
from fuselabel.server.labelling.leases import find_frame, lock_with_scene
from fuselabel.server.labelling.models import Proposal, Revision, RevisionKind
from fuselabel.server.labelling.opening import as_checked, as_offered
from fuselabel.server.labelling.origins import is_moved
from fuselabel.server.labelling.schemas import TaskObject
from fuselabel.server.labelling.submit import Signature, is_retry, store_restored
from fuselabel.server.projects.setup import Setup, load_setup
from fuselabel.server.review.models import Review
from fuselabel.server.review.records import people, reviews_of

REFIT_DELAY_SECONDS = 2


def list_revisions(
    session: Session, *, frame_id: int, before: int | None, limit: int
) -> Page[schemas.RevisionOut]:
    frame = find_frame(session, frame_id=frame_id)
    newest = frame.revision if before is None else min(before - 1, frame.revision)
    query = select(Revision).where(Revision.frame_id == frame_id, Revision.number <= newest)
    items = _describe(
        session, session.scalars(query.order_by(Revision.number.desc()).limit(limit)).all()
    )
    oldest = items[-1]["number"] if items else 1
    return Page(items=items, next_cursor=str(oldest) if oldest > 1 else None)


def read_revision(session: Session, *, frame_id: int, number: int) -> schemas.RevisionDetail:
    frame = find_frame(session, frame_id=frame_id)
    revision = _find(session, frame, number)
    setup = load_setup(session, project_id=frame.project_id)
    [described] = _describe(session, [revision])
    return {**described, "objects": _objects(setup, revision)}


def compare(session: Session, *, frame_id: int, since: int, number: int) -> schemas.Comparison:
    """Objects are paired by id. Revision 0 is what the first annotator was shown."""
    frame = find_frame(session, frame_id=frame_id)
    setup = load_setup(session, project_id=frame.project_id)
    after = _objects(setup, _find(session, frame, number))
    old = _objects(setup, _find(session, frame, since)) if since else _shown(session, setup, frame)
    before = {entry["id"]: entry for entry in old}
    result: schemas.Comparison = {"added": [], "removed": [], "changed": [], "unchanged": []}
    for entry in after:
        if (earlier := before.pop(entry["id"], None)) is None:
            result["added"].append(entry)
        elif aspects := _differences(earlier, entry, from_proposal=not since):
            result["changed"].append({"before": earlier, "after": entry, "aspects": aspects})
        else:
            result["unchanged"].append(entry)
    result["removed"] = list(before.values())
    return result


def restore(
    session: Session, *, frame_id: int, number: int, user_id: int, body: schemas.Restoration
) -> int:
    frame, scene = lock_with_scene(session, frame_id=frame_id)
    objects = _find(session, frame, number).objects
    digest = hashlib.sha256(f"restore {number}".encode()).digest()
    if is_retry(session, frame=frame, base_revision=body.base_revision, digest=digest):
        return body.base_revision + 1
    remove_draft(session, frame_id=frame_id, user_id=user_id, seen=body)
    setup = load_setup(session, project_id=frame.project_id)
    signature = Signature(user_id, digest, RevisionKind.RESTORED, restored_from=number)
    store_restored(
        session, setup=setup, scene=scene, frame=frame, objects=objects, signature=signature
    )
    enqueue(session, project_id=setup.id, kind=JobKind.REFIT, delay=REFIT_DELAY_SECONDS)
    return frame.revision


def _find(session: Session, frame: Frame, number: int) -> Revision:
    revision = session.scalar(select(Revision).filter_by(frame_id=frame.id, number=number))
    if revision is None:
        raise NotFoundError(f"{frame.name} has no revision {number}.")
    return revision


def _describe(session: Session, revisions: Sequence[Revision]) -> list[schemas.RevisionOut]:
    if not revisions:
        return []
    authors = people(session, user_ids=[revision.user_id for revision in revisions])
    on_these = Review.revision.in_([revision.number for revision in revisions])
    reviews = reviews_of(session, revisions[0].frame_id, on_these)
    return [
        {
            "number": revision.number,
            "kind": RevisionKind(revision.kind),
            "author": authors[revision.user_id],
            "created_at": revision.created_at,
            "active_seconds": revision.active_seconds,
            "restored_from": revision.restored_from,
            "object_count": len(revision.objects),
            "reviews": [review for review in reviews if review["revision"] == revision.number],
        }
        for revision in revisions
    ]


def _objects(setup: Setup, revision: Revision) -> list[TaskObject]:
    return [as_checked(setup, entry, None) for entry in revision.objects]


def _shown(session: Session, setup: Setup, frame: Frame) -> list[TaskObject]:
    proposal = session.get(Proposal, frame.id)
    return [as_offered(setup, e) for e in proposal.shown] if proposal and not proposal.blind else []


def _differences(old: TaskObject, new: TaskObject, *, from_proposal: bool) -> list[schemas.Aspect]:
    # A proposed box is given its track on submission, which is nobody's edit.
    numbered = from_proposal and old.get("track") is None
    differs: dict[schemas.Aspect, bool] = {
        "box": is_moved(old["box"], new["box"]),
        "class": old["class_id"] != new["class_id"],
        "attributes": old["attributes"] != new["attributes"],
        "track": old.get("track") != new.get("track") and not numbered,
    }
    return [aspect for aspect, changed in differs.items() if changed]
