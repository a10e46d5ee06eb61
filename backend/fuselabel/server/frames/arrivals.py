"""What follows when more detections arrive for frames that already exist."""

from collections.abc import Sequence

from sqlalchemy import update
from sqlalchemy.orm import Session

from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue
from fuselabel.server.labelling.models import Proposal
from fuselabel.server.learning.lessons import relearn
from fuselabel.server.projects.setup import Setup

# Detections arrive frame by frame; waiting lets one job serve many of them.
REFIT_DELAY_SECONDS = 15
PREVIEW_DELAY_SECONDS = 0.5


def detections_arrived(session: Session, *, setup: Setup, frames: Sequence[Frame]) -> None:
    """The frames must be locked. People's boxes are never touched."""
    if checked := [frame for frame in frames if frame.revision]:
        relearn(session, setup=setup, frames=checked)
        enqueue(session, project_id=setup.id, kind=JobKind.REFIT, delay=REFIT_DELAY_SECONDS)
    if unchecked := [frame.id for frame in frames if not frame.revision]:
        opened = update(Proposal).where(Proposal.frame_id.in_(unchecked))
        session.execute(opened.values(lacks_detections=True))
    if waiting := [frame for frame in frames if frame.status == FrameStatus.TODO]:
        for frame in waiting:
            frame.preview = None
        enqueue(session, project_id=setup.id, kind=JobKind.PREVIEW, delay=PREVIEW_DELAY_SECONDS)
