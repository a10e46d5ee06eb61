"""What each edit of a track does to one frame's objects. Nothing here touches the database."""

import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from fuselabel.geometry import RECTANGLE
from fuselabel.server.labelling.models import Origin
from fuselabel.server.labelling.origins import after_relabelling
from fuselabel.server.scenes.interpolation import TrackBox, row_to_replace

# An object of a revision, a draft or a proposal: these have an id, a class, a box and a track.
Entry = Mapping[str, Any]


class Change(Protocol):
    def __call__(self, frame_id: int, objects: Sequence[Entry]) -> list[Entry]:
        """Return the objects as they become. Those that do not change are the same as before."""


@dataclass(frozen=True)
class Renumbering:
    old: int
    new: int

    def __call__(self, frame_id: int, objects: Sequence[Entry]) -> list[Entry]:
        if any(entry.get("track") == self.new for entry in objects):
            return [entry for entry in objects if entry.get("track") != self.old]
        return [{**e, "track": self.new} if e.get("track") == self.old else e for e in objects]


@dataclass(frozen=True)
class Relabelling:
    track: int
    class_id: int
    declared: Sequence[Collection[str]]
    """By class id, its attributes. Those that no class declares, such as imported ones, stay."""

    def __call__(self, frame_id: int, objects: Sequence[Entry]) -> list[Entry]:
        return [self._relabel(e) if e.get("track") == self.track else e for e in objects]

    def _relabel(self, entry: Entry) -> Entry:
        if entry["class_id"] == self.class_id:
            return entry
        origin = {"origin": after_relabelling(entry["origin"])} if "origin" in entry else {}
        lost = set(self.declared[entry["class_id"]]) - set(self.declared[self.class_id])
        kept = {k: value for k, value in entry.get("attributes", {}).items() if k not in lost}
        return {**entry, "class_id": self.class_id, "attributes": kept, **origin}


@dataclass(frozen=True)
class Resizing:
    """Nobody has placed the result, so a box's origin stays as it was."""

    track: int
    size: Sequence[float]

    def __call__(self, frame_id: int, objects: Sequence[Entry]) -> list[Entry]:
        return [
            {**entry, "box": self._resize(entry["box"])}
            if entry.get("track") == self.track
            else entry
            for entry in objects
        ]

    def _resize(self, box: list[float]) -> list[float]:
        if len(box) == RECTANGLE:
            x1, y1, x2, y2 = box
            dx, dy = (self.size[0] - (x2 - x1)) / 2, (self.size[1] - (y2 - y1)) / 2
            return box if max(abs(dx), abs(dy)) < 1e-6 else [x1 - dx, y1 - dy, x2 + dx, y2 + dy]
        return [*box[:2], box[2] + (self.size[2] - box[5]) / 2, *self.size, box[6]]


@dataclass(frozen=True)
class Filling:
    boxes: dict[int, TrackBox] = field(default_factory=dict)
    """By frame id."""
    namespace: uuid.UUID = field(default_factory=uuid.uuid4)
    """Gives a new box the same id in a frame's revision and in its draft."""

    def __call__(self, frame_id: int, objects: Sequence[Entry]) -> list[Entry]:
        new, changed = self.boxes[frame_id], list(objects)
        if (row := row_to_replace(objects, new)) is None:
            row, object_id = len(changed), str(uuid.uuid5(self.namespace, str(frame_id)))
            blank = {"ignore": False, "attributes": {}, "track": new.track}
            changed.append({"id": object_id, "box": None, **blank})
        if changed[row].get("track") is None and changed[row].get("keyframe", True):
            # Someone may have placed this box, so it joins the track as it is.
            changed[row] = {**changed[row], "track": new.track, "keyframe": True}
        elif (changed[row]["box"], changed[row].get("track")) != (new.box, new.track):
            unseen = {"confirmed": False, "keyframe": False, "origin": Origin.INTERPOLATED}
            changed[row] = {**changed[row], **new._asdict(), **unseen}
        return changed
