"""Rectangles and cuboids as arrays: sizes, overlaps and matching. See `boxes` for the layout."""

from fuselabel.geometry.arrays import Floats, Ints, Mask
from fuselabel.geometry.boxes import CUBOID, RECTANGLE, as_boxes
from fuselabel.geometry.matching import match_boxes
from fuselabel.geometry.overlap import half_inside, iou

__all__ = [
    "CUBOID",
    "RECTANGLE",
    "Floats",
    "Ints",
    "Mask",
    "as_boxes",
    "half_inside",
    "iou",
    "match_boxes",
]
