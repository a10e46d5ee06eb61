"""PostgreSQL's statistics, renewed after a large push.

Until it has seen a project's frames, it sorts them all to find the first few. Autovacuum would look
a minute later, and not at all if the project is small beside the others.
"""

from sqlalchemy import func, select, text
from sqlalchemy.orm import Session

from fuselabel.server.database.connection import Database
from fuselabel.server.frames.models import Frame
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue

LARGE_PUSH = 100
DELAY_SECONDS = 1
TOLERATED_FACTOR = 2

_EXPECTED = text("EXPLAIN (FORMAT JSON) SELECT 1 FROM frames WHERE project_id = :project_id")


def frames_added(session: Session, *, project_id: int, count: int) -> None:
    if count >= LARGE_PUSH and session.get_bind().dialect.name == "postgresql":
        enqueue(session, project_id=project_id, kind=JobKind.ANALYSE, delay=DELAY_SECONDS)


def renew_statistics(database: Database, project_id: int) -> None:
    with database.read() as session:
        if session.get_bind().dialect.name != "postgresql":
            return  # The job came here in a backup.
        [plan] = session.scalars(_EXPECTED, {"project_id": project_id}).one()
        too_many = TOLERATED_FACTOR * plan["Plan"]["Plan Rows"]
        frames = select(Frame.id).where(Frame.project_id == project_id).limit(too_many).subquery()
        if session.scalar(select(func.count()).select_from(frames)) == too_many:
            session.execute(text("ANALYZE (SKIP_LOCKED) frames, detections, jobs"))
