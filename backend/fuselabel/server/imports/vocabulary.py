"""Fitting a file's classes and attributes into a project."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from pydantic import TypeAdapter, ValidationError
from sqlalchemy.orm import Session

from fuselabel.formats.dataset import LabelledObject, Notes
from fuselabel.server.detectors.class_map import match_classes
from fuselabel.server.fields import Name
from fuselabel.server.projects.changes import changing
from fuselabel.server.projects.classes import add_class
from fuselabel.server.projects.schemas import Attribute, NewClass
from fuselabel.server.projects.setup import Setup, classes_of, load_setup, lock_project

MAX_ATTRIBUTES = 50
_name = TypeAdapter[str](Name)


def as_name(text: str) -> str | None:
    """In the spelling that a project stores, or None if it cannot be a name."""
    try:
        return _name.validate_python(text)
    except ValidationError:
        return None


def class_ids_of(setup: Setup, classes: Sequence[str]) -> list[int | None]:
    """Another spelling will do, but two of the file's classes never become one through it."""
    names = [as_name(name) or name for name in classes]
    ids = [setup.class_ids.get(name) for name in names]
    taken, known = set(ids), list(setup.class_ids)
    for label, match in enumerate(match_classes(names, known)):
        if ids[label] is None and match is not None and setup.class_ids[known[match]] not in taken:
            ids[label] = setup.class_ids[known[match]]
            taken.add(ids[label])
    return ids


def declare(
    session: Session,
    *,
    project_id: int,
    classes: Sequence[str],
    objects: Iterable[LabelledObject],
    notes: Notes,
) -> list[int | None]:
    """Add the classes and attributes that these objects need. Gives each label's class id."""
    kinds: dict[int, dict[str, type]] = defaultdict(dict)
    for entry in objects:
        if entry.label is not None:
            kinds[entry.label].update((name, type(v)) for name, v in entry.attributes.items())
    lock_project(session, project_id=project_id)
    setup = load_setup(session, project_id=project_id)
    ids = class_ids_of(setup, classes)
    added: dict[str, int] = {}
    for label in sorted(kinds):
        if (class_id := ids[label]) is not None:
            if (own := setup.class_names[class_id]) != classes[label]:
                notes.add(f"The files' class {classes[label]} is the project's {own}")
        elif name := as_name(classes[label]):
            if name not in added:
                add_class(session, project_id=project_id, new=NewClass(name=name))
                added[name] = len(setup.class_names) + len(added)
            ids[label] = added[name]
    if added:
        notes.add(f"New classes: {', '.join(added)}")
    stored = classes_of(session, project_id=project_id)
    for label, found in kinds.items():
        if (class_id := ids[label]) is None:
            continue
        known = stored[class_id].attributes
        if new := _undeclared(found, {entry["name"] for entry in known})[
            : MAX_ATTRIBUTES - len(known)
        ]:
            with changing(session, project_id=project_id):
                stored[class_id].attributes = [*known, *(entry.model_dump() for entry in new)]
    return ids


def _undeclared(found: dict[str, type], known: set[str]) -> list[Attribute]:
    """Numbers are stored and exported too, but the editor has no field for them."""
    kinds = {name: kind for text, kind in found.items() if (name := as_name(text))}
    return [
        Attribute(name=name, kind="boolean" if kind is bool else "text")
        for name, kind in kinds.items()
        if kind in (bool, str) and name not in known
    ]
