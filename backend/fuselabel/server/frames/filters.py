"""The filters of the frame list. Each has an index, so a page costs the same in any project."""

from unicodedata import normalize

from sqlalchemy import ColumnElement, Index, literal_column, or_

from fuselabel.server.frames.models import Frame
from fuselabel.server.frames.schemas import FrameQuery

# SQLite uses a partial index only if the query spells out its constants.
_IS_FLAGGED = Frame.flagged_count > literal_column("0")
_IS_DONE = Frame.status == literal_column("'done'")
_HAS_FAILED = Frame.error.is_not(None)

for _name, _columns, _where in (
    ("ix_frames_flagged", (), _IS_FLAGGED),
    ("ix_frames_failed", (), _HAS_FAILED),
    ("ix_frames_listed_by_scene", (Frame.scene,), Frame.scene.is_not(None)),
    ("ix_frames_listed_by_assignee", (Frame.assigned_to,), Frame.assigned_to.is_not(None)),
    ("ix_frames_listed_by_approval", (Frame.approved,), _IS_DONE),
):
    Index(
        _name, Frame.project_id, *_columns, Frame.id, postgresql_where=_where, sqlite_where=_where
    )


def conditions_of(query: FrameQuery) -> list[ColumnElement[bool]]:
    conditions: list[ColumnElement[bool]] = []
    if query.status:
        conditions.append(Frame.status == query.status)
    if query.flagged:
        conditions.append(_IS_FLAGGED)
    if query.failed:
        conditions.append(_HAS_FAILED)
    if query.approved is not None:
        conditions += [_IS_DONE, Frame.approved == query.approved]
    if query.assigned_to is not None:
        conditions.append(Frame.assigned_to == query.assigned_to)
    if query.scene:
        conditions.append(Frame.scene == query.scene)
    if query.search:
        spellings = {normalize("NFC", query.search), normalize("NFD", query.search)}
        conditions.append(or_(*(Frame.name.icontains(s, autoescape=True) for s in spellings)))
    return conditions
