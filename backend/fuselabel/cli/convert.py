"""`fuselabel convert`."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from fuselabel.errors import InputError

ERRORS_SHOWN = 20


def convert(
    source: Annotated[
        Path, typer.Argument(exists=True, help="A label file, a data set's folder, or an archive.")
    ],
    to: Annotated[
        str,
        typer.Option(
            metavar="FORMAT",
            help="For 2D boxes: coco, yolo, darknet, voc, cvat, cvat-video, label-studio, mot, "
            "kitti, kitti-tracking-2d. For cuboids: kitti-object, kitti-tracking, nuscenes. "
            "For both: openlabel, replay.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")],
    images: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            exists=True,
            file_okay=False,
            help="The photos, if they lie elsewhere.",
        ),
    ] = None,
    image_size: Annotated[
        str | None, typer.Option(metavar="WIDTHxHEIGHT", help="For photos that are not at hand.")
    ] = None,
    classes: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", exists=True, help="A name a line, for files that only number classes."
        ),
    ] = None,
    detector: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Convert this detector's boxes instead of the labels."),
    ] = None,
    source_format: Annotated[
        str | None, typer.Option("--from", metavar="FORMAT", help="If SOURCE holds several.")
    ] = None,
    media: Annotated[bool, typer.Option("--media", help="Copy the photos or scans too.")] = False,
) -> None:
    """Convert labels or detections to another format, with no server."""
    from fuselabel.formats import converting
    from fuselabel.formats.class_files import read_class_lines
    from fuselabel.formats.dataset import counted
    from fuselabel.formats.loading import LoadOptions, load

    writer = converting.writer_named(to)
    names = list(read_class_lines(classes).values()) if classes else []
    options = LoadOptions(writer.kinds, source_format, images, _size(image_size), names, detector)
    with tempfile.TemporaryDirectory() as scratch:
        loaded = load(source.resolve(), Path(scratch), options)
        problems = _problems(loaded.errors)
        if not loaded.frames:
            reasons = problems or [f"  {note}" for note in loaded.notes]
            raise InputError(_printable([f"{source} gave no frame, as {loaded.title}.", *reasons]))
        name = detector or source.name.partition(".")[0].removeprefix("det-")
        done = converting.convert(loaded, writer, out, with_media=media, detector=name)
    summary = (
        f"{loaded.title} to {writer.title}: {counted(done.frame_count, 'frame')} with "
        f"{counted(done.object_count, 'box')}, in {out}"
    )
    typer.echo(_printable([summary, *(f"Note: {note}" for note in loaded.notes)]))
    if problems:
        typer.echo(_printable(["Not converted:", *problems]), err=True)
        raise typer.Exit(1)


def _size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (found := re.fullmatch(r"\s*([1-9][0-9]{0,5})\s*[xX×,]\s*([1-9][0-9]{0,5})\s*", text)):
        raise InputError(f"--image-size {text}: give the width and height as in 1280x720")
    return int(found[1]), int(found[2])


def _problems(errors: Sequence[tuple[str, str]]) -> list[str]:
    """Files with the same fault share a line."""
    files = defaultdict(list)
    for name, message in errors:
        files[message].append(name)
    lines = [
        f"  {names[0]}{f' and {len(names) - 1:,} more' * (len(names) > 1)}: {message}"
        for message, names in files.items()
    ]
    more = len(lines) - ERRORS_SHOWN
    return lines[:ERRORS_SHOWN] + [f"  and {more:,} more"] * (more > 0)


def _printable(lines: Sequence[str]) -> str:
    """Names come from anywhere, and must not steer the terminal."""
    return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)
