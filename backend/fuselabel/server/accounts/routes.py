from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import StringConstraints

from fuselabel.errors import NotSignedInError
from fuselabel.server.accounts import service
from fuselabel.server.accounts.models import CredentialKind
from fuselabel.server.fields import StrictModel
from fuselabel.server.web.dependencies import CurrentCaller, CurrentServer
from fuselabel.server.web.guard import session_cookie_name

router = APIRouter(tags=["accounts"])


class SignIn(StrictModel):
    token: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]


@router.post("/session")
def sign_in(
    body: SignIn, request: Request, response: Response, server: CurrentServer
) -> service.Caller:
    """Trade a sign-in link's token, or an API token, for a session cookie."""
    kinds = (CredentialKind.SIGN_IN_LINK, CredentialKind.API_TOKEN)
    with server.database.write() as session:
        caller = service.identify(session, secret=body.token, kinds=kinds)
        if caller is None:
            raise NotSignedInError("This link or token is not valid, or has expired.")
        secret = service.issue_secret(session, user_id=caller.id, kind=CredentialKind.SESSION)
    response.set_cookie(
        session_cookie_name(request),
        secret,
        max_age=service.LIFETIMES[CredentialKind.SESSION],
        httponly=True,
        samesite="strict",
        secure=request.headers.get("origin", "").startswith("https:"),
    )
    return caller


@router.get("/session")
def who_am_i(caller: CurrentCaller) -> service.Caller:
    return caller


@router.delete("/session", status_code=204)
def sign_out(request: Request, response: Response, server: CurrentServer) -> None:
    name = session_cookie_name(request)
    with server.database.write() as session:
        service.revoke(session, secret=request.cookies.get(name, ""))
    response.delete_cookie(name)
