"""Checked frames, read back as what fusion learns from."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy.orm import Session

from fuselabel import fusion
from fuselabel.server.detectors.evidence import load_evidence
from fuselabel.server.frames.models import Frame
from fuselabel.server.imports.teaching import as_taught
from fuselabel.server.labelling.models import MEASURED, StoredObject
from fuselabel.server.labelling.revisions import latest_objects
from fuselabel.server.projects.setup import Setup

Example = tuple[fusion.Frame, fusion.Correction]


def to_correction(objects: Sequence[StoredObject], box_length: int) -> fusion.Correction:
    real = [entry for entry in objects if not entry["ignore"]]
    ignored = [entry["box"] for entry in objects if entry["ignore"]]
    tracks = [entry.get("track") for entry in real]
    return fusion.Correction(
        boxes=np.array([entry["box"] for entry in real], float).reshape(-1, box_length),
        labels=np.array([entry["class_id"] for entry in real], np.int64),
        measured=np.array([entry["origin"] in MEASURED for entry in real], bool),
        ignored=np.array(ignored, float).reshape(-1, box_length),
        tracks=np.array([fusion.NO_TRACK if t is None else t for t in tracks], np.int64),
    )


def load_examples(session: Session, *, setup: Setup, frames: Sequence[Frame]) -> list[Example]:
    evidence = load_evidence(session, setup=setup, frames=frames)
    objects = latest_objects(session, frame_ids=[frame.id for frame in frames])
    examples = [
        (evidence[frame.id], to_correction(objects[frame.id], setup.box_length)) for frame in frames
    ]
    return as_taught(session, frames=frames, examples=examples)
