"""Each detector's mAP, from the matches that are stored with the latest checked frames."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from statistics import fmean

import msgspec
import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.geometry import RECTANGLE, Floats
from fuselabel.metrics import coco, nuscenes
from fuselabel.server.insights.counting import LABEL_TYPE, Matches
from fuselabel.server.insights.models import FrameScore
from fuselabel.server.insights.score_schemas import (
    Accuracy,
    ClassAccuracy,
    CocoTerms,
    DetectorAccuracy,
    NuScenesTerms,
)
from fuselabel.server.projects.setup import Setup

MOST_FRAMES, MOST_BOXES = 5_000, 1_000_000
_MATCHES = msgspec.msgpack.Decoder(Matches)


def measure_accuracy(session: Session, *, setup: Setup) -> Accuracy:
    record = coco.RECORD if setup.box_length == RECTANGLE else nuscenes.RECORD
    window, size, complete = _window(session, setup.id, MOST_BOXES * record.itemsize)
    by_detector: dict[int, list[Matches]] = defaultdict(list)
    # Equal scores are ranked by frame, as the reference tools do.
    for frame_id in sorted(window):
        for detector_id in window[frame_id].records:
            by_detector[detector_id].append(window[frame_id])
    detectors = [
        _measure(setup, detector.id, detector.classes, by_detector[detector.id])
        for detector in setup.bank.detectors
    ]
    return Accuracy(
        frames=len(window),
        boxes=size // record.itemsize,
        complete=complete,
        detectors=[one for one in detectors if one],
    )


def _window(
    session: Session, project_id: int, most_bytes: int
) -> tuple[dict[int, Matches], int, bool]:
    """The frames, the size of their records, and whether they are all that there are."""
    latest = (
        select(FrameScore.frame_id, FrameScore.matches)
        .where(FrameScore.project_id == project_id, FrameScore.matches.is_not(None))
        .order_by(FrameScore.first_revision_id.desc())
        .limit(MOST_FRAMES + 1)
    )
    window: dict[int, Matches] = {}
    size = 0
    with session.connection().execute(latest, execution_options={"yield_per": 500}) as rows:
        for frame_id, packed in rows:
            if len(window) == MOST_FRAMES or size >= most_bytes:
                return window, size, False
            window[frame_id] = _MATCHES.decode(packed or b"")
            size += sum(map(len, window[frame_id].records.values()))
    return window, size, True


def _measure(
    setup: Setup, detector_id: int, known: Collection[int], frames: list[Matches]
) -> DetectorAccuracy | None:
    """None if the frames that it ran on hold no object."""
    labels = np.frombuffer(b"".join(frame.labels for frame in frames), LABEL_TYPE)
    objects = dict(enumerate(np.bincount(labels).tolist()))
    if not objects:
        return None
    packed = b"".join(frame.records[detector_id] for frame in frames)
    coco_terms = nuscenes_terms = None
    if setup.box_length == RECTANGLE:
        averages = coco.average_precisions(np.frombuffer(packed, coco.RECORD), objects)
        coco_terms = _coco_terms(averages)
    else:
        records = np.frombuffer(packed, nuscenes.RECORD)
        scores = nuscenes.score_classes(records, objects, setup.class_names)
        averages = {label: score.average_precisions for label, score in scores.items()}
        nuscenes_terms = _nuscenes_terms(nuscenes.summarise(scores.values()))
    known = set(known)
    classes = [
        ClassAccuracy(class_id=label, objects=objects[label], ap=ap.mean(), known=label in known)
        for label, ap in averages.items()
    ]
    of_known = [one.ap for one in classes if one.known]
    return DetectorAccuracy(
        id=detector_id,
        frames=len(frames),
        map=fmean(one.ap for one in classes),
        map_of_known=fmean(of_known) if of_known else None,
        coco=coco_terms,
        nuscenes=nuscenes_terms,
        classes=classes,
    )


def _coco_terms(averages: Mapping[int, Floats]) -> CocoTerms:
    means = np.mean(list(averages.values()), axis=0)
    return CocoTerms(ap50=means[coco.AT_50], ap75=means[coco.AT_75])


def _nuscenes_terms(summary: nuscenes.Summary) -> NuScenesTerms:
    return NuScenesTerms(
        nds=summary.nds,
        least_nds=summary.least_nds,
        translation_error=summary.errors[nuscenes.TRANSLATION],
        scale_error=summary.errors[nuscenes.SCALE],
        orientation_error=summary.errors[nuscenes.ORIENTATION],
        missing_errors=list(nuscenes.MISSING_ERRORS),
    )
