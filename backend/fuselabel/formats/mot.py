"""MOTChallenge: SEQUENCE/gt/gt.txt, SEQUENCE/det/det.txt, and trackers' SEQUENCE.txt."""

import configparser
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from fuselabel.errors import InputError
from fuselabel.formats.class_files import declare_listed
from fuselabel.formats.dataset import IGNORED_CLASS, LabelledFrame, LabelledObject
from fuselabel.formats.files import read_text, to_numbers
from fuselabel.formats.kitti.reader import first_row
from fuselabel.formats.kitti.rows import is_number
from fuselabel.formats.photo_writing import (
    Clip,
    Clips,
    Room,
    class_lines,
    decimal,
    photo_suffix,
    stated_size,
)
from fuselabel.formats.placing import Placer, size_of
from fuselabel.formats.reading import Reading
from fuselabel.formats.rectangles import NO_ATTRIBUTES, fault, ignore_region, rectangle, track_of
from fuselabel.formats.writing import File, Writing

# MOT16, MOT17 and MOT20 number them from 1.
CLASSES = (
    *("pedestrian", "person on vehicle", "car", "bicycle", "motorbike", "non motorized vehicle"),
    *("static person", "distractor", "occluder", "occluder on the ground", "occluder full"),
    *("reflection", "crowd"),
)
ROOM = Room(attributes={"visibility"}, tracks=True, regions=True)
MAX_FRAME = 10**9


def is_truth(path: Path) -> bool:
    cells = _first_cells(path)
    if cells is None or "det" in (path.stem.lower(), path.parent.name):
        return False
    return path.stem.lower() == "gt" or (len(cells) == 9 and cells[6] in ("0", "1"))


def is_results(path: Path) -> bool:
    cells = _first_cells(path)
    return cells is not None and (path.stem.lower() == "det" or len(cells) in (7, 9, 10))


def _first_cells(path: Path) -> list[str] | None:
    """Nothing, if they are not all numbers."""
    if (words := first_row(path)) is None:
        return None
    cells = [cell.strip() for cell in " ".join(words).rstrip(",").split(",")]
    return cells if all(map(is_number, cells)) else []


def read_truth(reading: Reading, paths: Sequence[Path]) -> Iterator[LabelledFrame]:
    return _read(reading, paths, is_truth=True)


def read_results(reading: Reading, paths: Sequence[Path]) -> Iterator[LabelledFrame]:
    return _read(reading, paths, is_truth=False)


def _read(reading: Reading, paths: Sequence[Path], *, is_truth: bool) -> Iterator[LabelledFrame]:
    placer = Placer(reading, paths)
    for path in paths:
        with reading.of(path):
            home = path.parent.parent if path.parent.name in ("gt", "det") else path.parent
            is_own = path.stem.lower() not in ("gt", "det")
            settings = {} if is_own and home == path.parent else _settings(reading, home)
            folder = (
                home.name if home != reading.folder and home.is_relative_to(reading.folder) else ""
            )
            names = list(
                filter(None, [path.stem * is_own, folder, settings.get("name"), path.stem])
            )
            by_frame = _rows(reading, path, is_truth)
            length, width, height = (
                int(text) if re.fullmatch("[0-9]{1,9}", text := settings.get(key, "")) else None
                for key in ("seqlength", "imwidth", "imheight")
            )
            first = 0 if 0 in by_frame else 1
            whole = range(first, first + length) if length else None
            frames = placer.sequence(
                path, names, by_frame.keys(), whole=whole, counts_from_one=first == 1
            )
            for number, frame in frames:
                with reading.of(path, f"frame {number}"):
                    yield placer.labelled(frame, by_frame.get(number, ()), size_of(width, height))


def _settings(reading: Reading, home: Path) -> Mapping[str, str]:
    path = home / "seqinfo.ini"
    if not (path.is_relative_to(reading.folder) and path.is_file()):
        return {}
    parser = configparser.ConfigParser(
        interpolation=None, strict=False, inline_comment_prefixes=("#", ";")
    )
    try:
        parser.read_string("\n".join(map(str.strip, read_text(path).splitlines())), path.name)
    except (configparser.Error, InputError) as error:
        raise InputError(f"{path.name}: {' '.join(str(error).split())[:300]}") from None
    sections = (parser[name] for name in parser.sections() if name.lower() == "sequence")
    return {key: text.strip("\"'") for section in sections for key, text in section.items()}


