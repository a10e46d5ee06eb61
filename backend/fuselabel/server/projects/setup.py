"""A project's set-up as plain values, cached per process until its stamp changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from fuselabel import fusion
from fuselabel.errors import NotFoundError
from fuselabel.server.accounts.caller import Role
from fuselabel.server.database.connection import process_cache
from fuselabel.server.database.preparing import prepared
from fuselabel.server.database.statements import run
from fuselabel.server.detectors.models import Detector, DetectorStatus
from fuselabel.server.detectors.packing import ClassMapper
from fuselabel.server.detectors.schemas import DetectorOut
from fuselabel.server.learning.models import Learning
from fuselabel.server.media.models import Kind
from fuselabel.server.projects.models import ObjectClass, Project
from fuselabel.server.projects.schemas import ClassOut, ProjectOut

_STAMP = prepared(select(Project.stamp).where(Project.id == bindparam("project_id")))


@dataclass(frozen=True)
class Setup:
    project: ProjectOut
    stamp: str
    bank_version: int
    class_ids: Mapping[str, int]
    """By name, former names included: a save may cross a renaming."""
    former_names: Sequence[Sequence[str]]

    @property
    def id(self) -> int:
        return self.project.id

    @property
    def box_length(self) -> int:
        return 4 if self.project.kind == "image" else 7

    @cached_property
    def class_names(self) -> list[str]:
        return [entry.name for entry in self.project.classes]

    @cached_property
    def prompts(self) -> list[str]:
        """What a text-prompted model is told to look for."""
        return [self.class_names[class_id] for class_id in self._active_classes]

    @cached_property
    def active_detectors(self) -> list[DetectorOut]:
        """Those that vote."""
        return [d for d in self._active if d.kind != "classifier" and not d.on_cameras]

    @cached_property
    def camera_detectors(self) -> list[DetectorOut]:
        return [d for d in self._active if d.on_cameras]

    @cached_property
    def classifiers(self) -> list[DetectorOut]:
        return [d for d in self._active if d.kind == "classifier"]

    @cached_property
    def runs_models(self) -> bool:
        working = (DetectorStatus.LOADING, DetectorStatus.ACTIVE)
        return any(d.kind == "model" and d.status in working for d in self.project.detectors)

    @cached_property
    def mappers(self) -> dict[int, ClassMapper]:
        active = set(self._active_classes)
        return {
            d.id: ClassMapper([target if target in active else None for target in d.class_map])
            for d in self._active
        }

    @cached_property
    def bank(self) -> fusion.Bank:
        return self._bank_of(self.active_detectors)

    @cached_property
    def naming_bank(self) -> fusion.Bank:
        """Everything that has a say in the class of a drawn box."""
        return self._bank_of([d for d in self._active if not d.on_cameras])

    @property
    def _active(self) -> list[DetectorOut]:
        return [d for d in self.project.detectors if d.status == DetectorStatus.ACTIVE]

    def _bank_of(self, members: list[DetectorOut]) -> fusion.Bank:
        detectors = tuple(
            fusion.Detector(id=d.id, classes=self.mappers[d.id].known, min_score=d.min_score)
            for d in members
        )
        return fusion.Bank(detectors=detectors, classes=self._active_classes)

    @property
    def _active_classes(self) -> tuple[int, ...]:
        return tuple(entry.id for entry in self.project.classes if not entry.archived)


def load_setup(session: Session, *, project_id: int) -> Setup:
    session.flush()
    stamp = run(session, _STAMP, project_id=project_id).scalar()
    if stamp is None:
        raise no_such_project(project_id)
    cache: dict[int, Setup] = process_cache(session, "setups")
    setup = cache.get(project_id)
    if setup is None or setup.stamp != stamp:
        setup = cache[project_id] = _read_setup(session, project_id)
    return setup


def lock_project(session: Session, *, project_id: int) -> Project:
    """Begin a change of set-up; changes to one project take turns."""
    project = session.get(Project, project_id, with_for_update={"key_share": True})
    if project is None:
        raise no_such_project(project_id)
    return project


def classes_of(session: Session, *, project_id: int) -> list[ObjectClass]:
    query = select(ObjectClass).where(ObjectClass.project_id == project_id)
    return list(session.scalars(query.order_by(ObjectClass.id)))


def detectors_of(session: Session, *, project_id: int) -> list[Detector]:
    query = select(Detector).where(Detector.project_id == project_id)
    return list(session.scalars(query.order_by(Detector.id)))


def no_such_project(project_id: int) -> NotFoundError:
    return NotFoundError(f"There is no project {project_id}.")


def _read_setup(session: Session, project_id: int) -> Setup:
    # The stamps are read first, so whatever follows is at least as new as they say.
    row = session.execute(
        select(Project, Learning.bank_version).join(Learning).where(Project.id == project_id)
    ).first()
    if row is None:
        raise no_such_project(project_id)
    project, bank_version = row
    detectors = detectors_of(session, project_id=project_id)
    classes = classes_of(session, project_id=project_id)
    former = {name: entry.id for entry in classes for name in entry.former_names}
    return Setup(
        project=ProjectOut(
            id=project.id,
            name=project.name,
            kind=cast(Kind, project.kind),
            classes=[ClassOut.model_validate(entry) for entry in classes],
            detectors=[DetectorOut.model_validate(detector) for detector in detectors],
            fusion=fusion.FusionSettings.model_validate(project.fusion),
            post_validation=project.post_validation,
            guidelines=project.guidelines,
            blind_share=project.blind_share,
            # Every change answers with this, and only leads make changes. Reading sets its own.
            role=Role.LEAD,
        ),
        stamp=project.stamp,
        bank_version=bank_version,
        class_ids=former | {entry.name: entry.id for entry in classes},
        former_names=[entry.former_names for entry in classes],
    )
