"""Detectors joining, changing and leaving a project's bank."""

from collections.abc import Sequence

from pydantic import TypeAdapter, ValidationError
from sqlalchemy.orm import Session

from fuselabel.detector_specs import parse_spec
from fuselabel.errors import ConflictError, ForbiddenError, InputError, NotFoundError, describe
from fuselabel.server.detectors.class_map import propose_map
from fuselabel.server.detectors.models import Detector, DetectorStatus
from fuselabel.server.detectors.scheduling import schedule_missing
from fuselabel.server.detectors.schemas import DetectorChange, NewDetector
from fuselabel.server.fields import MAX_CLASSES, MAX_DETECTORS, ClassNames
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue
from fuselabel.server.projects.changes import changing
from fuselabel.server.projects.classes import append_classes, map_free_labels
from fuselabel.server.projects.models import ObjectClass, Project
from fuselabel.server.projects.schemas import NewClass
from fuselabel.server.projects.setup import classes_of, detectors_of
from fuselabel.worker_protocol import Loaded

# The adapters give probabilities, so a model votes for what it holds more likely than not.
MODEL_MIN_SCORE = 0.5
MAX_SHORT_NAME = 190


def refuse_unsafe_specs(detectors: Sequence[NewDetector]) -> None:
    for new in detectors:
        if new.spec and not parse_spec(new.spec).safe_over_http:
            raise ForbiddenError(
                f"{new.spec} could run code or read the server's files, so only the operator can "
                "add it, with `fuselabel detector add`."
            )


def add_detector(session: Session, *, project_id: int, new: NewDetector) -> None:
    with changing(session, project_id=project_id) as project:
        join_bank(session, project=project, new=new)


def join_bank(session: Session, *, project: Project, new: NewDetector) -> Detector:
    bank = detectors_of(session, project_id=project.id)
    _refuse_full_bank(bank)
    detector = Detector(project_id=project.id, id=len(bank), kind=new.kind, min_score=new.min_score)
    if new.on_cameras and project.kind != "lidar":
        raise InputError("on_cameras: only the frames of a lidar project have cameras")
    if new.kind == "classifier" and project.kind != "image":
        raise InputError("A classifier names boxes in images, and this is a lidar project.")
    detector.on_cameras = new.on_cameras
    if new.spec:
        spec = parse_spec(new.spec)
        if spec.takes_scans is not None:
            _place(project, detector, takes_scans=spec.takes_scans)
        detector.name = new.name or _free_name(bank, spec.short_name[:MAX_SHORT_NAME])
        detector.spec = str(spec)
        if new.kind == "model" and "min_score" not in new.model_fields_set:
            detector.min_score = MODEL_MIN_SCORE
        _start_loading(session, detector)
    else:
        detector.name, detector.knows_every_class = new.name or "", not new.classes
        own = new.classes or [entry.name for entry in classes_of(session, project_id=project.id)]
        if not own:
            raise InputError(f"Give the classes of the detector {new.name!r}, or the project's.")
        activate(session, project=project, detector=detector, classes=own)
    _refuse_taken_name(bank, detector.name)
    session.add(detector)
    return detector


def activate_model(
    session: Session, *, project: Project, detector: Detector, loaded: Loaded
) -> None:
    _place(project, detector, takes_scans=loaded.takes_scans)
    try:
        classes = TypeAdapter(ClassNames).validate_python(loaded.classes)
    except ValidationError as error:
        raise InputError(f"its class names cannot be used: {describe(error.errors())}") from error
    activate(session, project=project, detector=detector, classes=classes)
    detector.version, detector.uses_prompts = loaded.version, loaded.uses_prompts


def activate(session: Session, *, project: Project, detector: Detector, classes: list[str]) -> None:
    known = classes_of(session, project_id=project.id)
    if project.takes_detector_classes and detector.kind != "classifier" and not detector.on_cameras:
        matches = _map_onto(project, known, detector.kind, classes)
        new = [NewClass(name=n) for n, match in zip(classes, matches, strict=True) if match is None]
        added = append_classes(session, project_id=project.id, new=new)
        witnesses = [d for d in detectors_of(session, project_id=project.id) if d.on_cameras]
        map_free_labels(session, project, witnesses, added)
        known += added
    detector.classes = classes
    detector.class_map = _map_onto(project, known, detector.kind, classes)
    detector.status, detector.error = DetectorStatus.ACTIVE, None


