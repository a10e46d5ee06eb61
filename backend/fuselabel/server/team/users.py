"""What administrators do with accounts. None is deleted, since labels name their authors."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from fuselabel.errors import ForbiddenError, NotFoundError
from fuselabel.server.accounts.models import CredentialKind, User
from fuselabel.server.accounts.service import ADMINISTRATOR, lock_user, revoke_all
from fuselabel.server.fields import Page
from fuselabel.server.projects.models import Project
from fuselabel.server.review.assignment import free_work
from fuselabel.server.team.invitations import MAKER_LEADS
from fuselabel.server.team.models import Invitation, Member
from fuselabel.server.team.schemas import Membership, UserChange, UserOut


def list_users(session: Session, *, after: int, limit: int) -> Page[UserOut]:
    query = select(User).where(User.id > after).order_by(User.id).limit(limit + 1)
    users = session.scalars(query).all()
    items = describe_users(session, users=users[:limit])
    return Page(items=items, next_cursor=str(items[-1].id) if len(users) > limit else None)


def describe_users(session: Session, *, users: Sequence[User]) -> list[UserOut]:
    projects = defaultdict(list)
    for row in session.execute(
        select(Member.user_id, Member.project_id, Member.role, Project.name.label("project"))
        .join(Project)
        .where(Member.user_id.in_([user.id for user in users]))
        .order_by(Project.id)
    ):
        projects[row.user_id].append(Membership.model_validate(row, from_attributes=True))
    return [
        UserOut(
            id=user.id,
            name=user.name,
            is_administrator=user.is_administrator,
            has_password=user.has_password,
            disabled=user.disabled,
            built_in=user.name == ADMINISTRATOR,
            projects=projects[user.id],
        )
        for user in users
    ]


def find_user(session: Session, *, user_id: int) -> User:
    """Locked, in a writing transaction."""
    user = lock_user(session, user_id=user_id)
    if user is None:
        raise NotFoundError(f"There is no user {user_id}.")
    return user


def change_user(session: Session, *, caller_id: int, user_id: int, change: UserChange) -> User:
    # First, because projects are locked before anything else.
    for project_id in _projects_lost(session, user_id, change):
        free_work(session, project_id=project_id, user_id=user_id)
    user = find_user(session, user_id=user_id)
    if change.disabled or change.is_administrator is False:
        if user.name == ADMINISTRATOR:
            raise ForbiddenError(f"The command line acts as {ADMINISTRATOR}, so it stays as it is.")
        if user.id == caller_id:
            raise ForbiddenError("Only another administrator can take your own access away.")
    for field, value in change.model_dump(exclude_none=True).items():
        setattr(user, field, value)
    theirs = delete(Invitation).where(Invitation.invited_by == user_id)
    if user.disabled:
        revoke_all(session, user_id=user_id, kinds=list(CredentialKind))
        session.execute(theirs)
    elif not user.is_administrator:
        session.execute(theirs.where(~MAKER_LEADS))
    return user


def _projects_lost(session: Session, user_id: int, change: UserChange) -> list[int]:
    user = session.get(User, user_id)
    theirs = set(session.scalars(select(Member.project_id).where(Member.user_id == user_id)))
    lost = theirs if change.disabled else set()
    if user and user.is_administrator and (change.disabled or change.is_administrator is False):
        lost = lost | (set(session.scalars(select(Project.id))) - theirs)
    return sorted(lost)
