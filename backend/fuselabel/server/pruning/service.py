"""Reading and answering prompts."""

from sqlalchemy.orm import Session

from fuselabel.server.pruning.schemas import PrunePrompt


def open_prompts(session: Session, *, project_id: int) -> list[PrunePrompt]:
    return []
