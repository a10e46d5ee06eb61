"""Whether a project has what a round needs, asked before a job is spent on it."""

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from fuselabel.errors import ConflictError, InputError
from fuselabel.server.embeddings.models import Embedder, PhotoVector
from fuselabel.server.embeddings.status import why_no_text
from fuselabel.server.frames.models import Frame
from fuselabel.server.projects.setup import Setup
from fuselabel.server.rounds.census import IS_LEFT
from fuselabel.server.rounds.schemas import RoundSettings


def check_round(session: Session, *, setup: Setup, settings: RoundSettings) -> None:
    frames = exists().where(Frame.project_id == setup.id)
    if not session.scalar(select(frames.where(IS_LEFT))):
        raise ConflictError("No frame is left to pick. Add frames, or withdraw a round.")
    in_scenes = frames.where(IS_LEFT, Frame.scene.is_not(None))
    if settings.unit == "scenes" and not session.scalar(select(in_scenes)):
        raise InputError("No frame that is left belongs to a scene, so pick frames instead.")
    if settings.strategy not in ("open-world", "closed-world"):
        return
    if not session.scalar(select(exists().where(PhotoVector.project_id == setup.id))):
        raise ConflictError(
            f"The strategy {settings.strategy} needs embeddings, and no image has one yet. "
            "The Explore page shows the embedder's state."
        )
    if settings.strategy == "closed-world":
        if reason := why_no_text(session.get(Embedder, setup.id)):
            raise ConflictError(f"Closed-world mining needs the classes' texts embedded. {reason}")
        classes_left_out(setup, settings)


def classes_left_out(setup: Setup, settings: RoundSettings) -> set[int]:
    for name in settings.leave_out:
        if name not in setup.class_ids:
            raise InputError(f"The project has no class {name!r}: {', '.join(setup.prompts)}.")
    left_out = {setup.class_ids[name] for name in settings.leave_out}
    if not setup.bank.class_set - left_out:
        raise InputError("Closed-world mining needs at least one class that is not left out.")
    return left_out
