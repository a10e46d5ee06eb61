"""The project that `fuselabel up FOLDER` or `fuselabel index FOLDER` creates or updates."""

from pydantic import ValidationError
from sqlalchemy.orm import Session

from fuselabel.detector_specs import parse_spec
from fuselabel.errors import InputError, describe
from fuselabel.folder_frames import folder_name
from fuselabel.server.detectors.bank import add_detector, reload_detector
from fuselabel.server.detectors.schemas import NewDetector
from fuselabel.server.frames.folders import Folder, find_folder_project, folder_key
from fuselabel.server.projects.classes import add_class
from fuselabel.server.projects.schemas import NewClass, NewProject
from fuselabel.server.projects.service import create_project, find_project
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.settings import Settings


class FolderProject:
    def __init__(self, folder: Folder, classes: str, specs: list[str] | None) -> None:
        """Checks everything that needs no database, so that a typo fails before any wait."""
        self.folder = folder
        own_classes = list(folder.lidar.classes) if folder.lidar else []
        named = [name for name in classes.split(",") if name.strip()]
        self.names_classes = bool(named)
        try:
            resolved = [str(parse_spec(spec).resolved()) for spec in specs or []]
            models = [NewDetector(kind="model", spec=spec) for spec in dict.fromkeys(resolved)]
            self.wanted = NewProject(
                name=folder_name(folder.path),
                kind=folder.kind,
                classes=named or own_classes,
                detectors=models or None,
            )
        except ValidationError as error:
            raise InputError(describe(error.errors())) from None

    def create_or_update(
        self, session: Session, *, settings: Settings, into: str | None = None
    ) -> int:
        """`into` names a project to use instead of the folder's own."""
        project_id = find_folder_project(session, folder=self.folder.path)
        if into is not None:
            project_id = find_project(session, name_or_id=into).id
        if project_id is None:
            key = folder_key(self.folder.path)
            return create_project(
                session,
                new=self.wanted,
                default_bank=settings.default_detectors,
                default_embedder=settings.default_embedder,
                source_folder=key,
            )
        setup = load_setup(session, project_id=project_id)
        if setup.project.kind != self.wanted.kind:
            raise InputError(
                f"{self.folder.path} holds {self.wanted.kind} data, but its project is for "
                f"{setup.project.kind} data. These files need a folder and a project of their own."
            )
        for name in self.wanted.classes if self.names_classes else ():
            if name not in setup.class_ids:
                add_class(session, project_id=project_id, new=NewClass(name=name))
        known_specs = {detector.spec for detector in setup.project.detectors}
        for new in self.wanted.detectors or []:
            if new.spec not in known_specs:
                add_detector(session, project_id=project_id, new=new)
        if settings.default_detectors and not setup.runs_models:
            # No model loaded last time; the extra may have been installed, or the network be back.
            for detector in setup.project.detectors:
                reload_detector(session, project_id=project_id, detector_id=detector.id)
        return project_id
