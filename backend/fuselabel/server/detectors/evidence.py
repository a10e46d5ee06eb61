"""Raw detections, read back as fusion's input."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel import fusion
from fuselabel.fusion.post_validation import with_votes
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.frames.models import Frame
from fuselabel.server.projects.setup import Setup
from fuselabel.server.second_looks.models import SecondLook


def load_evidence(
    session: Session, *, setup: Setup, frames: Collection[Frame]
) -> dict[int, fusion.Frame]:
    """With the votes of second looks, if the project uses them."""
    evidence = load_raw_evidence(session, setup=setup, frames=frames)
    if setup.project.post_validation:
        looks = select(SecondLook.frame_id, SecondLook.votes)
        for frame_id, votes in session.execute(looks.where(SecondLook.frame_id.in_(evidence))):
            evidence[frame_id] = with_votes(evidence[frame_id], setup.bank, _by_detector(votes))
    return evidence


def _by_detector(votes: Sequence[Mapping[str, Any]]) -> dict[int, fusion.Detections]:
    def column(detector_id: int, name: str) -> NDArray[Any]:
        return np.array([vote[name] for vote in votes if vote["detector_id"] == detector_id])

    return {
        i: fusion.Detections(column(i, "box"), column(i, "class_id"), column(i, "score"))
        for i in {vote["detector_id"] for vote in votes}
    }


def load_raw_evidence(
    session: Session, *, setup: Setup, frames: Collection[Frame]
) -> dict[int, fusion.Frame]:
    rows = session.execute(
        select(RawDetections.frame_id, RawDetections.detector_id, RawDetections.packed).where(
            RawDetections.frame_id.in_([frame.id for frame in frames])
        )
    )
    found: dict[int, dict[int, fusion.Detections]] = defaultdict(dict)
    for frame_id, detector_id, packed in rows:
        if mapper := setup.mappers.get(detector_id):
            found[frame_id][detector_id] = mapper.unpack(packed, setup.box_length)
    return {
        frame.id: fusion.Frame(detections=dict(sorted(found[frame.id].items())), size=frame.size)
        for frame in frames
    }
