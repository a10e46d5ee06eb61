from sqlalchemy import and_, delete, select
from sqlalchemy.orm import Session

from fuselabel.errors import ForbiddenError, NotFoundError
from fuselabel.server.accounts.caller import Caller, Role
from fuselabel.server.accounts.models import User
from fuselabel.server.database.dialects import replace_rows
from fuselabel.server.projects.setup import load_setup, lock_project
from fuselabel.server.team.models import Invitation, Member
from fuselabel.server.team.schemas import MemberOut


def role_of(session: Session, *, project_id: int, user_id: int) -> Role | None:
    """What someone may do in a project now: nothing if disabled, everything as administrator."""
    row = session.execute(
        select(User.is_administrator, Member.role)
        .outerjoin(Member, and_(Member.user_id == User.id, Member.project_id == project_id))
        .where(User.id == user_id, ~User.disabled)
    ).first()
    if row and row.is_administrator:
        return Role.LEAD
    return Role(row.role) if row and row.role else None


def list_members(session: Session, *, project_id: int) -> list[MemberOut]:
    load_setup(session, project_id=project_id)
    rows = session.execute(
        select(User.id, User.name, Member.role, User.disabled)
        .join(Member)
        .where(Member.project_id == project_id)
        .order_by(User.login)
    )
    return [MemberOut.model_validate(row, from_attributes=True) for row in rows]


def set_role(
    session: Session, *, caller: Caller, project_id: int, user_id: int, role: Role
) -> None:
    """A lead brings people in by invitation only, and so learns nothing of other accounts."""
    lock_project(session, project_id=project_id)
    user = session.get(User, user_id)
    if user is None or not caller.is_administrator:
        _check_may_change(session, caller, project_id, user_id)
    replace_rows(session, Member, [{"user_id": user_id, "project_id": project_id, "role": role}])
    _withdraw_invitations(session, project_id, user_id)


def remove_member(session: Session, *, caller: Caller, project_id: int, user_id: int) -> None:
    lock_project(session, project_id=project_id)
    _check_may_change(session, caller, project_id, user_id)
    session.execute(
        delete(Member).where(Member.project_id == project_id, Member.user_id == user_id)
    )
    _withdraw_invitations(session, project_id, user_id)


def _check_may_change(session: Session, caller: Caller, project_id: int, user_id: int) -> None:
    if session.get(Member, (user_id, project_id)) is None:
        raise NotFoundError(f"This project has no member {user_id}.")
    if user_id == caller.id and not caller.is_administrator:
        raise ForbiddenError("Only another lead or an administrator can change your role.")
    # Read again under the lock, so that two leads cannot remove each other at once.
    if role_of(session, project_id=project_id, user_id=caller.id) != Role.LEAD:
        raise ForbiddenError("You no longer lead this project.")


def _withdraw_invitations(session: Session, project_id: int, user_id: int) -> None:
    """Or a former lead could come back through a link of their own."""
    if role_of(session, project_id=project_id, user_id=user_id) != Role.LEAD:
        theirs = (Invitation.project_id == project_id, Invitation.invited_by == user_id)
        session.execute(delete(Invitation).where(*theirs))
