"""Annotation files, and result files, which give images and classes only by id."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from fuselabel.errors import InputError
from fuselabel.formats.coco.writer import OWN_ID_OFFSET
from fuselabel.formats.dataset import LabelledFrame, LabelledObject
from fuselabel.formats.files import name_below, stem_of
from fuselabel.formats.json_files import Shape, decode, json_opening, read_large_json
from fuselabel.formats.names import folders_of, split_named
from fuselabel.formats.placing import Placer, size_of
from fuselabel.formats.reading import Reading
from fuselabel.formats.rectangles import (
    NO_AREA,
    NO_ATTRIBUTES,
    POLYGONS,
    around,
    fault,
    ignore_region,
    plain_attributes,
    rectangle,
    take_cvats_attributes,
    track_of,
)

Id = int | str
NOTHING = msgspec.Raw(b"[]")
RECORDS_AT_ONCE = 1000
OTHER_TASKS = ("captions_", "person_keypoints_", "panoptic_", "stuff_", "image_info_")


class Image(msgspec.Struct, gc=False):
    id: Id
    file_name: str = ""
    coco_url: str | None = None
    width: float | None = None
    height: float | None = None
    video_id: Id | None = None
    frame_id: Id | None = None
    split: Any = None


class Named(msgspec.Struct):
    id: Id
    name: str | int


class Video(msgspec.Struct):
    id: Id
    name: str = ""
    file_name: str = ""


class Owned(msgspec.Struct, gc=False):
    image_id: Id
    score: float | None = None


class Annotation(Owned, gc=False):
    id: Id | None = None
    category_id: Id | None = None
    category_name: str | None = None
    file_name: str | None = None
    bbox: tuple[float, ...] | None = None
    segmentation: msgspec.Raw = NOTHING
    keypoints: msgspec.Raw = NOTHING
    iscrowd: int | bool | None = None
    ignore: int | bool | None = None
    attributes: Any = None
    track_id: Any = None
    instance_id: Any = None


class Listing(msgspec.Struct):
    images: list[Image]
    categories: list[Named]
    videos: list[Video] = []


class Document(Listing):
    annotations: list[msgspec.Raw] | None = None


class Annotations:
    """Sorted by image, and left in the file until their image's turn comes."""

    def __init__(self, records: Sequence[msgspec.Raw]) -> None:
        self.by_image: dict[str, list[msgspec.Raw]] = defaultdict(list)
        self.is_scored = False
        for start in range(0, len(records), RECORDS_AT_ONCE):
            batch = records[start : start + RECORDS_AT_ONCE]
            for owned, record in zip(_decoded(batch, list[Owned]), batch, strict=True):
                # Some files give an id as a number in one list and as text in another.
                self.by_image[str(owned.image_id)].append(record)
                if owned.score is not None and owned.score != 1:
                    self.is_scored = True

    def of(self, image_id: str) -> list[Annotation]:
        return _decoded(self.by_image.get(image_id, ()), list[Annotation])


def _decoded(records: Sequence[msgspec.Raw], shape: type[Shape]) -> Shape:
    try:
        return decode(b"[%b]" % b",".join(records), shape)
    except InputError as error:
        # Its place among these few records is not its place in the file.
        cause = re.sub(r"\$\[[0-9]+\]\.?", "", str(error)).removesuffix(" - at ``")
        raise InputError(f"an annotation: {cause}") from None


def is_coco(path: Path) -> bool:
    opening = json_opening(path)
    keys = re.search(rb'"(images|annotations|categories)"\s*:\s*\[', opening)
    return opening.startswith(b"{") and bool(keys) and b'"from_name"' not in opening


def is_coco_results(path: Path) -> bool:
    opening = json_opening(path)
    return opening.startswith(b"[") and b'"image_id"' in opening and b'"from_name"' not in opening


def read_coco(reading: Reading, paths: Sequence[Path]) -> Iterator[LabelledFrame]:
    """Labels and a detector's output often lie side by side, and only one kind is wanted."""
    boxes = [path for path in paths if not path.name.startswith(OTHER_TASKS)] or paths
    placer, put_off = Placer(reading, boxes), []
    for path in boxes:
        with reading.of(path):
            document = read_large_json(path, Document)
            annotations = _annotations(document)
            if annotations.is_scored == reading.wants_scores or len(boxes) == 1:
                yield from _frames(placer, path, document, annotations)
            else:
                put_off.append(path)
    if len(put_off) == len(boxes):
        for path in put_off:
            with reading.of(path):
                document = read_large_json(path, Document)
                yield from _frames(placer, path, document, _annotations(document))
        put_off = []
    for path in (*put_off, *(path for path in paths if path not in boxes)):
        reading.notes.add(f"{name_below(reading.folder, path)} is left for an import of its own")


