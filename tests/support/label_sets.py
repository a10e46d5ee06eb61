"""Small 2D data sets, and the calls that write and read them with no server."""

import json
import tempfile
from pathlib import Path

from fuselabel.formats import converting
from fuselabel.formats.catalogue import WRITERS
from fuselabel.formats.dataset import LabelledFrame, LabelledObject, Notes
from fuselabel.formats.loading import Loaded, LoadOptions, LocalMedia, load
from fuselabel.formats.matching import FrameEntry, FrameFinder
from fuselabel.formats.reading import Reading
from fuselabel.formats.sources import once_each, open_source, recognise
from fuselabel.formats.vocabulary import Classes

FLAT_FORMATS = [name for name, writer in WRITERS.items() if "image" in writer.kinds]
SIZE = (200, 100)


def thing(label, box, track=None, **attributes):
    return LabelledObject(label, box, attributes, track)


def frame(name, *objects, **fields):
    return LabelledFrame(0, name, *fields.pop("size", SIZE), list(objects), **fields)


def save(folder, files):
    """Anything but text and bytes is saved as JSON."""
    for name, content in files.items():
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def write(out, to, frames, classes=("truck", "car"), *, media=False):
    """Gives the notes."""
    loaded = Loaded("Test", "Test", "image", Classes(classes), frames, LocalMedia(), Notes(), [])
    converting.convert(loaded, WRITERS[to], out, with_media=media, detector="model")
    return list(loaded.notes)


def read(source, **options):
    """As `convert` does, making up the frames."""
    with tempfile.TemporaryDirectory() as scratch:
        return load(source, Path(scratch), LoadOptions(**{"kinds": ["image"], **options}))


def read_into(source, frames, *, chosen=False, **fields):
    """As an import does, into a project with these frames or names. Gives them by name."""
    frames = [frame(entry) if isinstance(entry, str) else entry for entry in frames]
    entries = [
        FrameEntry(n, f.name, f.scene, f.index, imported_id=f.imported_id)
        for n, f in enumerate(frames, start=1)
    ]

    def load_frame(n):
        f = frames[n - 1]
        return LabelledFrame(n, f.name, f.width, f.height, (), "", f.scene, f.index)

    with tempfile.TemporaryDirectory() as scratch:
        folder = source if source.is_dir() else source.parent
        opened = open_source(source, Path(scratch), folder=folder)
        finder = FrameFinder(entries, load_frame, chosen=chosen)
        reading = Reading(opened.folder, opened.files, finder, "image", **fields)
        reader, paths = recognise(source.name, reading)
        return {f.name: f for f in once_each(reader.read(reading, paths))}, reading


def boxes_of(found, classes, digits=2):
    """Class names with rounded corners, in an order that no format decides."""
    return sorted(
        (classes.names[entry.label], *(round(value, digits) + 0.0 for value in entry.box))
        for entry in found.objects
        if entry.label is not None
    )
