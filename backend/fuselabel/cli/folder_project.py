"""The project that `fuselabel up FOLDER` creates or updates."""

from pathlib import Path

from pydantic import ValidationError
from sqlalchemy.orm import Session

from fuselabel.detector_specs import parse_spec
from fuselabel.errors import InputError, describe
from fuselabel.formats.images import find_images
from fuselabel.server.detectors.bank import add_detector, reload_detector
from fuselabel.server.detectors.schemas import NewDetector
from fuselabel.server.frames.folders import find_folder_project, folder_key
from fuselabel.server.projects.classes import add_class
from fuselabel.server.projects.schemas import NewClass, NewProject
from fuselabel.server.projects.service import create_project
from fuselabel.server.projects.setup import load_setup


class FolderProject:
    def __init__(self, folder: Path, classes: str, specs: list[str] | None) -> None:
        """Checks everything that needs no database, so that a typo fails before any wait."""
        self.folder = folder
        self.photos = find_images(folder)
        if not self.photos:
            raise InputError(f"There are no photos in {folder} or below it.")
        try:
            resolved = [str(parse_spec(spec).resolved()) for spec in specs or []]
            models = [NewDetector(kind="model", spec=spec) for spec in dict.fromkeys(resolved)]
            self.wanted = NewProject(
                name=Path(folder_key(folder)).name[:200] or "Photos",
                classes=[name for name in classes.split(",") if name.strip()],
                detectors=models or None,
            )
        except ValidationError as error:
            raise InputError(describe(error.errors())) from None

    def create_or_update(self, session: Session, *, default_bank: bool) -> int:
        project_id = find_folder_project(session, folder=self.folder)
        if project_id is None:
            key = folder_key(self.folder)
            return create_project(
                session, new=self.wanted, default_bank=default_bank, source_folder=key
            )
        setup = load_setup(session, project_id=project_id)
        for name in self.wanted.classes:
            if name not in setup.class_ids:
                add_class(session, project_id=project_id, new=NewClass(name=name))
        known_specs = {detector.spec for detector in setup.project.detectors}
        for new in self.wanted.detectors or []:
            if new.spec not in known_specs:
                add_detector(session, project_id=project_id, new=new)
        if default_bank and not setup.runs_models:
            # No model loaded last time; the extra may have been installed, or the network be back.
            for detector in setup.project.detectors:
                reload_detector(session, project_id=project_id, detector_id=detector.id)
        return project_id
