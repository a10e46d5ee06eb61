"""A project's frames as parallel arrays, and the classes of their boxes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, exists, select
from sqlalchemy.orm import Session

from fuselabel.geometry import Floats, Ints, Mask
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.frames.models import IS_CHECKED, UNRANKED, Frame, FrameStatus
from fuselabel.server.frames.preview import TYPE
from fuselabel.server.projects.setup import Setup
from fuselabel.server.rounds.schemas import Unit

Cover = tuple[int, int | None]
"""The frame id and camera of a `Pick`."""
IS_LEFT = Frame.status.in_([FrameStatus.TODO, FrameStatus.DETECTING]) & (
    Frame.queue_rank == UNRANKED
)
"""What a round may still pick."""


@dataclass(frozen=True, eq=False)
class Census:
    """One row for each frame, by id."""

    frame_ids: Ints
    scenes: Ints
    """Numbered from 0. A frame without a scene is a scene of its own."""
    in_scene: Mask
    left: Mask

    def __len__(self) -> int:
        return len(self.frame_ids)

    def units(self, unit: Unit) -> Ints:
        return self.scenes if unit == "scenes" else np.arange(len(self))

    def rows_of(self, frame_ids: Ints) -> Ints:
        return np.searchsorted(self.frame_ids, frame_ids)

    def with_covers(self, rows: Ints, unit: Unit, covers: Mapping[int, int]) -> list[Cover]:
        """Give each unit one image: that of `covers`, cameras by row, or else its first."""
        units = self.units(unit)
        chosen = set(rows.tolist())
        shown = {units[row]: (row, 0) for row in rows[::-1].tolist()}
        shown |= {units[row]: (row, camera) for row, camera in covers.items() if row in chosen}
        cameras = dict(shown.values())
        return [(int(self.frame_ids[row]), cameras.get(row)) for row in rows.tolist()]

    def with_their_units(self, rows: Ints, unit: Unit) -> Ints:
        """What is left of the units of `rows`, in the order in which `rows` first names them."""
        units = self.units(unit)
        named, first = np.unique(units[rows], return_index=True)
        place = np.full(len(self), -1)
        place[named] = first
        members = np.flatnonzero(self.left & (place[units] >= 0))
        return members[np.argsort(place[units[members]], kind="stable")]


class Boxes(NamedTuple):
    """Fused boxes, or people's on a submitted frame. Those of archived classes are left out."""

    known: Ints
    """The ids of the frames that have been fused or submitted, with boxes or none."""
    frame_ids: Ints
    labels: Ints
    flagged: Mask
    confidence: Floats


def is_detected(setup: Setup) -> ColumnElement[bool]:
    """By any detector in the bank. An empty proposal of another frame says nothing about it."""
    in_bank = RawDetections.detector_id.in_(setup.bank.ids)
    return exists().where(RawDetections.frame_id == Frame.id, in_bank)


def take_census(session: Session, *, project_id: int) -> Census:
    query = select(Frame.id, Frame.scene, IS_LEFT)
    ids, names, left = columns_of(
        session, query.where(Frame.project_id == project_id).order_by(Frame.id)
    )
    numbers: dict[str | int, int] = {}
    scenes = [numbers.setdefault(s or i, len(numbers)) for i, s in zip(ids, names, strict=True)]
    return Census(
        frame_ids=np.array(ids, np.int64),
        scenes=np.array(scenes, np.int64),
        in_scene=np.array([name is not None for name in names], np.bool_),
        left=np.array(left, np.bool_),
    )


def load_boxes(session: Session, *, setup: Setup, where: ColumnElement[bool]) -> Boxes:
    """From the grid's previews, which keep no confidence: all count as sure."""
    is_fused = (Frame.status != FrameStatus.REJECTED) & is_detected(setup)
    has_boxes = Frame.preview.is_not(None) & (IS_CHECKED | is_fused)
    query = select(Frame.id, Frame.preview).where(Frame.project_id == setup.id, has_boxes, where)
    ids, previews = columns_of(session, query.order_by(Frame.id))
    width = 2 + setup.box_length
    rows: NDArray[np.float32] = np.frombuffer(b"".join(previews), TYPE).reshape(-1, width)
    counts = np.fromiter(map(len, previews), np.int64, len(ids)) // (TYPE.itemsize * width)
    known, labels = np.array(ids, np.int64), rows[:, 0].astype(np.int64)
    active = setup.bank.is_active(labels)
    frame_ids = np.repeat(known, counts)[active]
    return Boxes(known, frame_ids, labels[active], rows[active, 1] != 0, np.ones(len(frame_ids)))


def columns_of(session: Session, query: Any) -> list[tuple[Any, ...]]:
    rows = session.connection().execute(query).all()
    return list(zip(*rows, strict=True)) or [()] * len(query.selected_columns)
