from sqlalchemy import delete, func, or_, select
from sqlalchemy.orm import Session

from fuselabel.errors import ConflictError, NotFoundError
from fuselabel.server.accounts.models import Credential, CredentialKind
from fuselabel.server.accounts.schemas import IssuedToken, NewToken, TokenOut
from fuselabel.server.accounts.service import DAY, IS_CURRENT, digest_of, issue_secret, lock_user

MAX_TOKENS = 1_000
UNNAMED = "Command line"

_IS_TOKEN = Credential.kind == CredentialKind.API_TOKEN


def create_token(session: Session, *, user_id: int, new: NewToken) -> IssuedToken:
    lock_user(session, user_id=user_id)
    held = select(func.count()).where(Credential.user_id == user_id, _IS_TOKEN, IS_CURRENT)
    if session.scalars(held).one() >= MAX_TOKENS:
        raise ConflictError(f"An account can have {MAX_TOKENS:,} tokens. Revoke one first.")
    secret = issue_secret(
        session,
        user_id=user_id,
        kind=CredentialKind.API_TOKEN,
        name=new.name,
        seconds=new.days and new.days * DAY,
    )
    stored = _describe(session.get_one(Credential, digest_of(secret)))
    return IssuedToken(**stored.model_dump(), token=secret)


def list_tokens(session: Session, *, user_id: int) -> list[TokenOut]:
    tokens = select(Credential).where(Credential.user_id == user_id, _IS_TOKEN, IS_CURRENT)
    return [_describe(t) for t in session.scalars(tokens.order_by(Credential.created_at.desc()))]


def revoke_token(session: Session, *, user_id: int, token_id: str) -> None:
    lock_user(session, user_id=user_id)
    token = session.get(Credential, token_id)
    if token is None or (token.user_id, token.kind) != (user_id, CredentialKind.API_TOKEN):
        raise NotFoundError("This account has no such token.")
    it_and_its_sessions = or_(Credential.digest == token_id, Credential.opened_with == token_id)
    session.execute(delete(Credential).where(Credential.user_id == user_id, it_and_its_sessions))


def _describe(token: Credential) -> TokenOut:
    return TokenOut(
        id=token.digest,
        name=token.name or UNNAMED,
        created_at=token.created_at,
        expires_at=token.expires_at,
    )
