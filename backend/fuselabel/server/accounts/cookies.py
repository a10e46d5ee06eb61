from fastapi import Request, Response
from sqlalchemy.orm import Session

from fuselabel.server.accounts.models import Credential, CredentialKind, User
from fuselabel.server.accounts.schemas import Account
from fuselabel.server.accounts.service import LIFETIMES, issue_secret, revoke

_PATHS = {CredentialKind.SESSION: "/", CredentialKind.KNOWN_BROWSER: "/api/session"}


def cookie_name(request: Request, kind: CredentialKind) -> str:
    """Browsers share cookies between ports, so two servers on one host need two names."""
    return f"fuselabel_{kind}_{request.url.port or ''}"


def cookie(request: Request, kind: CredentialKind) -> str:
    return request.cookies.get(cookie_name(request, kind), "")


def open_session(
    session: Session,
    *,
    user: User,
    request: Request,
    response: Response,
    opened_with: Credential | None = None,
) -> Account:
    """Sign the browser in, in place of whoever was."""
    for kind, path in _PATHS.items():
        revoke(session, secret=cookie(request, kind))
        response.set_cookie(
            cookie_name(request, kind),
            issue_secret(session, user_id=user.id, kind=kind, opened_with=opened_with),
            max_age=LIFETIMES[kind],
            path=path,
            httponly=True,
            samesite="strict",
            secure=request.headers.get("origin", "").startswith("https:"),
        )
    return Account.model_validate(user)