def _annotations(document: Document) -> Annotations:
    if document.annotations is None:
        raise InputError("it lists images but has no annotations, as for a test set")
    return Annotations(document.annotations)


def _frames(
    placer: Placer, path: Path, document: Listing, annotations: Annotations
) -> Iterator[LabelledFrame]:
    reading = placer.reading
    labels = _declare(reading, document.categories)
    by_image, listed = annotations.by_image, _images_by_id(document.images)
    if strays := [key for key in by_image if key not in listed]:
        reading.notes.add(
            "Annotations of images that the file does not list are left out",
            "annotation",
            sum(len(by_image[key]) for key in strays),
        )
    videos = {str(video.id): video.name or video.file_name for video in document.videos}
    split = next(filter(None, map(split_named, re.split(r"[\W_]", path.stem))), None)
    home_split = folders_of(name_below(reading.folder, path)).split
    for key, image in listed.items():
        with reading.of(path, image.file_name or f"image {key}"):
            if frame := placer.named(path, image.file_name or image.coco_url or "", split or ""):
                objects = _objects(reading, annotations.of(key), labels)
                frame = placer.labelled(frame, objects, size_of(image.width, image.height))
                frame.imported_id = track_of(image.id)
                frame.split = split_named(str(image.split)) or split or home_split
                if frame.scene is None and (video := videos.get(str(image.video_id))):
                    frame.scene, frame.index = video, track_of(image.frame_id)
                yield frame


def read_coco_results(reading: Reading, paths: Sequence[Path]) -> Iterator[LabelledFrame]:
    placer = Placer(reading, paths)
    for path in paths:
        with reading.of(path):
            annotations = Annotations(read_large_json(path, list[msgspec.Raw]))
            by_image = annotations.by_image
            listing = _listing_for(reading, by_image)
            names = {
                key: _decoded(by_image[key][:1], list[Annotation])[0].file_name for key in by_image
            }
            if listing:
                labels = _declare(reading, listing.categories)
                images = _images_by_id(listing.images)
                _check_names(names, images)
            else:
                labels = _projects_labels(reading, map(annotations.of, by_image))
                images = _projects_images(reading, names)
            for key in by_image:
                with reading.of(path, f"image {key}"):
                    if (image := images.get(key)) is None:
                        reading.no_frame_for(path)
                    elif frame := placer.named(path, image.file_name):
                        objects = _objects(reading, annotations.of(key), labels)
                        frame = placer.labelled(frame, objects, size_of(image.width, image.height))
                        frame.imported_id = track_of(image.id) if listing else frame.imported_id
                        yield frame


def _listing_for(reading: Reading, image_ids: Iterable[str]) -> Listing | None:
    """The annotation file that came with the results and has all their images."""
    wanted, fitting = set(image_ids), {}
    for path in filter(is_coco, reading.files):
        with reading.of(path):
            listing = read_large_json(path, Listing)
            if wanted <= {str(image.id) for image in listing.images}:
                fitting[path.name] = listing
    if len(fitting) > 1:
        raise InputError(f"its image ids fit {' and '.join(fitting)}; give only the right one")
    return next(iter(fitting.values()), None)


def _check_names(file_names: Mapping[str, str | None], images: Mapping[str, Image]) -> None:
    for key, name in file_names.items():
        if name and stem_of(name) != stem_of(listed := images[key].file_name or name):
            raise InputError(
                f"its image id {key} is {name}, but {listed} in the annotation file beside it. "
                "Give the results without that file"
            )


def _projects_labels(reading: Reading, groups: Iterable[Sequence[Annotation]]) -> dict[str, int]:
    ids = reading.project_class_ids or range(1, len(reading.project_classes) + 1)
    names: dict[Id | None, str] = dict(zip(ids, reading.project_classes, strict=True))
    used = {entry.category_id: entry.category_name for group in groups for entry in group}
    if unknown := [key for key, name in used.items() if not name and key not in names]:
        raise InputError(
            f"nothing says which class the category_id {unknown[0]} is. Put the results in one "
            "folder or archive with the annotation file whose ids they use"
        )
    if not all(used.values()):
        reading.notes.add("The results name no classes, so their ids are taken as in COCO exports")
    return {
        str(key): reading.classes.label(name or names[key])
        for key, name in used.items()
        if key is not None
    }


