"""Fitting a file's classes and attributes into a project."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from fuselabel.formats.dataset import LabelledObject, Notes
from fuselabel.formats.vocabulary import Classes
from fuselabel.server.detectors.class_map import match_classes
from fuselabel.server.fields import Name
from fuselabel.server.imports.categories import adopt_category_ids
from fuselabel.server.labelling.models import Revision
from fuselabel.server.projects.changes import changing
from fuselabel.server.projects.classes import append_classes, map_free_labels
from fuselabel.server.projects.schemas import Attribute, Color, NewClass
from fuselabel.server.projects.setup import (
    Setup,
    classes_of,
    detectors_of,
    load_setup,
    lock_project,
)

MAX_ATTRIBUTES = 50
MOST_NAMED = 30
_name = TypeAdapter[str](Name)
_color = TypeAdapter[str](Color)


class Usage(defaultdict[int, dict[str, type]]):
    """By label, for the classes that have objects: their attributes' types."""

    def __init__(self) -> None:
        super().__init__(dict)

    def add(self, objects: Iterable[LabelledObject]) -> None:
        for entry in objects:
            if entry.label is not None:
                kinds = self[entry.label]
                for name, value in entry.attributes.items():
                    kinds[name] = type(value)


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
    session: Session, *, project_id: int, classes: Classes, usage: Usage, notes: Notes
) -> list[int | None]:
    """Add the classes and attributes that the files need. Gives each label's class id.

    A project with no labels yet takes the files' whole list of classes, and their category ids.
    """
    lock_project(session, project_id=project_id)
    setup = load_setup(session, project_id=project_id)
    is_fresh = not session.scalar(select(exists().where(Revision.project_id == project_id)))
    ids = class_ids_of(setup, classes.names)
    labels = sorted({*usage, *(i for i in classes.declared if is_fresh or ids[i] is not None)})
    notes.add("Classes with no boxes are not added", "label", len(classes.declared - set(labels)))
    new: dict[str, NewClass] = {}
    for label in labels:
        if (class_id := ids[label]) is not None:
            if (own := setup.class_names[class_id]) != classes.names[label]:
                notes.add(f"The files' class {classes.names[label]} is the project's {own}")
        elif name := as_name(classes.names[label]):
            ids[label] = len(setup.class_names) + len(new)
            new[name] = NewClass(name=name, color=_as_color(classes.colors.get(label)))
    with changing(session, project_id=project_id) as project:
        if new:
            more = f" and {len(new) - MOST_NAMED:,} more" * (len(new) > MOST_NAMED)
            notes.add(f"New classes: {', '.join(list(new)[:MOST_NAMED])}{more}")
            added = append_classes(session, project_id=project_id, new=list(new.values()))
            map_free_labels(session, project, detectors_of(session, project_id=project_id), added)
            if classes.declared and not setup.class_names:
                # Or else the first general model would add its 80 classes to the team's own.
                project.takes_detector_classes = False
        stored = classes_of(session, project_id=project_id)
        for label in labels:
            if (class_id := ids[label]) is not None:
                own_class = stored[class_id]
                found = _attributes(classes.attributes.get(label, ()), usage.get(label, {}), notes)
                own_class.attributes = _joined(own_class.attributes, found)
    if classes.ids:
        adopt_category_ids(
            session,
            setup=load_setup(session, project_id=project_id),
            wanted={i: n for label, n in classes.ids.items() if (i := ids[label]) is not None},
            free=range(0 if is_fresh else len(setup.class_names), len(stored)),
            notes=notes,
        )
    return ids


def _as_color(text: str | None) -> str | None:
    with suppress(ValidationError):
        return _color.validate_python(text)
    return None


def _attributes(
    declared: Sequence[Mapping[str, Any]], used: Mapping[str, type], notes: Notes
) -> Iterator[Attribute]:
    """Numbers are stored and exported too, but the editor has no field for them."""
    for fields in declared:
        try:
            yield Attribute.model_validate(fields)
        except ValidationError:
            notes.add("Attributes whose choices cannot be kept become free text", "attribute")
    for text, kind in used.items():
        if kind in (bool, str) and (name := as_name(text)):
            yield Attribute(name=name, kind="boolean" if kind is bool else "text")


def _joined(known: list[dict[str, Any]], found: Iterable[Attribute]) -> list[dict[str, Any]]:
    by_name = {entry["name"]: entry for entry in known}
    for attribute in found:
        by_name.setdefault(attribute.name, attribute.model_dump())
    return list(by_name.values())[:MAX_ATTRIBUTES]
