"""Cues as stored: for each detector, an array with a row for each of its cuboids."""

from collections.abc import Mapping

import numpy as np

from fuselabel.geometry import Floats

VALUE_TYPE = "<f4"
LARGEST_VALUE = float(np.finfo(VALUE_TYPE).max)


def pack_by_detector(values: Floats, boxes: Mapping[int, Floats]) -> dict[int, bytes]:
    """Split the rows of all detectors' `boxes`. What is wholly unknown takes no room."""
    ends = np.cumsum([len(own) for own in boxes.values()])
    parts = np.split(values.clip(-LARGEST_VALUE, LARGEST_VALUE).astype(VALUE_TYPE), ends[:-1])
    return {
        detector_id: b"" if np.isnan(part).all() else part.tobytes()
        for detector_id, part in zip(boxes, parts, strict=True)
    }


def unpack_cues(point_counts: bytes, agreements: bytes) -> Floats | None:
    """One detector's cues, in the columns of `fusion.data.CUES`."""
    if not (point_counts or agreements):
        return None
    counts = np.frombuffer(point_counts, VALUE_TYPE)
    pairs = np.frombuffer(agreements, VALUE_TYPE).reshape(-1, 2)
    cues = np.full((max(len(counts), len(pairs)), 3), np.nan)
    cues[: len(counts), 0], cues[: len(pairs), 1:] = counts, pairs
    return cues
