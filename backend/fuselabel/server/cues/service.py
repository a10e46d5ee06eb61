"""Working cues out and storing them, so that fusing and refitting read no scan."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.geometry import CUBOID, RECTANGLE, Floats
from fuselabel.points.cues import View, camera_agreement, count_points
from fuselabel.server.batching import batches
from fuselabel.server.cues.models import CameraDetections, Cues
from fuselabel.server.cues.packing import pack_by_detector
from fuselabel.server.database.connection import Database
from fuselabel.server.database.dialects import replace_rows
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.detectors.packing import unpack_raw
from fuselabel.server.frames.models import Frame
from fuselabel.server.frames.rig import calibration_of
from fuselabel.server.media.scans import load_points
from fuselabel.server.projects.setup import Setup

FRAMES_PER_TRANSACTION = 100

logger = logging.getLogger(__name__)


class Outdated(NamedTuple):
    frame: Frame
    basis: bytes
    point_counts: dict[int, bytes]
    """Those stored already, which hold for good: neither a scan nor its detections change."""


def renew_cues(session: Session, *, setup: Setup, frames: Collection[Frame]) -> None:
    """For frames about to be shown. A scan that could not be read before is tried again."""
    if setup.box_length == CUBOID and (outdated := _outdated(session, setup, frames, retry=True)):
        replace_rows(session, Cues, _work_out(session, setup, outdated))


def prepare_cues(database: Database, *, setup: Setup, frames: Collection[Frame]) -> None:
    """The same in the background, with no lock held while scans are read."""
    if setup.box_length != CUBOID:
        return
    with database.read() as session:
        outdated = _outdated(session, setup, frames, retry=False)
    for batch in batches(outdated, FRAMES_PER_TRANSACTION):
        with database.read() as session:
            rows = _work_out(session, setup, batch)
        with database.write() as session:
            replace_rows(session, Cues, rows)


def _outdated(
    session: Session, setup: Setup, frames: Collection[Frame], *, retry: bool
) -> list[Outdated]:
    """In the order of their ids, in which their rows are then locked."""
    ids = [frame.id for frame in frames]
    on_scans = _runs(session, setup, RawDetections, ids)
    on_photos = _runs(session, setup, CameraDetections, ids) if setup.camera_detectors else {}
    query = select(Cues.frame_id, Cues.basis, Cues.point_counts).where(Cues.frame_id.in_(on_scans))
    stored = {frame_id: (basis, counts) for frame_id, basis, counts in session.execute(query)}
    outdated = []
    for frame in sorted((f for f in frames if f.id in on_scans), key=lambda frame: frame.id):
        basis = _basis(setup, frame, on_scans[frame.id], on_photos.get(frame.id, []))
        old_basis, counts = stored.get(frame.id, (None, {}))
        if basis != old_basis or (retry and not counts.keys() >= set(on_scans[frame.id])):
            outdated.append(Outdated(frame, basis, counts))
    return outdated


def _runs(
    session: Session,
    setup: Setup,
    table: type[RawDetections | CameraDetections],
    frame_ids: Sequence[int],
) -> dict[int, list[int]]:
    """By frame, the active detectors that have run."""
    runs = defaultdict(list)
    query = select(table.frame_id, table.detector_id).where(table.frame_id.in_(frame_ids))
    for frame_id, detector_id in session.execute(query):
        if detector_id in setup.mappers:
            runs[frame_id].append(detector_id)
    return {frame_id: sorted(detector_ids) for frame_id, detector_ids in runs.items()}


def _basis(setup: Setup, frame: Frame, on_scan: list[int], on_photos: list[int]) -> bytes:
    parts: list[object] = [on_scan, on_photos]
    if on_photos:
        parts += [frame.cameras, [setup.mappers[i].targets.tobytes() for i in on_scan + on_photos]]
    return hashlib.blake2b(msgspec.msgpack.encode(parts), digest_size=16).digest()


def _work_out(session: Session, setup: Setup, outdated: Sequence[Outdated]) -> list[dict[str, Any]]:
    ids = [entry.frame.id for entry in outdated]
    on_scans = _packed(session, setup, RawDetections, ids)
    on_photos = _packed(session, setup, CameraDetections, ids) if setup.camera_detectors else {}
    rows = []
    for frame, basis, counts in outdated:
        raw = {i: unpack_raw(packed, CUBOID) for i, packed in on_scans[frame.id].items()}
        boxes = {i: own_boxes for i, (own_boxes, _) in raw.items()}
        if uncounted := {i: boxes[i] for i in boxes if i not in counts}:
            counts.update(_count(session, frame, uncounted))
        agreements = {}
        if raw and (views := _views(setup, frame, on_photos.get(frame.id, {}))):
            labels = np.concatenate([setup.mappers[i].targets[own] for i, (_, own) in raw.items()])
            values = camera_agreement(np.vstack(list(boxes.values())), labels, views)
            agreements = pack_by_detector(values, boxes)
        rows.append(
            {"frame_id": frame.id, "basis": basis, "point_counts": counts, "agreements": agreements}
        )
    return rows


def _packed(
    session: Session,
    setup: Setup,
    table: type[RawDetections | CameraDetections],
    frame_ids: Sequence[int],
) -> dict[int, dict[int, Any]]:
    found: dict[int, dict[int, Any]] = defaultdict(dict)
    query = select(table.frame_id, table.detector_id, table.packed)
    for frame_id, detector_id, packed in session.execute(
        query.where(table.frame_id.in_(frame_ids))
    ):
        if detector_id in setup.mappers:
            found[frame_id][detector_id] = packed
    return found


def _count(session: Session, frame: Frame, boxes: Mapping[int, Floats]) -> dict[int, bytes]:
    try:
        points = load_points(session, frame.media_id)
    except Exception as error:  # Whatever is wrong with the file, labelling goes on without it.
        logger.warning("The points of frame %d were not counted: %s", frame.id, error)
        return {}
    counts = count_points(points.xyz, points.heights, np.vstack(list(boxes.values())))
    return pack_by_detector(counts, boxes)


def _views(setup: Setup, frame: Frame, found: Mapping[int, Mapping[str, bytes]]) -> list[View]:
    return [
        View(
            calibration_of(camera),
            (camera["width"], camera["height"]),
            setup.mappers[i].unpack(by_camera[camera["name"]], RECTANGLE),
            setup.mappers[i].known,
        )
        for camera in frame.cameras or ()
        for i, by_camera in found.items()
        if camera["name"] in by_camera
    ]
