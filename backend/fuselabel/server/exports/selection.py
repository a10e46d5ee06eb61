"""Which frames an export holds, and which part of the split each falls in."""

from collections.abc import Collection, Mapping
from datetime import UTC
from hashlib import blake2b
from typing import Any

from sqlalchemy import ColumnElement, and_, exists, or_, select
from sqlalchemy.orm import Session

from fuselabel.errors import InputError
from fuselabel.server.accounts.models import User
from fuselabel.server.exports.schemas import ExportOptions, Split
from fuselabel.server.frames.models import IS_CHECKED, Frame
from fuselabel.server.labelling.models import Revision
from fuselabel.server.labelling.revisions import IS_LATEST
from fuselabel.server.projects.setup import Setup
from fuselabel.server.review.models import Review
from fuselabel.server.rounds.models import Pick, Round
from fuselabel.server.team.models import Member


def chosen_frames(session: Session, *, setup: Setup, options: ExportOptions) -> ColumnElement[bool]:
    """A value that names nothing is refused, since a typo would otherwise shrink a data set."""
    in_project = Frame.project_id == setup.id
    conditions = [in_project, IS_CHECKED]
    if options.approved:
        conditions.append(Frame.approved.is_(True))
    if options.scenes:
        found = select(Frame.scene).where(in_project, Frame.scene.in_(options.scenes)).distinct()
        _refuse_unknown("scenes", options.scenes, set(session.scalars(found)))
        conditions.append(Frame.scene.in_(options.scenes))
    if options.names:
        conditions.append(or_(*map(_is_named, options.names)))
    if options.since:
        moment = options.since.replace(tzinfo=options.since.tzinfo or UTC).timestamp()
        changes = [exists().where(IS_LATEST, Revision.created_at >= moment).correlate(Frame)]
        if options.approved:
            # Or else a nightly export would never hold what was approved a day after it was made.
            changes.append(exists().where(Review.frame_id == Frame.id, Review.created_at >= moment))
        conditions.append(or_(*changes))
    if options.rounds:
        rounds = select(Round.number, Round.id).filter_by(project_id=setup.id)
        ids = _ids_of("rounds", options.rounds, dict(session.execute(rounds).all()))
        conditions.append(Frame.id.in_(select(Pick.frame_id).where(Pick.round_id.in_(ids))))
    if options.annotators:
        # Whether a stranger has an account is not for a lead to find out.
        is_member = exists().where(Member.project_id == setup.id, Member.user_id == User.id)
        has_worked = exists().where(in_project, Frame.annotator_id == User.id)
        users = select(User.name, User.id).where(
            User.name.in_(options.annotators), is_member | has_worked
        )
        ids = _ids_of("annotators", options.annotators, dict(session.execute(users).all()))
        conditions.append(Frame.annotator_id.in_(ids))
    return and_(*conditions)


def chosen_classes(setup: Setup, options: ExportOptions) -> set[int] | None:
    return set(_ids_of("classes", options.classes, setup.class_ids)) or None


def split_of(scene_or_name: str, options: ExportOptions) -> Split:
    """By the name alone, so that new frames and a larger share never take one out of `val`."""
    place = int.from_bytes(blake2b(scene_or_name.encode(), digest_size=6).digest()) / 2**48
    return "val" if place < options.val else "test" if place >= 1 - options.test else "train"


def _is_named(pattern: str) -> ColumnElement[bool]:
    """LIKE ignores case on SQLite alone, so this takes what both read alike."""
    escaped = "".join(f"\\{c}" if c in r"\.^$+?()[]{}|" else c for c in pattern)
    if "*" not in pattern:
        return Frame.name == pattern
    if pattern.count("*") > 3:
        raise InputError("names: a pattern may have three `*` at most")
    return Frame.name.regexp_match(f"^{escaped.replace('*', '.*')}$")


def _ids_of(field: str, wanted: Collection[Any], known: Mapping[Any, int]) -> list[int]:
    _refuse_unknown(field, wanted, known)
    return [known[key] for key in wanted]


def _refuse_unknown(field: str, wanted: Collection[object], known: Collection[object]) -> None:
    if unknown := [repr(key) for key in wanted if key not in known]:
        raise InputError(f"{field}: this project has no {', '.join(unknown)}")