def _projects_images(reading: Reading, file_names: Mapping[str, str | None]) -> dict[str, Image]:
    """An id is that of an export, or else it is the photo's stem, as ultralytics writes it."""
    if all(file_names.values()):
        return {key: Image(key, name or "") for key, name in file_names.items()}
    if reading.invents_frames and not reading.frames.entries:
        raise InputError(
            "nothing says which photos its image ids are. Put the results in one folder with the "
            "annotation file whose ids they use, and give that folder"
        )
    entries = reading.frames.entries
    offset = OWN_ID_OFFSET * any(entry.imported_id is not None for entry in entries)
    exported, stems = defaultdict(list), defaultdict(list)
    for entry in entries:
        own = offset + entry.id if entry.imported_id is None else entry.imported_id
        exported[str(own)].append(entry.name)
        stems[_unpadded(stem_of(entry.name))].append(entry.name)
    if not all(key.isdecimal() and key == _unpadded(key) for key in file_names):
        # An export's ids are plain numbers.
        exported.clear()
    by_id, by_stem = (
        {key: names[0] for key in file_names if len(names := known.get(_unpadded(key), [])) == 1}
        for known in (exported, stems)
    )
    # That one reading finds more frames settles nothing: the project may lack some photos.
    clashes = [k for k in file_names if k in exported and k in stems and exported[k] != stems[k]]
    if clashes or (len(by_id) == len(by_stem) and by_id != by_stem):
        raise InputError(
            "its image ids could be an export's ids or the numbers in the photos' names. If they "
            "are an export's, put the results in one folder or archive with its annotation file. "
            "Otherwise give each result a file_name, as ultralytics does in its newer versions"
        )
    return {key: Image(key, name) for key, name in max(by_id, by_stem, key=len).items()}


def _unpadded(text: str) -> str:
    return text.lstrip("0") or "0" if text.isdecimal() else text


def _images_by_id(images: Sequence[Image]) -> dict[str, Image]:
    listed: dict[str, Image] = {}
    for image in images:
        if (first := listed.setdefault(str(image.id), image)).file_name != image.file_name:
            raise InputError(f"{first.file_name} and {image.file_name} both have the id {image.id}")
    return listed


def _declare(reading: Reading, categories: Sequence[Named]) -> dict[str, int]:
    classes, taken = reading.classes, set(reading.classes.ids.values())
    labels: dict[str, int] = {}
    for category in categories:
        label, text = classes.declare(str(category.name)), str(category.id)
        if labels.setdefault(text, label) != label:
            raise InputError(f"two categories have the id {category.id}")
        if re.fullmatch("[0-9]{1,9}", text) and label not in classes.ids and int(text) not in taken:
            classes.ids[label] = int(text)
            taken.add(int(text))
    return labels


def _objects(
    reading: Reading, annotations: Sequence[Annotation], labels: Mapping[str, int]
) -> list[LabelledObject]:
    objects, outlined = [], 0
    for position, entry in enumerate(annotations, start=1):
        try:
            label, score = labels.get(str(entry.category_id)), entry.score
            if label is None:
                raise InputError(f"its category_id {entry.category_id} is not in the categories")
            if score is not None and not math.isfinite(score):
                raise InputError("its score is not a finite number")
            if entry.bbox and len(entry.bbox) == 4:
                x, y, width, height = entry.bbox
                box = rectangle(x, y, x + width, y + height, None)
            elif not (outline := _outline(entry)):
                reading.notes.add(NO_AREA, "shape")
                continue
            else:
                box = around(outline, None)
            if entry.iscrowd or entry.ignore:
                reading.notes.add("Crowds become ignore regions", "region")
                objects.append(ignore_region(box, reading.classes.names[label]))
                continue
            outlined += entry.segmentation is not NOTHING and len(entry.segmentation) > len("null")
            if entry.keypoints is not NOTHING and len(entry.keypoints) > len("null"):
                reading.notes.add("Keypoints are left out", "object")
            attributes = NO_ATTRIBUTES
            track = entry.instance_id if entry.track_id is None else entry.track_id
            if entry.attributes and isinstance(entry.attributes, dict):
                attributes = plain_attributes(entry.attributes, reading.notes)
                box, track = take_cvats_attributes(attributes, box, track, reading.notes)
            if track not in (None, -1) and track_of(track) is None:
                reading.notes.add("Track ids that are not whole numbers are left out", "object")
            track = None if track is None else track_of(track)
            objects.append(LabelledObject(label, box, attributes, track, score))
        except InputError as error:
            place = f"annotation {position if entry.id is None else entry.id}"
            raise fault(place, str(error)) from None
    reading.notes.add(POLYGONS, "shape", outlined)
    return objects


def _outline(entry: Annotation) -> list[float]:
    if entry.bbox:
        raise InputError(f"its bbox has {len(entry.bbox)} numbers, not x, y, width, height")
    is_polygons = bytes(entry.segmentation).startswith(b"[")
    polygons = decode(entry.segmentation, list[list[float]]) if is_polygons else []
    return [value for polygon in polygons for value in polygon]
