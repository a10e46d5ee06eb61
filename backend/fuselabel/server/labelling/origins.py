"""How each object of a submission came about."""

from collections.abc import Mapping, Sequence
from typing import Any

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
        stored.append({"keyframe": placed, **entry, "origin": origin})
    return stored


def after_relabelling(origin: Origin) -> Origin:
    return origin if origin in MEASURED else Origin.RELABELLED


def _origin(entry: EditedObject, before: Mapping[str, Any], untouched: Origin) -> Origin:
    if entry["ignore"] or untouched == Origin.DRAWN:
        return Origin.DRAWN
    shift = max(abs(new - old) for new, old in zip(entry["box"], before["box"], strict=True))
    if shift > UNMOVED_WITHIN[len(entry["box"])]:
        return Origin.MOVED
    if entry["class_id"] != before["class_id"]:
        return after_relabelling(untouched)
    return Origin.CONFIRMED if entry["confirmed"] and untouched == Origin.ACCEPTED else untouched
