"""A model that the operator has loaded and tried, joining a bank with no further wait."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from fuselabel.errors import ConflictError, InputError
from fuselabel.server.detectors.bank import activate_model, join_bank
from fuselabel.server.detectors.models import Detector, DetectorStatus
from fuselabel.server.detectors.scheduling import schedule_missing
from fuselabel.server.detectors.schemas import NewDetector
from fuselabel.server.projects.changes import changing
from fuselabel.server.projects.setup import classes_of, detectors_of
from fuselabel.worker_protocol import Loaded


@dataclass(frozen=True)
class Addition:
    detector_id: int
    replaced: list[str]


def add_loaded_model(
    session: Session,
    *,
    project_id: int,
    new: NewDetector,
    loaded: Loaded,
    mapping: dict[str, str | None],
    replaces: str | None,
) -> Addition:
    """Earlier versions are archived, and pass on their class map; `mapping` overrules it."""
    with changing(session, project_id=project_id) as project:
        earlier = _earlier_versions(detectors_of(session, project_id=project_id), new, replaces)
        for old in earlier:
            if (old.spec, old.version, old.classes) == (new.spec, loaded.version, loaded.classes):
                raise ConflictError(f"These weights are already in the bank, as {old.name!r}.")
            old.status = DetectorStatus.ARCHIVED
        detector = join_bank(session, project=project, new=new)
        activate_model(session, project=project, detector=detector, loaded=loaded)
        targets = dict(zip(detector.classes, detector.class_map, strict=True))
        for old in earlier:
            targets |= zip(old.classes, old.class_map, strict=True)
        targets |= _resolve(session, detector, mapping)
        detector.class_map = [targets[label] for label in detector.classes]
        schedule_missing(session, project_id=project_id)
    return Addition(detector.id, [old.name for old in earlier])


def _earlier_versions(
    bank: Sequence[Detector], new: NewDetector, replaces: str | None
) -> list[Detector]:
    current = [detector for detector in bank if detector.status != DetectorStatus.ARCHIVED]
    if replaces and all(detector.name != replaces for detector in current):
        names = ", ".join(detector.name for detector in current) or "none"
        raise InputError(f"There is no detector {replaces!r} to replace; the bank has: {names}.")
    return [
        detector for detector in current if detector.spec == new.spec or detector.name == replaces
    ]


def _resolve(
    session: Session, detector: Detector, mapping: dict[str, str | None]
) -> dict[str, int | None]:
    ids = {entry.name: entry.id for entry in classes_of(session, project_id=detector.project_id)}
    for label, target in mapping.items():
        if label not in detector.classes:
            raise InputError(f"The model has no class {label!r}: {', '.join(detector.classes)}.")
        if target is not None and target not in ids:
            raise InputError(f"The project has no class {target!r}: {', '.join(ids)}.")
    return {label: None if target is None else ids[target] for label, target in mapping.items()}
