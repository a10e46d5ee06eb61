"""A file declares its labels' attributes first, so the shapes wait on disk until all are known."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count

from fuselabel.formats.cvat.meta import TRACK
from fuselabel.formats.dataset import LabelledObject
from fuselabel.formats.photo_writing import (
    Clip,
    Clips,
    Room,
    in_split,
    photo_files,
    splits_of,
    stated_name,
    stated_size,
)
from fuselabel.formats.rectangles import as_text
from fuselabel.formats.vocabulary import IGNORE_CLASS
from fuselabel.formats.writing import File, Frames, Spool, Writing
from fuselabel.formats.xml_files import DECLARATION, escaped

ROOM = Room(attributes=None, tracks=True, regions=True)
CLOSING = b"</annotations>\n"
INPUT_TYPES = {bool: "checkbox", int: "number", float: "number", str: "text"}
# The default, and the values that CVAT allows: a number's are its least, greatest and step.
SETTINGS = {
    "checkbox": ("false", "false"),
    "number": ("0", "-1000000000\n1000000000\n0.000001"),
    "text": ("", ""),
}
TRACK_SETTINGS = ("-1", "-1\n1000000000\n1")


def write_cvat_images(writing: Writing) -> Iterator[File]:
    for split in splits_of(writing):
        name = f"annotations_{split}.xml" if split else "annotations.xml"
        yield name, _images(writing, in_split(writing.frames, split))
    yield from photo_files(writing)


def write_cvat_video(writing: Writing) -> Iterator[File]:
    clips = Clips(writing)
    for clip in clips:
        path = f"{clip.folder}{clip.name}/annotations.xml"
        yield path, _video(writing, clips, clip, path)
        yield from clips.photos(clip, f"{clip.folder}{clip.name}/images/frame_", 0)
    yield clips.manifest()


def _images(writing: Writing, frames: Frames) -> Iterator[bytes]:
    labels, spool, frame_count = Labels(writing), Spool(), 0
    for frame in frames():
        width, height = stated_size(writing, frame)
        name = escaped(stated_name(writing, frame))
        parts = [f'  <image id="{frame_count}" name="{name}" width="{width}" height="{height}">\n']
        for entry in ROOM.objects(writing, frame):
            rest = labels.rest_of_box(entry, entry.track)
            parts.append(f'    <box label="{labels.names[entry.label]}" source="manual" {rest}')
        spool.write("".join([*parts, "  </image>\n"]).encode())
        frame_count += 1
    yield from spool.chunks(labels.opening(writing.name, frame_count, "annotation", ""), CLOSING)


def _video(writing: Writing, clips: Clips, clip: Clip, path: str) -> Iterator[bytes]:
    labels, track_of, last = Labels(writing), clip.tracks(), 0
    tracks: dict[tuple[int, int | None], dict[int, str]] = defaultdict(dict)
    for last, frame in clips.numbered(clip, path, 0):
        for entry in ROOM.objects(writing, frame):
            tracks[track_of(entry), entry.label][last] = labels.rest_of_box(entry, None)
    width, height = clip.first.width, clip.first.height
    size = f"      <original_size><width>{width}</width><height>{height}</height></original_size>\n"
    yield labels.opening(clip.name, last + 1, "interpolation", size * bool(width and clip.is_scene))
    free, used = count(max((track for track, _ in tracks), default=0) + 1), set()
    for (track, label), boxes in tracks.items():
        if track in used:
            writing.notes.add("A track whose class changes becomes one for each class", "track")
            track = next(free)
        used.add(track)
        parts = [f'  <track id="{track}" label="{labels.names[label]}" source="manual">\n']
        for number, rest in boxes.items():
            parts.append(f'    <box frame="{number}" keyframe="1" outside="0" {rest}')
            if number < last and number + 1 not in boxes:
                parts.append(f'    <box frame="{number + 1}" keyframe="1" outside="1" {rest}')
        yield "".join([*parts, "  </track>\n"]).encode()
    yield CLOSING


class Labels:
    def __init__(self, writing: Writing) -> None:
        self.names: dict[int | None, str] = dict(enumerate(map(escaped, writing.classes)))
        self.names[None] = IGNORE_CLASS
        self.input_types: dict[int | None, dict[str, str]] = defaultdict(dict)

    def rest_of_box(self, entry: LabelledObject, track: int | None) -> str:
        """All of a <box> that its place does not decide."""
        attributes = {} if entry.label is None else dict(entry.attributes)
        is_occluded = isinstance(attributes.get("occluded"), bool) and attributes.pop("occluded")
        if track is not None:
            attributes[TRACK] = track
        known, inner = self.input_types[entry.label], ""
        for name, value in attributes.items():
            if known.setdefault(name, INPUT_TYPES[type(value)]) != INPUT_TYPES[type(value)]:
                known[name] = "text"
            inner += f'<attribute name="{escaped(name)}">{escaped(as_text(value))}</attribute>'
        x1, y1, x2, y2 = entry.box
        return (
            f'occluded="{int(is_occluded)}" xtl="{x1:.3f}" ytl="{y1:.3f}" xbr="{x2:.3f}" '
            f'ybr="{y2:.3f}" z_order="0">{inner}</box>\n'
        )

    def opening(self, name: str, frame_count: int, mode: str, more: str) -> bytes:
        labels = "".join(
            f"        <label><name>{text}</name><type>rectangle</type><attributes>"
            f"{''.join(map(_declared, self.input_types[label].items()))}</attributes></label>\n"
            for label, text in self.names.items()
            if label is not None or None in self.input_types
        )
        return (
            f"{DECLARATION}<annotations>\n  <version>1.1</version>\n  <meta>\n    <task>\n"
            f"      <name>{escaped(name)}</name>\n      <size>{frame_count}</size>\n"
            f"      <mode>{mode}</mode>\n      <start_frame>0</start_frame>\n"
            f"      <stop_frame>{max(frame_count - 1, 0)}</stop_frame>\n"
            f"      <labels>\n{labels}      </labels>\n{more}    </task>\n  </meta>\n"
        ).encode()


def _declared(attribute: tuple[str, str]) -> str:
    name, input_type = attribute
    default, values = TRACK_SETTINGS if name == TRACK else SETTINGS[input_type]
    return (
        f"<attribute><name>{escaped(name)}</name><mutable>True</mutable>"
        f"<input_type>{input_type}</input_type><default_value>{default}</default_value>"
        f"<values>{values}</values></attribute>"
    )
