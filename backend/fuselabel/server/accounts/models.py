import unicodedata
from enum import StrEnum

from sqlalchemy import Double, ForeignKey, false
from sqlalchemy.engine.default import DefaultExecutionContext
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.database.base import NEVER_REUSE_IDS, Base
from fuselabel.server.database.dialects import now


class CredentialKind(StrEnum):
    API_TOKEN = "api_token"
    SIGN_IN_LINK = "sign_in_link"
    SESSION = "session"
    RESET_LINK = "reset_link"
    # Opens nothing. It marks a browser that has signed in before: see attempts.py.
    KNOWN_BROWSER = "known_browser"


def login_of(name: str) -> str:
    """Names that differ only in case, spacing or Unicode spelling are one name."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _login_of_row(context: DefaultExecutionContext) -> str:
    return login_of(context.get_current_parameters()["name"])  # type: ignore[no-untyped-call]


class User(Base):
    __tablename__ = "users"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    is_administrator: Mapped[bool]
    login: Mapped[str | None] = mapped_column(index=True, unique=True, default=_login_of_row)
    password_hash: Mapped[str | None]
    disabled: Mapped[bool] = mapped_column(server_default=false())

    @property
    def has_password(self) -> bool:
        return self.password_hash is not None


class Credential(Base):
    """Only a digest is kept, so a copy of the database signs nobody in."""

    __tablename__ = "credentials"

    digest: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey(User.id, ondelete="CASCADE"), index=True)
    kind: Mapped[str]
    created_at: Mapped[float] = mapped_column(Double, default=now())
    expires_at: Mapped[float | None] = mapped_column(Double)
    name: Mapped[str | None]
    # The digest of the token that a session was traded for, with which it ends.
    opened_with: Mapped[str | None]


class PasswordAttempts(Base):
    __tablename__ = "password_attempts"

    key: Mapped[str] = mapped_column(primary_key=True)
    failures: Mapped[int]
    expires_at: Mapped[float] = mapped_column(Double)
