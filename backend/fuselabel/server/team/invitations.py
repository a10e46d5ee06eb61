"""The only way to an account. A link works once, and only while its maker could make it again."""

from sqlalchemy import and_, delete, exists, func, insert, or_, select
from sqlalchemy.orm import Session

from fuselabel.errors import ConflictError, NotFoundError
from fuselabel.server.accounts.caller import Role
from fuselabel.server.accounts.models import User, login_of
from fuselabel.server.accounts.service import DAY, digest_of, new_secret
from fuselabel.server.database.dialects import now, replace_rows, upsert
from fuselabel.server.projects.models import Project
from fuselabel.server.projects.setup import load_setup, lock_project
from fuselabel.server.team.models import Invitation, Member
from fuselabel.server.team.schemas import InvitationOut, InvitationPreview, NewInvitation

MAX_OPEN = 500
GONE = "This invitation has expired, or was used or withdrawn. Ask for a new one."

MAKER_LEADS = exists().where(
    Member.user_id == Invitation.invited_by,
    Member.project_id == Invitation.project_id,
    Member.role == Role.LEAD,
)
_IS_OPEN = and_(
    Invitation.expires_at > now(), ~User.disabled, or_(User.is_administrator, MAKER_LEADS)
)
_OPEN = (
    select(
        Invitation.id,
        Invitation.project_id,
        Invitation.role,
        Invitation.note,
        Invitation.expires_at,
        User.name.label("invited_by"),
        Project.name.label("project"),
    )
    .join_from(Invitation, User)
    .outerjoin(Project, Project.id == Invitation.project_id)
    .where(_IS_OPEN)
)


def invite(
    session: Session, *, user_id: int, project_id: int | None, role: Role | None, new: NewInvitation
) -> tuple[InvitationOut, str]:
    """Return the invitation and its secret."""
    if project_id is not None:
        lock_project(session, project_id=project_id)
    here = Invitation.project_id == project_id
    session.execute(delete(Invitation).where(here, Invitation.expires_at <= now()))
    if session.scalars(select(func.count()).where(here)).one() >= MAX_OPEN:
        raise ConflictError(f"{MAX_OPEN} invitations are open. Withdraw some first.")
    secret = new_secret()
    session.execute(
        insert(Invitation).values(
            digest=digest_of(secret),
            project_id=project_id,
            role=role,
            note=new.note or "",
            invited_by=user_id,
            expires_at=now() + new.days * DAY,
        )
    )
    row = session.execute(_OPEN.where(Invitation.digest == digest_of(secret))).first()
    if row is None:
        raise ConflictError("You may no longer invite people.")
    return InvitationOut.model_validate(row, from_attributes=True), secret


def list_open(session: Session, *, project_id: int | None) -> list[InvitationOut]:
    if project_id is not None:
        load_setup(session, project_id=project_id)
    rows = session.execute(_OPEN.where(Invitation.project_id == project_id).order_by(Invitation.id))
    return [InvitationOut.model_validate(row, from_attributes=True) for row in rows]


def withdraw(session: Session, *, project_id: int | None, invitation_id: int) -> None:
    this = delete(Invitation).where(
        Invitation.id == invitation_id, Invitation.project_id == project_id
    )
    if session.scalar(this.returning(Invitation.id)) is None:
        raise NotFoundError("There is no such invitation; it may have been used.")


def preview(session: Session, *, secret: str) -> InvitationPreview:
    row = session.execute(_OPEN.where(Invitation.digest == digest_of(secret))).first()
    if row is None:
        raise NotFoundError(GONE)
    return InvitationPreview.model_validate(row, from_attributes=True)


def create_account(session: Session, *, name: str, password_hash: str) -> User:
    values = {"name": name, "login": login_of(name), "password_hash": password_hash}
    new = upsert(session, User).values(**values, is_administrator=False).on_conflict_do_nothing()
    user_id = session.scalar(new.returning(User.id))
    if user_id is None:
        raise ConflictError(f"The name {name!r} is taken. If it is yours, sign in to accept.")
    return session.get_one(User, user_id)


def accept(session: Session, *, secret: str, user: User) -> InvitationPreview:
    """Use the invitation up. It never lowers a role."""
    offer = preview(session, secret=secret)
    if offer.project_id is not None:
        lock_project(session, project_id=offer.project_id)
    use_up = delete(Invitation).where(Invitation.digest == digest_of(secret))
    if session.scalar(use_up.returning(Invitation.id)) is None:
        raise NotFoundError(GONE)
    if offer.role is None:
        user.is_administrator = True
        return offer
    member = session.get(Member, (user.id, offer.project_id))
    if member is None or offer.role.includes(Role(member.role)):
        row = {"user_id": user.id, "project_id": offer.project_id, "role": offer.role}
        replace_rows(session, Member, [row])
    return offer
