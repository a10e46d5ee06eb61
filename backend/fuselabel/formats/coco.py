"""COCO object detection JSON, with the fields that its video variants add for tracks."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from fuselabel.formats.dataset import LabelledFrame, LabelledObject
from fuselabel.formats.writing import File, Writing, media_path

ITEMS_PER_CHUNK = 2000


def write_coco(writing: Writing) -> Iterator[File]:
    yield "annotations.json", _document(writing)
    if writing.with_media:
        for frame in writing.frames(with_objects=False):
            yield f"images/{media_path(frame)}", writing.media.original(frame.media)


def _document(writing: Writing) -> Iterator[bytes]:
    """In two passes over the same frames."""
    categories = [
        {"id": index + 1, "name": label, "supercategory": ""}
        for index, label in enumerate(writing.classes)
    ]
    names = [scene.name for scene in writing.scenes if scene.name is not None]
    video_ids = {name: video_id for video_id, name in enumerate(names, start=1)}
    head = {"licenses": [], "categories": categories}
    if video_ids:
        head["videos"] = [{"id": video_id, "name": name} for name, video_id in video_ids.items()]
    yield msgspec.json.encode(head)[:-1] + b',"images":['
    yield from _items(
        _image(frame, position, video_ids, media_path(frame) if writing.with_media else frame.name)
        for scene in writing.scenes
        for position, frame in enumerate(scene.frames(with_objects=False))
    )
    yield b'],"annotations":['
    ids, ignore_regions = itertools.count(1), 0

    def annotations() -> Iterator[Mapping[str, Any]]:
        nonlocal ignore_regions
        next_track = 0
        for scene in writing.scenes:
            # A track id must be unique in the file, so each scene's follow those of the last.
            first_track = next_track
            for frame in scene.frames():
                if scene.name is None:
                    first_track = next_track
                for entry in frame.objects:
                    if entry.label is None:
                        ignore_regions += 1
                        continue
                    annotation = _annotation(next(ids), frame.id, entry.label + 1, entry)
                    if entry.track is not None:
                        annotation["track_id"] = first_track + entry.track
                        next_track = max(next_track, annotation["track_id"] + 1)
                    yield annotation

    yield from _items(annotations())
    # COCO's crowd regions belong to one class; an ignore region covers them all.
    writing.notes.add("Ignore regions are left out", "region", ignore_regions)
    info = {"description": writing.name, "ignore_regions_left_out": ignore_regions}
    yield b'],"info":' + msgspec.json.encode(info) + b"}"


def _image(
    frame: LabelledFrame, position: int, video_ids: Mapping[str, int], file_name: str
) -> dict[str, Any]:
    image = {"id": frame.id, "file_name": file_name, "width": frame.width, "height": frame.height}
    if frame.scene is not None:
        image["video_id"] = video_ids[frame.scene]
        image["frame_id"] = position if frame.index is None else frame.index
    return image


def _annotation(
    annotation_id: int, image_id: int, category_id: int, entry: LabelledObject
) -> dict[str, Any]:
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
