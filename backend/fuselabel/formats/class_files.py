"""Text files that list a data set's classes, one a line."""

from pathlib import Path

from fuselabel.errors import InputError
from fuselabel.formats.files import name_below, read_text
from fuselabel.formats.reading import Reading

NAME_FILES = ("classes.txt", "labels.txt", "class_names.txt")


def read_class_lines(path: Path) -> dict[int, str]:
    """By number, from 0. Trainers pass over blank lines, so these get none."""
    return dict(enumerate(filter(None, map(str.strip, read_text(path).splitlines()))))


def declare_listed(reading: Reading, *homes: Path) -> dict[int, int]:
    """Labels by number, from the first list in one of these folders."""
    for path in (home / name for home in homes for name in NAME_FILES):
        if path.is_relative_to(reading.folder) and path.is_file():
            try:
                names = read_class_lines(path)
                return {number: reading.classes.declare(name) for number, name in names.items()}
            except InputError as error:
                raise InputError(f"{name_below(reading.folder, path)}: {error}") from None
    return {}
