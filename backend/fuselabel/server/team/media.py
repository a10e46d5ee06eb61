"""Files are shared by hash, but knowing a hash gives nobody the file."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, SQLColumnExpression, exists, or_, select, true
from sqlalchemy.orm import Session, aliased

from fuselabel.server.accounts.caller import Caller
from fuselabel.server.database.statements import insert_many
from fuselabel.server.media.models import Media
from fuselabel.server.team.models import Member, ProjectMedia, Upload


def may_read(
    user_id: int | SQLColumnExpression[int], media_id: SQLColumnExpression[str]
) -> ColumnElement[bool]:
    """The file is in one of the person's projects, or they have uploaded it themselves."""
    member = aliased(Member)
    in_a_project = select(member.project_id).where(
        member.user_id == user_id,
        ProjectMedia.project_id == member.project_id,
        ProjectMedia.media_id == media_id,
    )
    uploaded = exists().where(Upload.media_id == media_id, Upload.user_id == user_id)
    return or_(
        in_a_project.correlate_except(member, ProjectMedia).exists(),
        uploaded.correlate_except(Upload),
    )


def readable_by(caller: Caller | None) -> ColumnElement[bool]:
    """A condition on `Media`. No caller means the operator, or the server itself."""
    return true() if caller is None or caller.is_administrator else may_read(caller.id, Media.id)


def admit(session: Session, *, project_id: int, media_ids: Collection[str]) -> None:
    """Let the project's members read these files."""
    if media_ids:
        rows = [{"project_id": project_id, "media_id": media_id} for media_id in sorted(media_ids)]
        insert_many(session, ProjectMedia, rows, new_only=["project_id"])


def note_uploads(session: Session, *, caller: Caller, media_ids: Collection[str]) -> None:
    """Whoever has sent a file's bytes may read it."""
    if media_ids and not caller.is_administrator:
        rows = [{"media_id": media_id, "user_id": caller.id} for media_id in sorted(media_ids)]
        insert_many(session, Upload, rows, new_only=["media_id"])
