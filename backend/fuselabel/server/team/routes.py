import time

from fastapi import APIRouter, Request, Response

from fuselabel.errors import ConflictError
from fuselabel.server.accounts import passwords, tokens
from fuselabel.server.accounts.caller import Caller, Role
from fuselabel.server.accounts.cookies import open_session
from fuselabel.server.accounts.links import link_to
from fuselabel.server.accounts.models import CredentialKind, User
from fuselabel.server.accounts.routes import TokenId
from fuselabel.server.accounts.schemas import Account, Link, LinkToken, TokenOut
from fuselabel.server.accounts.service import LIFETIMES
from fuselabel.server.context import Server
from fuselabel.server.fields import MAX_ID, Page
from fuselabel.server.review.assignment import free_work
from fuselabel.server.team import invitations, members, users
from fuselabel.server.team.schemas import (
    Acceptance,
    InvitationOut,
    InvitationPreview,
    IssuedInvitation,
    MemberChange,
    MemberOut,
    NewInvitation,
    NewProjectInvitation,
    UserChange,
    UserOut,
)
from fuselabel.server.web.dependencies import CurrentCaller, CurrentServer, Cursor, Limit, PathId

router = APIRouter(tags=["team"])


@router.get("/projects/{project_id}/members")
def list_members(project_id: PathId, server: CurrentServer) -> list[MemberOut]:
    """The project's team, by name. Administrators lead every project without being listed."""
    with server.database.read() as session:
        return members.list_members(session, project_id=project_id)


@router.put("/projects/{project_id}/members/{user_id}", status_code=204)
def set_member_role(
    project_id: PathId,
    user_id: PathId,
    body: MemberChange,
    caller: CurrentCaller,
    server: CurrentServer,
) -> None:
    """Change another member's role. An administrator can also add any user this way."""
    with server.database.write() as session:
        members.set_role(
            session, caller=caller, project_id=project_id, user_id=user_id, role=body.role
        )


@router.delete("/projects/{project_id}/members/{user_id}", status_code=204)
def remove_member(
    project_id: PathId, user_id: PathId, caller: CurrentCaller, server: CurrentServer
) -> None:
    """Take someone off the team, and free their leases and assignments. Their labels stay."""
    with server.database.write() as session:
        members.remove_member(session, caller=caller, project_id=project_id, user_id=user_id)
        free_work(session, project_id=project_id, user_id=user_id)


@router.post("/projects/{project_id}/invitations")
def invite_member(
    project_id: PathId,
    body: NewProjectInvitation,
    request: Request,
    caller: CurrentCaller,
    server: CurrentServer,
) -> IssuedInvitation:
    """Make a link that gives one person a role in the project. No mail is sent."""
    return _invite(request, server, caller, project_id, body.role, body)


@router.get("/projects/{project_id}/invitations")
def list_invitations(project_id: PathId, server: CurrentServer) -> list[InvitationOut]:
    """The project's invitations that can still be accepted."""
    with server.database.read() as session:
        return invitations.list_open(session, project_id=project_id)


@router.delete("/projects/{project_id}/invitations/{invitation_id}", status_code=204)
def withdraw_invitation(project_id: PathId, invitation_id: PathId, server: CurrentServer) -> None:
    """Make an invitation's link stop working."""
    with server.database.write() as session:
        invitations.withdraw(session, project_id=project_id, invitation_id=invitation_id)


@router.post("/invitations/preview")
def preview_invitation(body: LinkToken, server: CurrentServer) -> InvitationPreview:
    """What an invitation offers. It is not used up."""
    with server.database.read() as session:
        return invitations.preview(session, secret=body.token)


@router.post("/invitations/accept")
def accept_invitation(
    body: Acceptance, request: Request, response: Response, server: CurrentServer
) -> Account:
    """Use up an invitation: make an account with the role that it offers, and sign in."""
    preview_invitation(body, server)
    password_hash = passwords.hash_new(body.password, name=body.name)
    with server.database.write() as session:
        user = invitations.create_account(session, name=body.name, password_hash=password_hash)
        invitations.accept(session, secret=body.token, user=user)
        return open_session(session, user=user, request=request, response=response)


