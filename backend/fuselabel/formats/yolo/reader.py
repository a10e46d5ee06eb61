"""Boxes, segments, oriented boxes, poses and predictions. No path in data.yaml is ever opened."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import yaml

from fuselabel.errors import InputError
from fuselabel.formats.class_files import NAME_FILES, read_class_lines
from fuselabel.formats.dataset import LabelledFrame, LabelledObject
from fuselabel.formats.files import name_below, read_rows, read_text, to_numbers
from fuselabel.formats.kitti.reader import first_row
from fuselabel.formats.kitti.rows import NUMBERS_PER_ROW, is_number
from fuselabel.formats.names import folders_of, split_named
from fuselabel.formats.placing import Placer, Size
from fuselabel.formats.reading import Reading
from fuselabel.formats.rectangles import NO_ATTRIBUTES, POLYGONS, around, fault, rectangle, track_of

MAX_YAML_BYTES = 2**20
MAX_YAML_BRACKETS = 16
MAX_UNNAMED_CLASSES = 10_000
# A box may reach past its photo, but a larger value is surely in pixels.
LARGEST_SHARE = 2


@dataclass(frozen=True)
class Names:
    labels: dict[int, int] | None
    """By the number in the files. None if nothing names the classes."""
    source: str = ""
    pose_values: int = 0


class _TextLoader(yaml.BaseLoader):
    """Leaves `no` and `007` as text, builds no objects, and copies no alias."""

    def fetch_flow_collection_start(self, token_class: Any) -> None:
        # Every token costs time for each bracket that is open.
        if self.flow_level == MAX_YAML_BRACKETS:
            raise RecursionError
        super().fetch_flow_collection_start(token_class)


def is_yolo(path: Path) -> bool:
    words = first_row(path) or []
    is_whole = len(words) >= 5 and words[0].removesuffix(".0").isdecimal()
    is_mot = path.name.lower() in ("gt.txt", "det.txt")
    return is_whole and all(map(is_number, words)) and not (is_mot or _is_kitti(words))


def _is_kitti(words: Sequence[str]) -> bool:
    """Its class may look like a number too, but its values are no shares."""
    values = (abs(float(word.replace(",", "."))) for word in words[1:-1] if is_number(word))
    return 0 < len(words) - NUMBERS_PER_ROW < 5 and max(values, default=0) > LARGEST_SHARE


def with_neighbours(claimed: Sequence[Path], files: Sequence[Path]) -> list[Path]:
    """An empty or faulty file is known only by where it lies."""
    known, homes = set(claimed), {path.parent for path in claimed}
    tops = {home.parent for home in homes if home.parent.name == "labels"}

    def belongs(path: Path) -> bool:
        if path.suffix.lower() != ".txt" or not (
            path.parent in homes or path.parent.parent in tops
        ):
            return False
        is_list = path.name.lower() in NAME_FILES or split_named(path.stem)
        is_kitti = _is_kitti(first_row(path) or [])
        return not (is_list or is_kitti or path.stem.lower().startswith(("readme", "license")))

    return [path for path in files if path in known or belongs(path)]


def read_yolo(reading: Reading, paths: Sequence[Path]) -> Iterator[LabelledFrame]:
    placer, names_in = Placer(reading, paths), cache(partial(_names_in, reading))

    @cache
    def names_for(home: Path) -> Names:
        places = (place for place in (home, *home.parents) if place.is_relative_to(reading.folder))
        return next(filter(None, map(names_in, places)), None) or _projects_names(reading)

    by_home = defaultdict(list)
    for path in paths:
        by_home[path.parent].append(path)

    @cache
    def tracked_in(home: Path) -> set[int]:
        return _tracked_parities(reading, by_home[home], names_for(home).pose_values)

    for path in paths:
        # Without their names, no file could be read.
        names = names_for(path.parent)
        with reading.of(path):
            rows = read_rows(path)
            if frame := placer.beside(path):
                size = placer.size_for_shares(frame) if rows else (1, 1)
                tracked = partial(tracked_in, path.parent)
                objects = [_object(reading, names, row, size, tracked) for row in rows]
                frame = placer.labelled(frame, objects)
                frame.split = folders_of(name_below(reading.folder, path)).split
                yield frame


def _tracked_parities(reading: Reading, paths: Sequence[Path], pose_values: int) -> set[int]:
    """Whether a folder's rows with a track id have an odd or an even count of values.

    A last 0 or 1 could also be a score or a corner, so only the other rows can tell.
    """
    parities, counts, whole_counts = set(), set(), set()
    for path in paths:
        with suppress(InputError):
            for _, (_, *values) in read_rows(path):
                count = len(values) - (pose_values if len(values) >= 4 + pose_values else 0)
                if count <= 4 or not values[-1].isdecimal():
                    counts.add(count)
                    continue
                whole_counts.add(count)
                # A longer row may end in a keypoint's visibility, which is at most 2.
                if float(values[-1]) > (1 if count <= 6 else 2):
                    parities.add(count % 2)
    if not parities and 6 in whole_counts and counts <= {5} and whole_counts <= {5, 6}:
        reading.notes.add("Rows of seven numbers are taken as a box, a score and a track id")
        return {0}
    if not parities and whole_counts == {5} and not counts:
        reading.notes.add("The 0 or 1 that ends each row is taken as a score, not a track id")
    return parities


def _object(
    reading: Reading,
    names: Names,
    row: tuple[int, list[str]],
    size: Size,
    tracked: Callable[[], set[int]],
) -> LabelledObject:
    line, words = row
    number, *values = to_numbers(words, line)
    (width, height), track, score = size, None, None
    if len(values) != 4:
        _drop_keypoints(reading, names, values, line)
        # A tracker adds its id last, after the score.
        if len(values) > 4 and words[-1].isdecimal() and len(values) % 2 in tracked():
            track = track_of(int(values.pop()))
        if len(values) % 2:
            score = values.pop()
    if max(values) > LARGEST_SHARE or min(values) < -LARGEST_SHARE:
        raise fault(line, "YOLO gives shares of the photo from 0 to 1, and these look like pixels")
    if len(values) == 4:
        x, y, a, b = values[0] * width, values[1] * height, values[2] * width, values[3] * height
        box = rectangle(x - a / 2, y - b / 2, x + a / 2, y + b / 2, line)
    else:
        reading.notes.add(POLYGONS, "shape")
        x1, y1, x2, y2 = around(values, line)
        box = x1 * width, y1 * height, x2 * width, y2 * height
    return LabelledObject(_label(reading, names, number, line), box, NO_ATTRIBUTES, track, score)


def _drop_keypoints(reading: Reading, names: Names, values: list[float], line: int) -> None:
    if names.pose_values and len(values) >= 4 + names.pose_values:
        reading.notes.add("Keypoints are left out", "object")
        del values[4 : 4 + names.pose_values]
    if len(values) < 4:
        raise fault(line, f"expected a class and at least 4 numbers; found {len(values)} after it")


def _label(reading: Reading, names: Names, number: float, line: int) -> int:
    if names.labels is not None:
        if number not in names.labels:
            raise fault(line, f"there is no class {number:g} in {names.source}")
        return names.labels[int(number)]
    if not (number.is_integer() and 0 <= number < MAX_UNNAMED_CLASSES):
        raise fault(line, f"{number:g} is not a class's number")
    for missing in range(len(reading.classes.names), int(number) + 1):
        reading.classes.declare(str(missing))
    return reading.classes.label(str(int(number)))


def _projects_names(reading: Reading) -> Names:
    lack = "No data.yaml, obj.names or classes.txt came with the labels"
    if not reading.project_classes:
        reading.notes.add(f"{lack}, so the classes are named by their numbers")
        return Names(None)
    reading.notes.add(f"{lack}, so class 0 is taken to be {reading.project_classes[0]}, and so on")
    labels = dict(enumerate(map(reading.classes.label, reading.project_classes)))
    return Names(labels, "the project; add data.yaml or classes.txt")


def _names_in(reading: Reading, home: Path) -> Names | None:
    def rank(path: Path) -> tuple[bool, bool, str]:
        return path.suffix.lower() == ".txt", path.stem not in ("data", "dataset"), path.name

    kinds = (".yaml", ".yml", ".names")
    files = [p for p in home.iterdir() if p.suffix.lower() in kinds or p.name.lower() in NAME_FILES]
    for path in sorted(filter(Path.is_file, files), key=rank):
        source = name_below(reading.folder, path)
        try:
            if path.suffix.lower() in (".txt", ".names"):
                listed, pose_values = read_class_lines(path), 0
            else:
                listed, pose_values = _read_yaml(path)
            labels = {number: reading.classes.declare(name) for number, name in listed.items()}
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
        if labels:
            return Names(labels, source, pose_values)
    return None


def _read_yaml(path: Path) -> tuple[dict[int, str], int]:
    if path.stat().st_size > MAX_YAML_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_YAML_BYTES // 2**20} MiB")
    try:
        content: Any = yaml.load(read_text(path), _TextLoader)
    except RecursionError:
        raise InputError("it is nested too deep") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise fault(line, f"not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise InputError(f"not valid YAML: {str(error).splitlines()[0]}") from None
    names = content.get("names") if isinstance(content, dict) else None
    if not isinstance(names, list | dict):
        return {}, 0
    pairs = names.items() if isinstance(names, dict) else [(str(n), v) for n, v in enumerate(names)]
    if not all(_is_count(key) and isinstance(name, str) and name.strip() for key, name in pairs):
        raise InputError("`names` must list the classes, or give one name for each number")
    shape = content.get("kpt_shape")
    is_pose = isinstance(shape, list) and len(shape) == 2 and all(map(_is_count, shape))
    listed = dict(sorted((int(key), name) for key, name in pairs))
    return listed, int(shape[0]) * int(shape[1]) if is_pose else 0


def _is_count(text: object) -> bool:
    return isinstance(text, str) and text.isdecimal() and len(text) < 10