def _place(project: Project, detector: Detector, *, takes_scans: bool) -> None:
    if takes_scans and project.kind != "lidar":
        raise InputError("This detector takes lidar scans, and this is an image project.")
    detector.on_cameras = project.kind == "lidar" and not takes_scans


def _map_onto(
    project: Project, known: Sequence[ObjectClass], kind: str, labels: list[str]
) -> list[int | None]:
    """Former names count too: a model still says "car" after that class has been renamed."""
    targets = [(entry.name, entry.id) for entry in known]
    targets += [(name, entry.id) for entry in known for name in entry.former_names or []]
    matches = propose_map(kind, labels, [name for name, _ in targets], project.kind == "lidar")
    return [None if match is None else targets[match][1] for match in matches]


def change_detector(
    session: Session, *, project_id: int, detector_id: int, change: DetectorChange
) -> None:
    with changing(session, project_id=project_id) as project:
        bank = detectors_of(session, project_id=project_id)
        detector = _find(bank, detector_id)
        if change.name and change.name != detector.name:
            _refuse_taken_name(bank, change.name)
            detector.name = change.name
        if "min_score" in change.model_fields_set:
            detector.min_score = change.min_score
        if change.add_classes:
            _add_classes(session, project, detector, change.add_classes)
        if change.class_map is not None:
            _check_class_map(session, detector, change.class_map)
            detector.class_map = change.class_map
        if change.archived:
            detector.status = DetectorStatus.ARCHIVED
        elif change.archived is False and detector.status == DetectorStatus.ARCHIVED:
            _refuse_full_bank(bank)
            _restore(session, detector)


def reload_detector(session: Session, *, project_id: int, detector_id: int) -> None:
    with changing(session, project_id=project_id):
        detector = _find(detectors_of(session, project_id=project_id), detector_id)
        if detector.status == DetectorStatus.UNAVAILABLE:
            _start_loading(session, detector)


def _add_classes(session: Session, project: Project, detector: Detector, names: list[str]) -> None:
    if detector.spec:
        raise InputError("add_classes: a model brings its own classes")
    new = [name for name in names if name not in detector.classes]
    if len(detector.classes) + len(new) > MAX_CLASSES:
        raise InputError(f"add_classes: a detector can have at most {MAX_CLASSES:,} classes")
    known = classes_of(session, project_id=detector.project_id)
    detector.classes = [*detector.classes, *new]
    detector.class_map = [*detector.class_map, *_map_onto(project, known, detector.kind, new)]


def _restore(session: Session, detector: Detector) -> None:
    if detector.spec and detector.version is None:
        _start_loading(session, detector)
        return
    detector.status = DetectorStatus.ACTIVE
    if detector.spec:
        schedule_missing(session, project_id=detector.project_id)


def _start_loading(session: Session, detector: Detector) -> None:
    detector.status, detector.error = DetectorStatus.LOADING, None
    enqueue(session, project_id=detector.project_id, kind=JobKind.LOAD)


def _find(bank: Sequence[Detector], detector_id: int) -> Detector:
    if detector_id >= len(bank):
        raise NotFoundError(f"There is no detector {detector_id} in this project.")
    return bank[detector_id]


def _check_class_map(session: Session, detector: Detector, class_map: list[int | None]) -> None:
    if len(class_map) != len(detector.classes):
        raise InputError(
            f"class_map: {detector.name} has {len(detector.classes)} classes, not {len(class_map)}"
        )
    class_count = len(classes_of(session, project_id=detector.project_id))
    for target in class_map:
        if target is not None and target >= class_count:
            raise InputError(f"class_map: there is no class {target} in this project")


def _free_name(bank: Sequence[Detector], name: str) -> str:
    taken = {detector.name for detector in bank}
    choices = [name, *(f"{name} v{number}" for number in range(2, len(bank) + 2))]
    return next(choice for choice in choices if choice not in taken)


def _refuse_taken_name(bank: Sequence[Detector], name: str) -> None:
    if any(detector.name == name for detector in bank):
        raise ConflictError(f"There is already a detector named {name!r}.")


def _refuse_full_bank(bank: Sequence[Detector]) -> None:
    if sum(detector.status != DetectorStatus.ARCHIVED for detector in bank) >= MAX_DETECTORS:
        raise InputError(f"A bank can have at most {MAX_DETECTORS} detectors; archive one first.")
