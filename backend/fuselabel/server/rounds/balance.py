"""A round's classes, beside those of a random pick."""

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.geometry import Ints
from fuselabel.server.database.dialects import plan_for_bulk
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.rounds.census import Boxes, Census, load_boxes
from fuselabel.server.rounds.models import Pick, Round
from fuselabel.server.rounds.schemas import ClassBalance, Outcome


def weigh(census: Census, boxes: Boxes, picked_rows: Ints) -> list[tuple[int, int, float]]:
    """Count classes in the picks, and in as many frames drawn at random from those left.

    The random count is the exact mean over all draws, so it needs no seed and has no noise. Frames
    with no boxes yet count on neither side.
    """
    picked = np.zeros(len(census), np.bool_)
    picked[picked_rows] = True
    known, rows = census.rows_of(boxes.known), census.rows_of(boxes.frame_ids)
    if not picked[known].any():
        return []
    share = picked[known].sum() / census.left[known].sum()
    in_pool = np.bincount(boxes.labels[census.left[rows]])
    in_picks = np.bincount(boxes.labels[picked[rows]], minlength=len(in_pool))
    return [(int(c), int(in_picks[c]), float(share * in_pool[c])) for c in np.flatnonzero(in_pool)]


def read_balance(session: Session, *, entry: Round) -> list[ClassBalance]:
    """The commonest class comes first."""
    stored = Outcome.model_validate(entry.outcome).balance if entry.outcome else []
    plan_for_bulk(session)
    picks = select(Pick.frame_id).where(Pick.round_id == entry.id)
    submitted = Frame.id.in_(picks) & (Frame.status == FrameStatus.DONE)
    setup = load_setup(session, project_id=entry.project_id)
    labels = load_boxes(session, setup=setup, where=submitted).labels
    labelled = np.bincount(labels, minlength=len(setup.class_names))
    counts = {int(class_id): (0, 0.0) for class_id in np.unique(labels)}
    counts |= {class_id: (picked, random) for class_id, picked, random in stored}
    rows = [
        ClassBalance(class_id=i, picked=picked, random=round(random, 6), labelled=labelled[i])
        for i, (picked, random) in counts.items()
    ]
    return sorted(rows, key=lambda row: (-row.random, -row.labelled, row.class_id))
