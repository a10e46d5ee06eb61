import colorsys
from collections.abc import Sequence

from sqlalchemy.orm import Session

from fuselabel.errors import ConflictError, InputError, NotFoundError
from fuselabel.server.detectors.class_map import propose_map, stands_in
from fuselabel.server.detectors.models import Detector
from fuselabel.server.fields import MAX_CLASSES
from fuselabel.server.projects.changes import changing
from fuselabel.server.projects.models import ObjectClass, Project
from fuselabel.server.projects.schemas import Attribute, ClassChange, NewClass
from fuselabel.server.projects.setup import classes_of, detectors_of

DEFAULT_ATTRIBUTES = [Attribute(name="occluded")]
GOLDEN_RATIO = 0.618033988749895


def add_class(session: Session, *, project_id: int, new: NewClass) -> None:
    with changing(session, project_id=project_id) as project:
        added = append_classes(session, project_id=project_id, new=[new])
        map_free_labels(session, project, detectors_of(session, project_id=project_id), added)


def change_class(session: Session, *, project_id: int, class_id: int, change: ClassChange) -> None:
    with changing(session, project_id=project_id) as project:
        classes = classes_of(session, project_id=project_id)
        if class_id >= len(classes):
            raise NotFoundError(f"There is no class {class_id} in this project.")
        entry = classes[class_id]
        if change.name and change.name != entry.name:
            _refuse_taken_names(classes, [change.name])
            entry.former_names = [*entry.former_names, entry.name]
            entry.name = change.name
            map_free_labels(session, project, detectors_of(session, project_id=project_id), [entry])
        for field, value in change.model_dump(exclude_none=True).items():
            setattr(entry, field, value)


def append_classes(
    session: Session, *, project_id: int, new: Sequence[NewClass]
) -> list[ObjectClass]:
    existing = classes_of(session, project_id=project_id)
    if len(existing) + len(new) > MAX_CLASSES:
        raise InputError(f"A project can have at most {MAX_CLASSES:,} classes.")
    _refuse_taken_names(existing, [entry.name for entry in new])
    added = [
        ObjectClass(
            project_id=project_id,
            id=class_id,
            name=entry.name,
            color=entry.color or _color(class_id),
            attributes=[
                attribute.model_dump()
                for attribute in (
                    DEFAULT_ATTRIBUTES if entry.attributes is None else entry.attributes
                )
            ],
        )
        for class_id, entry in enumerate(new, start=len(existing))
    ]
    session.add_all(added)
    return added


def map_free_labels(
    session: Session,
    project: Project,
    detectors: Sequence[Detector],
    entries: Sequence[ObjectClass],
) -> None:
    """Let labels that mean no class yet, or only a stand-in, mean these, where names agree."""
    names, is_lidar = [entry.name for entry in entries], project.kind == "lidar"
    known = classes_of(session, project_id=project.id)

    def is_free(label: str, target: int | None, name: str) -> bool:
        if target is None:
            return True
        return is_lidar and stands_in(label, known[target].name) and not stands_in(label, name)

    for detector in detectors:
        if detector.knows_every_class:
            unknown = [entry for entry in entries if entry.name not in detector.classes]
            detector.classes = [*detector.classes, *(entry.name for entry in unknown)]
            detector.class_map = [*detector.class_map, *(entry.id for entry in unknown)]
        matches = propose_map(detector.kind, detector.classes, names, is_lidar)
        detector.class_map = [
            entries[i].id if i is not None and is_free(label, target, names[i]) else target
            for label, target, i in zip(detector.classes, detector.class_map, matches, strict=True)
        ]


def _refuse_taken_names(classes: Sequence[ObjectClass], names: Sequence[str]) -> None:
    wanted = set(names)
    for entry in classes:
        if entry.name in wanted:
            hint = " It is archived, and can be restored." if entry.archived else ""
            raise ConflictError(f"There is already a class named {entry.name!r}.{hint}")


def _color(class_id: int) -> str:
    """Step round the hue circle so that the first few classes, however many, lie far apart."""
    # Orange and yellow are left out: they mark the flagged boxes.
    hue = (0.19 + 0.87 * ((0.43 + class_id * GOLDEN_RATIO) % 1)) % 1
    channels = colorsys.hls_to_rgb(hue, (0.62, 0.58, 0.7)[class_id % 3], 0.85)
    return "#" + "".join(f"{round(channel * 255):02x}" for channel in channels)
