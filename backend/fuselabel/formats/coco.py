"""COCO object detection JSON."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec

from fuselabel.formats.dataset import LabelledFrame, LabelledObject

ITEMS_PER_CHUNK = 2000


def write_coco(
    *,
    name: str,
    classes: Sequence[str],
    images: Iterable[LabelledFrame],
    labelled: Iterable[LabelledFrame],
) -> Iterator[bytes]:
    """Stream the file in bounded memory, in two passes over the same frames.

    The objects of `images` are not read, so that pass may leave them out.
    """
    categories = [
        {"id": index + 1, "name": label, "supercategory": ""} for index, label in enumerate(classes)
    ]
    yield b'{"licenses":[],"categories":' + msgspec.json.encode(categories) + b',"images":['
    yield from _items(
        {"id": frame.id, "file_name": frame.name, "width": frame.width, "height": frame.height}
        for frame in images
    )
    yield b'],"annotations":['
    ids, ignore_regions = itertools.count(1), 0

    def annotations() -> Iterator[Mapping[str, Any]]:
        nonlocal ignore_regions
        for frame in labelled:
            for entry in frame.objects:
                if entry.label is None:
                    ignore_regions += 1
                else:
                    yield _annotation(next(ids), frame.id, entry.label + 1, entry)

    yield from _items(annotations())
    # COCO's crowd regions belong to one class; an ignore region covers them all.
    info = {"description": name, "ignore_regions_left_out": ignore_regions}
    yield b'],"info":' + msgspec.json.encode(info) + b"}"


def _annotation(
    annotation_id: int, image_id: int, category_id: int, entry: LabelledObject
) -> Mapping[str, Any]:
    x1, y1, x2, y2 = entry.box
    return {
        "id": annotation_id,
        "image_id": image_id,
        "category_id": category_id,
        "bbox": (x1, y1, x2 - x1, y2 - y1),
        "area": (x2 - x1) * (y2 - y1),
        "iscrowd": 0,
        "segmentation": (),
        "attributes": entry.attributes,
    }


def _items(items: Iterator[Mapping[str, Any]]) -> Iterator[bytes]:
    separator = b""
    while chunk := list(itertools.islice(items, ITEMS_PER_CHUNK)):
        yield separator + msgspec.json.encode(chunk)[1:-1]
        separator = b","
