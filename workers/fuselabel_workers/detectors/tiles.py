"""Small objects: look at overlapping tiles as well as the whole image, and merge the boxes."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fuselabel.geometry import iou
from fuselabel_workers.detectors.interface import Found, Pixels

Region = tuple[int, int, int, int]

OVERLAP = 0.2
# A box this close to a seam, as a share of the tile, is taken to be cut by it.
SEAM_MARGIN = 0.01
SAME_OBJECT_IOU = 0.5


def regions(image: Pixels, per_side: int) -> list[Region]:
    """The whole image, then tiles of one size."""
    height, width = image.shape[:2]
    columns, rows = _spans(width, per_side), _spans(height, per_side)
    tiles = [(left, top, right, bottom) for top, bottom in rows for left, right in columns]
    return [(0, 0, width, height), *tiles]


def _spans(length: int, count: int) -> list[tuple[int, int]]:
    size = math.ceil(length / (count - (count - 1) * OVERLAP))
    starts = np.linspace(0, length - size, count).round().astype(int).tolist()
    return [(start, start + size) for start in starts]


def merge(results: Sequence[Found], where: Sequence[Region]) -> Found:
    """Keep the best box of each object. One that a seam cuts is whole in another region."""
    parts = [_uncut(found, region, where[0]) for found, region in zip(results, where, strict=True)]
    distributions = [part.distributions for part in parts if part.distributions is not None]
    joined = Found(
        np.concatenate([part.boxes for part in parts]),
        np.concatenate([part.labels for part in parts]),
        np.concatenate([part.scores for part in parts]),
        np.concatenate(distributions) if len(distributions) == len(parts) else None,
    )
    origin = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    # Within one region the model has had its say on overlaps, so only other regions suppress.
    kept = np.ones(len(joined), bool)
    for index in np.argsort(-joined.scores, kind="stable"):
        if kept[index]:
            rivals = np.flatnonzero(
                kept & (joined.labels == joined.labels[index]) & (origin != origin[index])
            )
            kept[rivals] = iou(joined.boxes[[index]], joined.boxes[rivals])[0] <= SAME_OBJECT_IOU
    return joined[kept]


def _uncut(found: Found, region: Region, whole: Region) -> Found:
    edges = np.array(region)
    boxes = found.boxes + np.tile(edges[:2], 2)
    margin = np.tile(edges[2:] - edges[:2], 2) * SEAM_MARGIN
    cut = ((boxes - edges) * [1, 1, -1, -1] < margin) & (edges != whole)
    return replace(found, boxes=boxes)[~cut.any(axis=1)]
