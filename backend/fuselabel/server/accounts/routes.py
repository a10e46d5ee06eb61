from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from fuselabel.errors import NotSignedInError
from fuselabel.server.accounts import passwords, service, tokens
from fuselabel.server.accounts.cookies import cookie, cookie_name, open_session
from fuselabel.server.accounts.models import Credential, CredentialKind, User
from fuselabel.server.accounts.schemas import (
    Account,
    AccountName,
    IssuedToken,
    LinkToken,
    NewToken,
    PasswordChange,
    PasswordReset,
    SignIn,
    TokenOut,
)
from fuselabel.server.web.dependencies import CurrentCaller, CurrentServer

router = APIRouter(tags=["accounts"])

TokenId = Annotated[str, Path(pattern="^[0-9a-f]{64}$", description="From the list of tokens")]


@router.post("/session")
def sign_in(body: SignIn, request: Request, response: Response, server: CurrentServer) -> Account:
    """Trade a password, a sign-in link's token or an API token for a session cookie.

    After too many wrong passwords the answer is 429, with `Retry-After`.
    """
    if body.token is not None:
        kinds = (CredentialKind.SIGN_IN_LINK, CredentialKind.API_TOKEN)
        with server.database.write() as session:
            user = service.find_holder(session, secret=body.token, kinds=kinds, lock=True)
            if user is None:
                raise NotSignedInError("This link or token is not valid, or has expired.")
            token = session.get_one(Credential, service.digest_of(body.token))
            return open_session(
                session, user=user, request=request, response=response, opened_with=token
            )
    checked = passwords.check_sign_in(
        server.database,
        name=body.name or "",
        password=body.password or "",
        address=request.client.host if request.client else "",
        browser=cookie(request, CredentialKind.KNOWN_BROWSER),
    )
    with server.database.write() as session:
        user = passwords.lock_unchanged(session, checked=checked)
        return open_session(session, user=user, request=request, response=response)


@router.get("/session")
def who_am_i(caller: CurrentCaller, server: CurrentServer) -> Account:
    """The account that the token or the cookie belongs to."""
    with server.database.read() as session:
        return Account.model_validate(session.get_one(User, caller.id))


@router.delete("/session", status_code=204)
def sign_out(request: Request, response: Response, server: CurrentServer) -> None:
    """End this browser's session."""
    with server.database.write() as session:
        service.revoke(session, secret=cookie(request, CredentialKind.SESSION))
    response.delete_cookie(cookie_name(request, CredentialKind.SESSION))


@router.put("/account/password")
def change_password(
    body: PasswordChange,
    request: Request,
    response: Response,
    caller: CurrentCaller,
    server: CurrentServer,
) -> Account:
    """Set your password. Your other sessions end; your API tokens stay."""
    checked = passwords.check_current(server.database, user_id=caller.id, password=body.current)
    password_hash = passwords.hash_new(body.password, name=caller.name)
    with server.database.write() as session:
        user = passwords.lock_unchanged(session, checked=checked)
        passwords.replace(session, user=user, password_hash=password_hash)
        return open_session(session, user=user, request=request, response=response)


@router.post("/password-reset/preview")
def preview_password_reset(body: LinkToken, server: CurrentServer) -> AccountName:
    """Whose password a reset link would set. The link is not used up."""
    with server.database.read() as session:
        return AccountName(name=passwords.holder_of_reset(session, secret=body.token).name)


@router.post("/password-reset")
def reset_password(
    body: PasswordReset, request: Request, response: Response, server: CurrentServer
) -> Account:
    """Use up a reset link: set the password, end the account's sessions, and sign in."""
    name = preview_password_reset(body, server).name
    password_hash = passwords.hash_new(body.password, name=name)
    with server.database.write() as session:
        user = passwords.holder_of_reset(session, secret=body.token, lock=True)
        passwords.replace(session, user=user, password_hash=password_hash)
        return open_session(session, user=user, request=request, response=response)


@router.get("/account/tokens")
def list_tokens(caller: CurrentCaller, server: CurrentServer) -> list[TokenOut]:
    """Your API tokens, the newest first."""
    with server.database.read() as session:
        return tokens.list_tokens(session, user_id=caller.id)


@router.post("/account/tokens")
def create_token(body: NewToken, caller: CurrentCaller, server: CurrentServer) -> IssuedToken:
    """Make an API token. It may do whatever you may at the time of each call."""
    with server.database.write() as session:
        return tokens.create_token(session, user_id=caller.id, new=body)


@router.delete("/account/tokens/{token_id}", status_code=204)
def revoke_token(token_id: TokenId, caller: CurrentCaller, server: CurrentServer) -> None:
    """Revoke one of your tokens at once, and end the sessions that were opened with it."""
    with server.database.write() as session:
        tokens.revoke_token(session, user_id=caller.id, token_id=token_id)
