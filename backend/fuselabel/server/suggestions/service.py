import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel import fusion
from fuselabel.fusion.naming import name_object, voices_under, without_floors
from fuselabel.server.box_checks import check_boxes
from fuselabel.server.database.connection import process_cache
from fuselabel.server.detectors.evidence import load_raw_evidence
from fuselabel.server.frames.models import IS_CHECKED, Frame
from fuselabel.server.labelling.blind import is_withheld
from fuselabel.server.labelling.leases import lock_frame
from fuselabel.server.labelling.models import Proposal
from fuselabel.server.labelling.revisions import latest_objects
from fuselabel.server.learning.examples import to_correction
from fuselabel.server.learning.knowledge import current_knowledge
from fuselabel.server.projects.setup import Setup, load_setup
from fuselabel.server.suggestions.classifying import request_crop
from fuselabel.server.suggestions.models import Crop
from fuselabel.server.suggestions.schemas import DrawnBox, Suggestion

CROPS_LEARNED_FROM = 300


def suggest_class(session: Session, *, frame_id: int, drawn: DrawnBox) -> Suggestion:
    frame = lock_frame(session, frame_id=frame_id)
    setup = load_setup(session, project_id=frame.project_id)
    check_boxes([drawn.box], setup.box_length, "drawn")
    opened_blind = session.scalar(select(Proposal.blind).where(Proposal.frame_id == frame_id))
    if is_withheld(setup, frame, opened_blind=opened_blind):
        return Suggestion(classes=[], pending=False, error=None)
    evidence = load_raw_evidence(session, setup=setup, frames=[frame])[frame_id]
    crop = request_crop(session, frame=frame, drawn=drawn) if setup.classifiers else None
    settings = setup.project.fusion
    if crop and crop.answers:
        voices, counts = _voices(setup, evidence, crop), _crop_counts(session, setup)
        ranked = name_object(voices, setup.naming_bank, counts, settings)
    else:
        voices = fusion.Frame(voices_under(evidence, np.array(drawn.box)), evidence.size)
        with current_knowledge(session, project_id=setup.id) as knowledge:
            ranked = name_object(voices, setup.bank, knowledge.counts, settings)
    return Suggestion(
        classes=[{"class_id": label, "probability": share} for label, share in ranked],
        pending=crop is not None and crop.answers is None,
        error=crop.error if crop else None,
    )


def _voices(setup: Setup, evidence: fusion.Frame, crop: Crop) -> fusion.Frame:
    answers = {
        classifier_id: setup.mappers[classifier_id].unpack_answer(packed)
        for classifier_id, packed in (crop.answers or {}).items()
        if classifier_id in setup.mappers
    }
    return fusion.Frame(voices_under(evidence, np.array(crop.box)) | answers, evidence.size)


def _crop_counts(session: Session, setup: Setup) -> fusion.Counts:
    """What the latest drawn boxes turned out to be; a frame is counted once per revision."""
    rows = session.execute(
        select(Crop, Frame)
        .join(Frame)
        .where(Crop.project_id == setup.id, Crop.answers.is_not(None), IS_CHECKED)
        .order_by(Crop.id.desc())
        .limit(CROPS_LEARNED_FROM)
    ).all()
    cache: dict[int, dict[tuple[str, int, int], fusion.Tally]] = process_cache(
        session, "crop tallies"
    )
    known = cache.get(setup.id, {})
    wanted = {(setup.stamp, crop.id, frame.revision): (crop, frame) for crop, frame in rows}
    frames = {frame for key, (_, frame) in wanted.items() if key not in known}
    evidence = load_raw_evidence(session, setup=setup, frames=frames)
    objects = latest_objects(session, frame_ids=[frame.id for frame in frames])
    bank, counts, tallies = without_floors(setup.naming_bank), fusion.Counts(), {}
    for key, (crop, frame) in wanted.items():
        if key not in known:
            same = [entry for entry in objects[frame.id] if entry["id"] == crop.object_id]
            correction = to_correction(same, setup.box_length)
            known[key] = fusion.tally(_voices(setup, evidence[frame.id], crop), correction, bank)
        tallies[key] = known[key]
        counts.add(known[key])
    cache[setup.id] = tallies
    return counts
