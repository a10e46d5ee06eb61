"""Raw detections, read back as fusion's input."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from fuselabel import fusion
from fuselabel.fusion.post_validation import with_votes
from fuselabel.geometry import CUBOID, Floats
from fuselabel.server.cues.models import Cues
from fuselabel.server.cues.packing import unpack_cues
from fuselabel.server.database.preparing import prepared
from fuselabel.server.database.statements import run
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.frames.models import Frame
from fuselabel.server.projects.setup import Setup
from fuselabel.server.second_looks.models import SecondLook

StoredCues = Mapping[tuple[int, int], Floats | None]
"""By frame id and detector id."""

_PACKED = select(RawDetections.frame_id, RawDetections.detector_id, RawDetections.packed)
_OF_ONE = prepared(_PACKED.where(RawDetections.frame_id == bindparam("frame_id")))
_OF_MANY = _PACKED.where(RawDetections.frame_id.in_(bindparam("frame_ids", expanding=True)))


def load_evidence(
    session: Session, *, setup: Setup, frames: Collection[Frame]
) -> dict[int, fusion.Frame]:
    """With the cuboids' stored cues, and the votes of second looks if the project uses them."""
    cues = _load_cues(session, frames) if setup.box_length == CUBOID else {}
    evidence = _load(session, setup, frames, cues)
    if setup.project.post_validation:
        looks = select(SecondLook.frame_id, SecondLook.votes)
        for frame_id, votes in session.execute(looks.where(SecondLook.frame_id.in_(evidence))):
            evidence[frame_id] = with_votes(evidence[frame_id], setup.bank, _by_detector(votes))
    return evidence


def _load_cues(session: Session, frames: Collection[Frame]) -> StoredCues:
    query = select(Cues.frame_id, Cues.point_counts, Cues.agreements)
    rows = session.execute(query.where(Cues.frame_id.in_([frame.id for frame in frames])))
    return {
        (frame_id, i): unpack_cues(counts.get(i, b""), agreements.get(i, b""))
        for frame_id, counts, agreements in rows
        for i in counts.keys() | agreements.keys()
    }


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
    return _load(session, setup, frames, {})


def _load(
    session: Session, setup: Setup, frames: Collection[Frame], cues: StoredCues
) -> dict[int, fusion.Frame]:
    if len(frame_ids := [frame.id for frame in frames]) == 1:
        rows = run(session, _OF_ONE, frame_id=frame_ids[0])
    else:
        rows = run(session, _OF_MANY, frame_ids=frame_ids)
    found: dict[int, dict[int, fusion.Detections]] = defaultdict(dict)
    for frame_id, detector_id, packed in rows:
        if mapper := setup.mappers.get(detector_id):
            own_cues = cues.get((frame_id, detector_id))
            found[frame_id][detector_id] = mapper.unpack(packed, setup.box_length, own_cues)
    return {
        frame.id: fusion.Frame(detections=dict(sorted(found[frame.id].items())), size=frame.size)
        for frame in frames
    }
