from collections.abc import Callable

from sqlalchemy import select, update

from fuselabel.errors import NotFoundError
from fuselabel.server.database.connection import Database
from fuselabel.server.explore.long_jobs import describe_failure
from fuselabel.server.rounds.models import Round, RoundState
from fuselabel.server.rounds.picking import read_project
from fuselabel.server.rounds.schemas import RoundSettings
from fuselabel.server.rounds.service import store_picks
from fuselabel.server.webhooks.events import Event
from fuselabel.server.webhooks.milestones import announce_round

IS_COMPUTING = Round.state == RoundState.COMPUTING


def compute_rounds(database: Database, project_id: int) -> None:
    """Compute each round that waits, the oldest first. Safe to run twice, even at once."""
    waiting = select(Round).where(Round.project_id == project_id, IS_COMPUTING).order_by(Round.id)
    while True:
        with database.read() as session:
            entry = session.scalar(waiting.limit(1))
        if entry is None:
            return
        compute_round(database, entry)


def compute_round(
    database: Database, entry: Round, on_step: Callable[[str], None] = lambda _: None
) -> None:
    """Leave the round as a preview, or as failed with the cause."""
    unfinished = (Round.id == entry.id) & IS_COMPUTING

    def record(**values: str) -> bool:
        with database.write() as session:
            changing = update(Round).where(unfinished).values(**values)
            return session.scalar(changing.returning(Round.id)) is not None

    def report(step: str) -> None:
        if not record(message=step):
            raise NotFoundError("The round was deleted, which ends the work on it.")
        on_step(step)

    try:
        settings = RoundSettings.model_validate(entry.settings)
        picker = read_project(
            database, project_id=entry.project_id, settings=settings, report=report
        )
        picks = picker.pick()
        with database.write() as session:
            if current := session.scalar(select(Round).where(unfinished).with_for_update()):
                store_picks(session, entry=current, picks=picks, outcome=picker.outcome)
                announce_round(session, entry=current, event=Event.ROUND_PICKED)
    except Exception as error:
        record(state=RoundState.FAILED, message=describe_failure(error))
