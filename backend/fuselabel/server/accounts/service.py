import hashlib
import secrets
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import delete, insert, or_, select
from sqlalchemy.orm import Session

from fuselabel.server.accounts.models import Credential, CredentialKind, User
from fuselabel.server.database.dialects import now, upsert

ADMINISTRATOR = "admin"
DAY = 24 * 3600
LIFETIMES = {CredentialKind.SIGN_IN_LINK: DAY, CredentialKind.SESSION: 30 * DAY}


@dataclass(frozen=True)
class Caller:
    id: int
    name: str


def ensure_administrator(session: Session) -> int:
    find = select(User.id).where(User.name == ADMINISTRATOR)
    if session.scalar(find) is None:
        values = {"name": ADMINISTRATOR, "is_administrator": True}
        session.execute(upsert(session, User).values(values).on_conflict_do_nothing())
    return session.scalars(find).one()


def issue_secret(session: Session, *, user_id: int, kind: CredentialKind) -> str:
    session.execute(delete(Credential).where(Credential.expires_at < now()))
    # The prefix keeps a token from starting with "-", which a command line reads as an option.
    secret = f"fl_{secrets.token_urlsafe(32)}"
    expires_at = now() + LIFETIMES[kind] if kind in LIFETIMES else None
    session.execute(
        insert(Credential).values(
            digest=_digest(secret), user_id=user_id, kind=kind, expires_at=expires_at
        )
    )
    return secret


def identify(session: Session, *, secret: str, kinds: Collection[CredentialKind]) -> Caller | None:
    row = session.execute(
        select(User.id, User.name, Credential.kind)
        .join(Credential)
        .where(
            Credential.digest == _digest(secret),
            or_(Credential.expires_at.is_(None), Credential.expires_at > now()),
        )
    ).first()
    return Caller(row.id, row.name) if row and row.kind in kinds else None


def revoke(session: Session, *, secret: str) -> None:
    session.execute(delete(Credential).where(Credential.digest == _digest(secret)))


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