@router.post("/invitations/join")
def join_by_invitation(
    body: LinkToken, caller: CurrentCaller, server: CurrentServer
) -> InvitationPreview:
    """Use up an invitation for the account that you already have."""
    with server.database.write() as session:
        return invitations.accept(session, secret=body.token, user=session.get_one(User, caller.id))


@router.post("/administrator-invitations")
def invite_administrator(
    body: NewInvitation, request: Request, caller: CurrentCaller, server: CurrentServer
) -> IssuedInvitation:
    """Make a link that makes one person an administrator."""
    return _invite(request, server, caller, None, None, body)


@router.get("/administrator-invitations")
def list_administrator_invitations(server: CurrentServer) -> list[InvitationOut]:
    """The invitations to be an administrator that can still be accepted."""
    with server.database.read() as session:
        return invitations.list_open(session, project_id=None)


@router.delete("/administrator-invitations/{invitation_id}", status_code=204)
def withdraw_administrator_invitation(invitation_id: PathId, server: CurrentServer) -> None:
    """Make an invitation's link stop working."""
    with server.database.write() as session:
        invitations.withdraw(session, project_id=None, invitation_id=invitation_id)


@router.get("/users")
def list_users(server: CurrentServer, cursor: Cursor = "", limit: Limit = 100) -> Page[UserOut]:
    """Every account, with its roles."""
    with server.database.read() as session:
        return users.list_users(session, after=min(int(cursor or 0), MAX_ID), limit=limit)


@router.patch("/users/{user_id}")
def change_user(
    user_id: PathId, body: UserChange, caller: CurrentCaller, server: CurrentServer
) -> UserOut:
    """Disable or enable another account, or give or take the administrator's rights."""
    with server.database.write() as session:
        user = users.change_user(session, caller_id=caller.id, user_id=user_id, change=body)
        return users.describe_users(session, users=[user])[0]


@router.post("/users/{user_id}/password-reset")
def issue_password_reset(user_id: PathId, request: Request, server: CurrentServer) -> Link:
    """Make a link with which the person sets a new password. The old one works until then."""
    with server.database.write() as session:
        user = users.find_user(session, user_id=user_id)
        if user.disabled:
            raise ConflictError(f"{user.name} is disabled. Enable the account first.")
        secret = passwords.issue_reset(session, user=user)
    expires_at = time.time() + LIFETIMES[CredentialKind.RESET_LINK]
    return Link(url=_link(request, server, "reset", secret), expires_at=expires_at)


@router.get("/users/{user_id}/tokens")
def list_user_tokens(user_id: PathId, server: CurrentServer) -> list[TokenOut]:
    """Anyone's API tokens, those that `fuselabel token` printed included."""
    with server.database.read() as session:
        users.find_user(session, user_id=user_id)
        return tokens.list_tokens(session, user_id=user_id)


@router.delete("/users/{user_id}/tokens/{token_id}", status_code=204)
def revoke_user_token(user_id: PathId, token_id: TokenId, server: CurrentServer) -> None:
    """Revoke anyone's token at once, and end the sessions that were opened with it."""
    with server.database.write() as session:
        tokens.revoke_token(session, user_id=user_id, token_id=token_id)


def _invite(
    request: Request,
    server: Server,
    caller: Caller,
    project_id: int | None,
    role: Role | None,
    new: NewInvitation,
) -> IssuedInvitation:
    with server.database.write() as session:
        made, secret = invitations.invite(
            session, user_id=caller.id, project_id=project_id, role=role, new=new
        )
    return IssuedInvitation(**made.model_dump(), url=_link(request, server, "join", secret))


def _link(request: Request, server: Server, page: str, secret: str) -> str:
    as_reached = request.headers.get("origin") or str(request.base_url)
    return link_to(server.settings, as_reached, page, secret)
