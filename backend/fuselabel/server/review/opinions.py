"""What the bank made of submitted frames, to hold their labels against."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.server.frames.models import Frame
from fuselabel.server.labelling.models import Proposal
from fuselabel.server.labelling.proposals import fuse_unstored
from fuselabel.server.projects.setup import Setup
from fuselabel.server.review.doubts import Opinion


def stored_opinion(proposal: Proposal | None, *, imported: bool = False) -> Opinion | None:
    """None if the frame was never opened, or was labelled before any detections came."""
    if proposal is None or not (proposal.shown or proposal.candidates):
        return None
    return Opinion(proposal.shown, proposal.candidates, not (proposal.blind or imported))


def load_opinions(session: Session, *, setup: Setup, frames: Sequence[Frame]) -> dict[int, Opinion]:
    """By frame id. The stored proposal is best, as it was made before the labels were learned."""
    query = select(Proposal).where(Proposal.frame_id.in_([frame.id for frame in frames]))
    proposals = {proposal.frame_id: proposal for proposal in session.scalars(query)}
    opinions = {
        frame.id: opinion
        for frame in frames
        if (opinion := stored_opinion(proposals.get(frame.id), imported=not frame.annotator_id))
    }
    lacking = [frame for frame in frames if frame.id not in opinions]
    fused = fuse_unstored(session, setup=setup, frames=lacking) if lacking else {}
    return opinions | {i: Opinion(*lists, was_seen=False) for i, lists in fused.items()}
