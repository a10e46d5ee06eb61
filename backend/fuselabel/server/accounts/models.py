from enum import StrEnum

from sqlalchemy import Double, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.database.base import NEVER_REUSE_IDS, Base
from fuselabel.server.database.dialects import now


class CredentialKind(StrEnum):
    API_TOKEN = "api_token"
    SIGN_IN_LINK = "sign_in_link"
    SESSION = "session"


class User(Base):
    __tablename__ = "users"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    is_administrator: Mapped[bool]


class Credential(Base):
    """Only a digest is kept, so a copy of the database signs nobody in."""

    __tablename__ = "credentials"

    digest: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey(User.id, ondelete="CASCADE"))
    kind: Mapped[str]
    created_at: Mapped[float] = mapped_column(Double, default=now())
    expires_at: Mapped[float | None] = mapped_column(Double)
