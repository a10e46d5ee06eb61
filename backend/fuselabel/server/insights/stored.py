"""The reports that the job makes and that requests read, and the lessons that they still lack."""

from typing import TypeVar

from pydantic import BaseModel
from sqlalchemy import Select, select, tuple_
from sqlalchemy.orm import Session

from fuselabel.server.database.dialects import now, upsert
from fuselabel.server.insights.models import Scoreboard, ScoreReport
from fuselabel.server.learning.models import Lesson

Report = TypeVar("Report", bound=BaseModel)


def unscored(project_id: int, board: Scoreboard | None) -> Select[int, int]:
    """Versions are given out under a lock, so no lesson is ever committed behind the cursor."""
    order = (Lesson.version, Lesson.frame_id)
    query = select(*order).where(Lesson.project_id == project_id).order_by(*order)
    return (
        query.where(tuple_(*order) > (board.last_version, board.last_frame_id)) if board else query
    )


def store_report(
    session: Session, *, project_id: int, turn: int, report: BaseModel, rest: float = 0
) -> None:
    """Unless a later one is there."""
    values = {"turn": turn, "due_at": now() + rest, "content": report.model_dump_json().encode()}
    session.execute(
        upsert(session, ScoreReport)
        .values(project_id=project_id, name=type(report).__name__, **values)
        .on_conflict_do_update(
            index_elements=["project_id", "name"], set_=values, where=ScoreReport.turn <= turn
        )
    )


def load_report(session: Session, *, project_id: int, name: str) -> ScoreReport | None:
    return session.get(ScoreReport, (project_id, name))


def read_report(session: Session, *, project_id: int, kind: type[Report]) -> Report | None:
    stored = load_report(session, project_id=project_id, name=kind.__name__)
    return kind.model_validate_json(stored.content) if stored else None