def _rows(reading: Reading, path: Path, is_truth: bool) -> dict[int, list[LabelledObject]]:
    classes, by_frame = reading.classes, defaultdict(list)
    listed = declare_listed(reading, path.parent)
    names = [classes.names[label] for label in listed.values()] or CLASSES
    for line, text in enumerate(read_text(path).splitlines(), start=1):
        cells = text.replace('"', "").rstrip(", \t").split("," if "," in text else None)
        if not "".join(cells).strip() or text.startswith("#"):
            continue
        if len(cells) < 6:
            raise fault(
                line, "expected frame, id, left, top, width and height, with commas between"
            )
        frame, track, x, y, width, height, *rest = to_numbers(cells, line)
        if not (0 <= frame < MAX_FRAME and frame.is_integer() and track.is_integer()):
            raise fault(line, "a row must begin with a frame number and a track id")
        box = rectangle(x, y, x + width, y + height, line)
        # Rows of ten have a place in the world where the others have a class and a visibility.
        has_class = len(rest) in (2, 3) and rest[1] != -1
        number = rest[1] if has_class else 1
        is_ignored = is_truth and bool(rest) and rest[0] == 0
        if not (1 <= number <= len(names) and number == int(number)):
            raise fault(line, f"there is no class {number:g}; put a labels.txt beside the file")
        if not has_class:
            reading.notes.add(f"Rows with no class are taken to be {names[0]}")
        if is_ignored:
            reading.notes.add("Rows whose seventh column is 0 become ignore regions", "region")
            entry = ignore_region(box, names[int(number) - 1])
        else:
            entry = LabelledObject(
                classes.label(names[int(number) - 1]),
                box,
                {"visibility": rest[2]} if len(rest) == 3 and 0 <= rest[2] < 1 else NO_ATTRIBUTES,
                track_of(int(track)),
                rest[0] if rest and not is_truth else None,
            )
        by_frame[int(frame)].append(entry)
    return by_frame


def write_mot(writing: Writing) -> Iterator[File]:
    clips = Clips(writing)
    for clip in clips:
        home = clip.folder + clip.name
        yield f"{home}/gt/gt.txt", _lines(writing, clips, clip, f"{home}/gt/gt.txt")
        yield f"{home}/gt/labels.txt", class_lines(writing)
        width, height = stated_size(writing, clip.first) if clip.is_scene else (0, 0)
        times = [frame.timestamp for frame in clip.frames(with_objects=False)]
        seconds = (times[-1] or 0) - (times[0] or 0)
        settings = {
            "name": clip.name,
            "imDir": "img1",
            "frameRate": max(round((len(times) - 1) / seconds), 1) if seconds > 0.001 else 30,
            "seqLength": len(times),
            "imWidth": width,
            "imHeight": height,
            "imExt": photo_suffix(clip),
        }
        lines = ["[Sequence]\n", *(f"{key}={value}\n" for key, value in settings.items())]
        yield f"{home}/seqinfo.ini", "".join(lines).encode()
        yield from clips.photos(clip, f"{home}/img1/", 1)
    yield clips.manifest()


def _lines(writing: Writing, clips: Clips, clip: Clip, path: str) -> Iterator[bytes]:
    track_for, labels = clip.tracks(), {name: label for label, name in enumerate(writing.classes)}
    for number, frame in clips.numbered(clip, path, 1):
        lines = []
        for entry in ROOM.objects(writing, frame):
            (x1, y1, x2, y2), label = entry.box, entry.label
            if label is None:
                label = labels.get(str(entry.attributes.get(IGNORED_CLASS)), 0)
            visibility = entry.attributes.get("visibility")
            lines.append(
                f"{number},{track_for(entry)},{decimal(x1)},{decimal(y1)},{decimal(x2 - x1)},"
                f"{decimal(y2 - y1)},{int(entry.label is not None)},{label + 1},"
                f"{visibility if type(visibility) in (int, float) else 1}\n"
            )
        yield "".join(lines).encode()
