"""From one format to another, with no project between them."""

import filecmp
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace as with_fields

from fuselabel.errors import InputError
from fuselabel.formats.catalogue import WRITERS, Writer
from fuselabel.formats.dataset import Detection, LabelledFrame
from fuselabel.formats.loading import Loaded
from fuselabel.formats.sources import has_scores
from fuselabel.formats.vocabulary import Classes
from fuselabel.formats.writing import File, Frames, Scene, Writing


@dataclass(frozen=True)
class Converted:
    frame_count: int
    object_count: int


def writer_named(name: str) -> Writer:
    if name.lower() not in WRITERS:
        raise InputError(f"--to {name} is no format that is written: {', '.join(WRITERS)}")
    return WRITERS[name.lower()]


def convert(
    loaded: Loaded, writer: Writer, out: Path, *, with_media: bool, detector: str
) -> Converted:
    """What is left out goes into the notes of `loaded`."""
    if loaded.kind not in writer.kinds:
        boxes = "cuboids" if loaded.kind == "lidar" else "2D boxes"
        fitting = ", ".join(name for name, other in WRITERS.items() if loaded.kind in other.kinds)
        raise InputError(f"{loaded.title} holds {boxes}, which go into: {fitting}")
    frames, notes = loaded.frames, loaded.notes
    _require_media(loaded, writer, with_media)
    is_scored = any(map(has_scores, frames))
    for number, frame in enumerate(frames, start=1):
        frame.id = number
        if is_scored and writer.needs_detections:
            _move_to_detections(frame, loaded.classes, detector)
        elif not is_scored and any(entry.score is not None for entry in frame.objects):
            frame.objects = [with_fields(entry, score=None) for entry in frame.objects]
    detectors = list(dict.fromkeys(name for frame in frames for name in frame.detections or ()))
    if detectors and not writer.needs_detections:
        notes.add(f"Detections are left out; --detector converts those of {', '.join(detectors)}")
    splits = {frame.split for frame in frames}
    if None in splits or len(splits) < 2:
        for frame in frames:
            frame.split = None
        splits = set()
    writing = Writing(
        name=loaded.name,
        kind=loaded.kind,
        classes=loaded.classes.names,
        scenes=_scenes(frames),
        frame_names=lambda: (frame.name for frame in frames),
        media=loaded.media,
        with_media=with_media,
        notes=notes,
        # One file stays one file, and says of each image which split it was in.
        splits=() if writer.is_one_file else sorted(filter(None, splits)),
        class_ids=_class_ids(loaded.classes),
        has_imported_ids=any(frame.imported_id is not None for frame in frames),
        detectors=detectors,
    )
    _save(writer.files(writing), out)
    found = (boxes for frame in frames for boxes in (frame.detections or {}).values())
    moved = sum(map(len, found)) if is_scored and writer.needs_detections else 0
    return Converted(len(frames), moved + sum(len(frame.objects) for frame in frames))


def _require_media(loaded: Loaded, writer: Writer, with_media: bool) -> None:
    if with_media and (lacking := [frame for frame in loaded.frames if not frame.media]):
        raise InputError(
            f"--media: {len(lacking):,} frames have no photo or scan, such as {lacking[0].name}. "
            "Give the photos' folder with --images"
        )
    unsized = [frame for frame in loaded.frames if not frame.width]
    if writer.needs_sizes and loaded.kind == "image" and unsized:
        raise InputError(
            f"{writer.title} needs each photo's size, and {loaded.title} does not give that of "
            f"{unsized[0].name}{f' and {len(unsized) - 1:,} more' * (len(unsized) > 1)}. Give the "
            "photos' folder with --images, or --image-size WIDTHxHEIGHT if all have one size"
        )


def _move_to_detections(frame: LabelledFrame, classes: Classes, detector: str) -> None:
    found = [
        Detection(classes.names[entry.label], entry.box, 1 if entry.score is None else entry.score)
        for entry in frame.objects
        if entry.label is not None
    ]
    frame.objects, frame.detections = (), {detector: found}


def _class_ids(classes: Classes) -> list[int]:
    """Classes that came with no id follow those that did."""
    ids, free = [], max(classes.ids.values(), default=0)
    for label in range(len(classes.names)):
        free += label not in classes.ids
        ids.append(classes.ids.get(label, free))
    return ids


def _scenes(frames: Iterable[LabelledFrame]) -> list[Scene]:
    members = defaultdict(list)
    for frame in frames:
        members[frame.scene].append(frame)
    return [
        Scene(name, 0, _always(sorted(own, key=lambda frame: (name and frame.index) or 0)))
        for name, own in members.items()
    ]


def _always(frames: Sequence[LabelledFrame]) -> Frames:
    return lambda *, with_objects=True: iter(frames)


def _save(files: Iterator[File], out: Path) -> None:
    """Nothing appears until all is written, and no file that is there is lost."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=out) as scratch:
            made = set()
            for name, content in files:
                path = Path(scratch, name)
                if path.parent not in made:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    made.add(path.parent)
                with path.open("wb") as file:
                    file.writelines([content] if isinstance(content, bytes) else content)
            tops = sorted(Path(scratch).iterdir())
            if clash := next((top for top in tops if not _may_replace(top, out / top.name)), None):
                raise InputError(
                    f"{out / clash.name} is there already, with other content. "
                    "Remove it, or choose another --out"
                )
            for top in tops:
                if not (out / top.name).exists():
                    shutil.move(top, out / top.name)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot write to {out}: {cause}") from None


def _may_replace(new: Path, old: Path) -> bool:
    """Only by the same, so that converting twice does no harm."""
    if new.is_dir() and old.is_dir():
        names = {path.name for path in new.iterdir()}
        is_same = names == {path.name for path in old.iterdir()}
        return is_same and all(_may_replace(new / name, old / name) for name in names)
    return not old.exists() or (new.is_file() and old.is_file() and filecmp.cmp(new, old, False))
