"""Holding a request to its route's rule, with one query."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import BigInteger, String, bindparam, null, select
from sqlalchemy.orm import Session

from fuselabel.errors import ForbiddenError, NotFoundError, NotSignedInError
from fuselabel.server.accounts.caller import Caller, Role
from fuselabel.server.accounts.models import Credential, CredentialKind, User
from fuselabel.server.accounts.service import IS_VALID, digest_of
from fuselabel.server.database.preparing import prepared
from fuselabel.server.database.statements import run
from fuselabel.server.fields import MAX_BIG_ID
from fuselabel.server.frames.models import Frame
from fuselabel.server.team.media import may_read
from fuselabel.server.team.models import Member
from fuselabel.server.web.access import Rule

SIGN_IN = "Sign in, or send `Authorization: Bearer TOKEN`."
NO_ID = -1

# A row for each of the caller's projects. The last column answers for the path's frame or file.
_CALLER = (
    select(User.id, User.name, User.is_administrator, Member.project_id, Member.role)
    .join_from(Credential, User)
    .outerjoin(Member)
    .where(Credential.digest == bindparam("digest"), Credential.kind == bindparam("kind"), IS_VALID)
)
_PROJECT_OF_FRAME = select(Frame.project_id).where(Frame.id == bindparam("of", type_=BigInteger))
_ALONE = prepared(_CALLER.add_columns(null()))
_WITH_FRAME = prepared(_CALLER.add_columns(_PROJECT_OF_FRAME.scalar_subquery()))
_WITH_MEDIA = prepared(_CALLER.add_columns(may_read(User.id, bindparam("of", type_=String))))


def admit(
    session: Session,
    *,
    secret: str,
    kind: CredentialKind,
    rule: Rule | Role,
    path: Mapping[str, str],
    expected_id: str | None,
) -> Caller:
    """What lies outside the caller's projects gets the same answer as what does not exist."""
    query, values = _ALONE, dict[str, Any](digest=digest_of(secret), kind=kind)
    if rule == Rule.MEDIA_READER:
        media_id = path["media_id"]
        query, values["of"] = _WITH_MEDIA, media_id if media_id.isalnum() else ""
    elif "frame_id" in path:
        query, values["of"] = _WITH_FRAME, _number(path["frame_id"])
    rows: Sequence[Any] = run(session, query, **values).all()
    if not rows:
        raise NotSignedInError(SIGN_IN)
    user_id, name, is_administrator, _, _, found = rows[0]
    if expected_id not in (None, str(user_id)):
        raise NotSignedInError(f"This browser is now signed in as {name}.")
    roles = {row.project_id: Role(row.role) for row in rows if row.role}
    caller = Caller(user_id, name, is_administrator, roles)
    if is_administrator or rule == Rule.SIGNED_IN:
        return caller
    if isinstance(rule, Role):
        _check_role(caller, rule, path, project_of_frame=found)
    elif rule == Rule.MEDIA_READER:
        if not found:
            raise NotFoundError(f"There is no file with the id {path['media_id']}.")
    elif rule != Rule.ANY_LEAD or Role.LEAD not in roles.values():
        raise ForbiddenError(f"This is for {rule} only.")
    return caller


def _check_role(
    caller: Caller, needed: Role, path: Mapping[str, str], *, project_of_frame: int | None
) -> None:
    project_id = _number(path["project_id"]) if "project_id" in path else project_of_frame
    held = None if project_id is None else caller.role_in(project_id)
    if held is None and "project_id" in path:
        raise NotFoundError(f"There is no project {path['project_id']}.")
    if held is None or ("frame_id" in path and project_of_frame != project_id):
        raise NotFoundError(f"There is no frame {path.get('frame_id')}.")
    if not held.includes(needed):
        raise ForbiddenError(f"This takes a {needed}, and you are this project's {held}.")


def _number(text: str) -> int:
    """Plain digits only. The routes also read "+1" and "1.0", which must not pass unchecked."""
    plain = text.isascii() and text.isdigit() and len(text) < len(str(MAX_BIG_ID))
    return int(text) if plain else NO_ID
