"""Tokens, links and sessions: random secrets, of which the database keeps a digest."""

import hashlib
import secrets
from collections.abc import Collection

from sqlalchemy import ColumnElement, and_, case, delete, insert, or_, select
from sqlalchemy.orm import Session

from fuselabel.server.accounts.models import Credential, CredentialKind, User
from fuselabel.server.database.dialects import now, upsert

ADMINISTRATOR = "admin"
DAY = 24 * 3600
LIFETIMES = {
    CredentialKind.SIGN_IN_LINK: DAY,
    CredentialKind.RESET_LINK: DAY,
    CredentialKind.SESSION: 30 * DAY,
    CredentialKind.KNOWN_BROWSER: 365 * DAY,
}
IS_CURRENT = or_(Credential.expires_at.is_(None), Credential.expires_at > now())
IS_VALID = and_(IS_CURRENT, ~User.disabled)


def ensure_administrator(session: Session) -> int:
    find = select(User.id).where(User.name == ADMINISTRATOR)
    if session.scalar(find) is None:
        values = {"name": ADMINISTRATOR, "is_administrator": True}
        session.execute(upsert(session, User).values(values).on_conflict_do_nothing())
    return session.scalars(find).one()


def new_secret() -> str:
    # The prefix keeps a token from starting with "-", which a command line reads as an option.
    return f"fl_{secrets.token_urlsafe(32)}"


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue_secret(
    session: Session,
    *,
    user_id: int,
    kind: CredentialKind,
    name: str | None = None,
    seconds: float | None = None,
    opened_with: Credential | None = None,
) -> str:
    session.execute(
        delete(Credential).where(Credential.user_id == user_id, Credential.expires_at < now())
    )
    secret, seconds = new_secret(), seconds or LIFETIMES.get(kind)
    expires_at: ColumnElement[float] | None = now() + seconds if seconds else None
    if opened_with and opened_with.kind == CredentialKind.API_TOKEN and opened_with.expires_at:
        # An expired token is no longer listed, so nobody could end what it had opened.
        last = opened_with.expires_at
        expires_at = case((now() + (seconds or 0) < last, expires_at), else_=last)
    session.execute(
        insert(Credential).values(
            digest=digest_of(secret),
            user_id=user_id,
            kind=kind,
            name=name,
            expires_at=expires_at,
            opened_with=opened_with.digest if opened_with else None,
        )
    )
    return secret


def find_holder(
    session: Session, *, secret: str, kinds: Collection[CredentialKind], lock: bool = False
) -> User | None:
    """With `lock`, what the secret then opens cannot cross its revocation."""
    holder = (
        select(User)
        .join(Credential)
        .where(Credential.digest == digest_of(secret), Credential.kind.in_(kinds), IS_VALID)
    )
    user = session.scalar(holder)
    if user and lock:
        lock_user(session, user_id=user.id)
        return session.scalar(holder)
    return user


def lock_user(session: Session, *, user_id: int) -> User | None:
    """Changes to one account's password and credentials take turns."""
    return session.get(User, user_id, with_for_update={"key_share": True}, populate_existing=True)


def revoke(session: Session, *, secret: str) -> None:
    session.execute(delete(Credential).where(Credential.digest == digest_of(secret)))


def revoke_all(session: Session, *, user_id: int, kinds: Collection[CredentialKind]) -> None:
    session.execute(
        delete(Credential).where(Credential.user_id == user_id, Credential.kind.in_(kinds))
    )
