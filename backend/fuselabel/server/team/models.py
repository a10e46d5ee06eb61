from sqlalchemy import Double, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from fuselabel.server.accounts.models import User
from fuselabel.server.database.base import NEVER_REUSE_IDS, Base
from fuselabel.server.projects.models import Project


class Member(Base):
    __tablename__ = "members"

    user_id: Mapped[int] = mapped_column(ForeignKey(User.id, ondelete="CASCADE"), primary_key=True)
    project_id: Mapped[int] = mapped_column(
        ForeignKey(Project.id, ondelete="CASCADE"), primary_key=True
    )
    role: Mapped[str]


class Invitation(Base):
    """To a role in a project; with neither, to be an administrator. It names no account."""

    __tablename__ = "invitations"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(unique=True)
    project_id: Mapped[int | None] = mapped_column(ForeignKey(Project.id, ondelete="CASCADE"))
    role: Mapped[str | None]
    note: Mapped[str]
    invited_by: Mapped[int] = mapped_column(ForeignKey(User.id, ondelete="CASCADE"))
    expires_at: Mapped[float] = mapped_column(Double)


class ProjectMedia(Base):
    """The files that a project's frames name. No foreign keys: a push writes thousands of rows."""

    __tablename__ = "project_media"
    __table_args__ = ({"sqlite_with_rowid": False},)

    project_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    media_id: Mapped[str] = mapped_column(primary_key=True)


class Upload(Base):
    """Someone has shown that they hold a file, by sending its bytes."""

    __tablename__ = "uploads"

    media_id: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey(User.id, ondelete="CASCADE"), primary_key=True)
