"""Checks the objects that a client sends against the project."""

from collections.abc import Sequence

from fuselabel.errors import InputError
from fuselabel.server.box_checks import check_boxes
from fuselabel.server.labelling.models import EditedObject
from fuselabel.server.labelling.schemas import Labelled, ObjectIn
from fuselabel.server.projects.setup import Setup


def check_objects(setup: Setup, objects: Sequence[ObjectIn]) -> list[EditedObject]:
    """Archived classes and attributes pass: they may have been removed while someone drew."""
    check_boxes([entry.box for entry in objects], setup.box_length, "objects")
    checked: dict[str, EditedObject] = {}
    for index, entry in enumerate(objects):
        object_id = str(entry.id)
        if object_id in checked:
            raise InputError(f"objects.{index}.id: {object_id} is used twice")
        checked[object_id] = {
            "id": object_id,
            "class_id": None if entry.ignore else class_id_of(setup, entry, f"objects.{index}"),
            "box": entry.box,
            "ignore": entry.ignore,
            "attributes": entry.attributes,
            "confirmed": entry.confirmed,
            "track": None if entry.ignore else entry.track,
        }
        if entry.keyframe is not None:
            checked[object_id]["keyframe"] = entry.keyframe and not entry.ignore
    return list(checked.values())


def class_id_of(setup: Setup, entry: Labelled, field: str) -> int:
    class_id, label = entry.class_id, entry.label
    if class_id is not None and class_id >= len(setup.class_names):
        raise InputError(f"{field}.class_id: there is no class {class_id} in this project")
    if class_id is not None and (label is None or label in setup.former_names[class_id]):
        return class_id
    # Otherwise the name wins: a script that relabels an object may leave the old id in it.
    if label is None:
        instead = ", or `ignore: true`" if isinstance(entry, ObjectIn) else ""
        raise InputError(f"{field}: needs a `label` or a `class_id`{instead}")
    if label not in setup.class_ids:
        raise InputError(f"{field}.label: {label!r} is not a class of this project")
    return setup.class_ids[label]
