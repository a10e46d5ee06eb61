"""Raw detections, read back as fusion's input."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel import fusion
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.frames.models import Frame
from fuselabel.server.projects.setup import Setup


def load_evidence(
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
