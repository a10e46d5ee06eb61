"""One JSON file for each split, in one pass over its frames."""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

import msgspec

from fuselabel.formats.dataset import IGNORED_CLASS, Attributes, LabelledFrame
from fuselabel.formats.photo_writing import (
    in_split,
    photo_files,
    splits_of,
    stated_name,
    stated_size,
)
from fuselabel.formats.writing import File, Frames, Spool, Writing

FRAMES_PER_CHUNK = 200
# Beside imported image ids, a frame's own id is raised by this.
OWN_ID_OFFSET = 10**12


class Annotation(msgspec.Struct, gc=False, omit_defaults=True):
    id: int
    image_id: int
    category_id: int
    bbox: tuple[float, float, float, float]
    area: float
    iscrowd: int
    segmentation: tuple[()]
    attributes: Attributes
    track_id: int | None = None
    score: float | None = None
    provenance: Mapping[str, Any] | None = None


def write_coco(writing: Writing) -> Iterator[File]:
    document = Document(writing)
    for split in splits_of(writing):
        name = f"annotations_{split}.json" if split else "annotations.json"
        yield name, document.chunks(in_split(writing.frames, split))
    yield from photo_files(writing)


class Document:
    """Ids are unique across all the files that it writes."""

    def __init__(self, writing: Writing) -> None:
        self.writing, self.ids = writing, count(1)
        self.category_ids = list(writing.class_ids or range(1, len(writing.classes) + 1))
        self.by_name = dict(zip(writing.classes, self.category_ids, strict=True))
        names = [scene.name for scene in writing.scenes if scene.name is not None]
        self.video_ids = {name: video_id for video_id, name in enumerate(names, start=1)}
        self.imported_ids: set[int] = set()
        self.scene: str | None = None
        self.position = self.first_track = self.next_track = self.regions_left_out = 0

    def chunks(self, frames: Frames) -> Iterator[bytes]:
        categories = [
            {"id": i, "name": name, "supercategory": ""}
            for name, i in zip(self.writing.classes, self.category_ids, strict=True)
        ]
        head: dict[str, Any] = {"licenses": [], "categories": categories}
        if self.video_ids:
            head["videos"] = [{"id": i, "name": name} for name, i in self.video_ids.items()]
        yield msgspec.json.encode(head)[:-1] + b',"annotations":['
        spool, separator, self.regions_left_out = Spool(), b"", 0
        for images, annotations in self._batches(frames):
            spool.add(images)
            if annotations:
                yield separator + msgspec.json.encode(annotations)[1:-1]
                separator = b","
        # COCO's crowd regions belong to one class; an ignore region covers them all.
        self.writing.notes.add("Ignore regions are left out", "region", self.regions_left_out)
        info = {"description": self.writing.name, "ignore_regions_left_out": self.regions_left_out}
        yield from spool.chunks(b'],"images":[', b'],"info":' + msgspec.json.encode(info) + b"}")

    def _batches(self, frames: Frames) -> Iterator[tuple[list[Any], list[Annotation]]]:
        images: list[dict[str, Any]] = []
        annotations: list[Annotation] = []
        for frame in frames():
            if frame.scene is None or frame.scene != self.scene:
                # A track id must be unique in the file, so each scene's follow those of the last.
                self.scene, self.position, self.first_track = frame.scene, 0, self.next_track
            images.append(image := self._image(frame))
            self._annotate(frame, image["id"], annotations)
            self.position += 1
            if len(images) == FRAMES_PER_CHUNK:
                yield images, annotations
                images, annotations = [], []
        yield images, annotations

    def _image(self, frame: LabelledFrame) -> dict[str, Any]:
        width, height = stated_size(self.writing, frame)
        name = stated_name(self.writing, frame)
        image = {"id": self._image_id(frame), "file_name": name, "width": width, "height": height}
        if frame.scene is not None:
            image["video_id"] = self.video_ids[frame.scene]
            image["frame_id"] = self.position if frame.index is None else frame.index
        if frame.split:
            image["split"] = frame.split
        return image

    def _image_id(self, frame: LabelledFrame) -> int:
        if not self.writing.has_imported_ids:
            return frame.id
        imported = frame.imported_id
        if imported in self.imported_ids:
            self.writing.notes.add("Where two imported image ids are the same, one is new", "frame")
        elif imported is not None and imported < OWN_ID_OFFSET:
            self.imported_ids.add(imported)
            return imported
        return OWN_ID_OFFSET + frame.id

    def _annotate(self, frame: LabelledFrame, image_id: int, annotations: list[Annotation]) -> None:
        ids, category_ids, first_track = self.ids, self.category_ids, self.first_track
        for entry in frame.objects:
            label, track, attributes = entry.label, entry.track, entry.attributes
            if label is not None:
                category_id, is_crowd = category_ids[label], 0
            elif (name := str(attributes.get(IGNORED_CLASS, ""))) in self.by_name:
                category_id, is_crowd, attributes = self.by_name[name], 1, {}
            else:
                self.regions_left_out += 1
                continue
            if track is not None:
                track += first_track
                if track >= self.next_track:
                    self.next_track = track + 1
            x1, y1, x2, y2 = entry.box
            width, height = x2 - x1, y2 - y1
            annotations.append(
                Annotation(
                    next(ids),
                    image_id,
                    category_id,
                    (x1, y1, width, height),
                    width * height,
                    is_crowd,
                    (),
                    attributes,
                    track,
                    entry.score,
                    entry.provenance,
                )
            )
