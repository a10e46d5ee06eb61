"""How each object of a submission came about."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, cast
from uuid import UUID

from fuselabel.server.labelling.models import MEASURED, EditedObject, Origin, Proposal, StoredObject

# Clients may round the numbers of a box that nobody touched.
UNMOVED_WITHIN = {4: 0.051, 7: 0.00051}


def with_origins(
    objects: Sequence[EditedObject], proposal: Proposal | None, last: Sequence[StoredObject]
) -> list[StoredObject]:
    """Each is compared with what the person saw: the last revision, or else the proposal."""
    seen: dict[str, tuple[Mapping[str, Any], Origin]] = {}
    if proposal:
        seen |= {entry["id"]: (entry, Origin.CONFIRMED) for entry in proposal.candidates}
        for shown in proposal.shown:
            seen[shown["id"]] = shown, Origin(shown.get("origin", Origin.ACCEPTED))
    seen |= {entry["id"]: (entry, Origin(entry["origin"])) for entry in last}
    stored: list[StoredObject] = []
    for entry in objects:
        origin = _origin(entry, *seen[entry["id"]]) if entry["id"] in seen else Origin.DRAWN
        placed = origin in MEASURED and not entry["ignore"]
        stored.append(cast(StoredObject, {"keyframe": placed, **entry, "origin": origin}))
    return stored


def note_looks(
    stored: Sequence[StoredObject], last: Sequence[StoredObject], looked_at: Collection[UUID] | None
) -> None:
    """Confirming a whole selection is no look, and one can look without confirming."""
    earlier = {entry["id"] for entry in last if was_looked_at(entry)}
    if looked_at is None:
        vouched = {entry["id"] for entry in last if entry["confirmed"]}
        now = {entry["id"] for entry in stored if entry["confirmed"]} - vouched
    else:
        now = set(map(str, looked_at))
    for entry in stored:
        if (looked := entry["id"] in earlier or entry["id"] in now) != entry["confirmed"]:
            entry["looked_at"] = looked


def was_looked_at(entry: StoredObject) -> bool:
    return entry.get("looked_at", entry["confirmed"])


def is_moved(old: Sequence[float], new: Sequence[float]) -> bool:
    return max(abs(a - b) for a, b in zip(old, new, strict=True)) > UNMOVED_WITHIN[len(new)]


def after_relabelling(origin: Origin) -> Origin:
    return origin if origin in MEASURED else Origin.RELABELLED


def _origin(entry: EditedObject, before: Mapping[str, Any], untouched: Origin) -> Origin:
    if entry["ignore"] or untouched == Origin.DRAWN:
        return Origin.DRAWN
    if is_moved(before["box"], entry["box"]):
        return Origin.MOVED
    if entry["class_id"] != before["class_id"]:
        return after_relabelling(untouched)
    return Origin.CONFIRMED if entry["confirmed"] and untouched == Origin.ACCEPTED else untouched
