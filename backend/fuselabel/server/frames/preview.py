"""The few numbers per box that the grid draws, kept on the frame's own row."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from fuselabel.server.frames.models import Frame
from fuselabel.server.frames.schemas import PreviewBox

TYPE = np.dtype("<f4")


def pack_preview(boxes: ArrayLike, labels: ArrayLike, flagged: ArrayLike) -> tuple[bytes, int]:
    """Return the values of `Frame.preview` and `Frame.flagged_count`."""
    packed = np.column_stack([labels, flagged, boxes]).astype(TYPE).tobytes()
    return packed, int(np.count_nonzero(flagged))


def store_previews(session: Session, *, previews: Mapping[int, tuple[bytes, int]]) -> None:
    """Fill in previews by frame id, but for frames that were opened or submitted meanwhile."""
    lacking = select(Frame.id).where(Frame.id.in_(previews), Frame.preview.is_(None))
    frame_ids = session.scalars(lacking.order_by(Frame.id).with_for_update(key_share=True))
    rows = [
        {"id": i, "preview": previews[i][0], "flagged_count": previews[i][1]} for i in frame_ids
    ]
    if rows:
        session.execute(update(Frame), rows)


def count_boxes(preview: bytes, box_length: int) -> int:
    return len(preview) // (TYPE.itemsize * (2 + box_length))


def read_boxes(preview: bytes, box_length: int) -> list[PreviewBox]:
    rows = np.frombuffer(preview, TYPE).reshape(-1, 2 + box_length).astype(float).round(2).tolist()
    return [
        {"class_id": int(label), "flagged": bool(flagged), "box": box}
        for label, flagged, *box in rows
    ]
