"""Splits and provenance, for the formats that have no place for them."""

from collections.abc import Iterator

import msgspec

from fuselabel.formats.files import as_cell, csv_lines
from fuselabel.formats.writing import File, Writing


def split_list(writing: Writing) -> File:
    def lines() -> Iterator[bytes]:
        yield b"frame,scene,split\n"
        for frame in writing.frames(with_objects=False):
            yield csv_lines([(as_cell(frame.name), as_cell(frame.scene or ""), frame.split)])

    writing.notes.add("The format has no place for a split; splits.csv gives each frame's")
    return "splits.csv", lines()


def provenance_list(writing: Writing) -> File:
    def lines() -> Iterator[bytes]:
        for frame in writing.frames():
            objects = [
                {
                    "label": None if entry.label is None else writing.classes[entry.label],
                    "box": entry.box,
                    "provenance": entry.provenance,
                }
                for entry in frame.objects
            ]
            yield msgspec.json.encode({"frame": frame.name, "objects": objects}) + b"\n"

    writing.notes.add("The format has no place for provenance; it is in provenance.jsonl")
    return "provenance.jsonl", lines()
