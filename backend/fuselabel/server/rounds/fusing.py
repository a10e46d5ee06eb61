"""The boxes that a round is chosen and weighed by."""

from collections.abc import Callable

import numpy as np
from sqlalchemy import select

from fuselabel import fusion
from fuselabel.geometry import Ints
from fuselabel.server.database.connection import Database
from fuselabel.server.detectors.evidence import load_evidence
from fuselabel.server.frames.models import Frame
from fuselabel.server.learning.knowledge import current_knowledge
from fuselabel.server.projects.setup import Setup
from fuselabel.server.rounds.census import Boxes

BATCH = 100
BATCHES_BETWEEN_REPORTS = 20


def with_fused(
    database: Database,
    *,
    setup: Setup,
    stored: Boxes,
    frame_ids: Ints,
    report: Callable[[str], None],
) -> Boxes:
    """Add frames as fusion sees them now. Short batches leave its knowledge free for others."""
    parts = [stored]
    for number, start in enumerate(range(0, len(frame_ids), BATCH)):
        if number % BATCHES_BETWEEN_REPORTS == 0:
            report(f"Fusing detections: {start:,} of {len(frame_ids):,} frames")
        parts.append(_fuse(database, setup, frame_ids[start : start + BATCH].tolist()))
    return _joined(parts)


def _fuse(database: Database, setup: Setup, frame_ids: list[int]) -> Boxes:
    parts = []
    with database.read() as session:
        frames = session.scalars(select(Frame).where(Frame.id.in_(frame_ids))).all()
        evidence = load_evidence(session, setup=setup, frames=frames)
        with current_knowledge(session, project_id=setup.id) as known:
            for frame_id in sorted(evidence):
                fused = fusion.propose(
                    evidence[frame_id], setup.bank, known.counts, known.model, setup.project.fusion
                )
                shown = np.flatnonzero(fused.shown)
                columns = (fused.labels[shown], fused.flags[shown] != 0, fused.confidence[shown])
                parts.append(Boxes(np.array([frame_id]), np.full(len(shown), frame_id), *columns))
    return _joined(parts)


def _joined(parts: list[Boxes]) -> Boxes:
    return Boxes(*map(np.concatenate, zip(*parts, strict=True)))
