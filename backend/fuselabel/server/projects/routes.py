from fastapi import APIRouter

from fuselabel.server.detectors.bank import refuse_unsafe_specs
from fuselabel.server.fields import MAX_ID, Page
from fuselabel.server.projects import classes, service
from fuselabel.server.projects.schemas import (
    ClassChange,
    NewClass,
    NewProject,
    ProjectChange,
    ProjectOut,
    ProjectSummary,
)
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.web.dependencies import CurrentCaller, CurrentServer, Cursor, Limit, PathId

router = APIRouter(prefix="/projects", tags=["projects"])


@router.post("")
def create_project(body: NewProject, server: CurrentServer) -> ProjectOut:
    """Create a project. Invite its team afterwards."""
    refuse_unsafe_specs(body.detectors or [])
    with server.database.write() as session:
        project_id = service.create_project(
            session,
            new=body,
            default_bank=server.settings.default_detectors,
            default_embedder=server.settings.default_embedder,
        )
        return load_setup(session, project_id=project_id).project


@router.get("")
def list_projects(
    server: CurrentServer, caller: CurrentCaller, cursor: Cursor = "", limit: Limit = 100
) -> Page[ProjectSummary]:
    """The projects that you are a member of; for an administrator, all."""
    after = min(int(cursor or 0), MAX_ID)
    with server.database.read() as session:
        return service.list_projects(session, caller=caller, after=after, limit=limit)


@router.get("/{project_id}")
def get_project(project_id: PathId, server: CurrentServer, caller: CurrentCaller) -> ProjectOut:
    """The project's classes, detectors, settings and guidelines, and your role in it."""
    with server.database.read() as session:
        project = load_setup(session, project_id=project_id).project
    return project.model_copy(update={"role": caller.role_in(project_id)})


@router.patch("/{project_id}")
def change_project(project_id: PathId, body: ProjectChange, server: CurrentServer) -> ProjectOut:
    """Change the name, the guidelines or the fusion's settings. What is left out stays."""
    with server.database.write() as session:
        service.change_project(session, project_id=project_id, change=body)
        return load_setup(session, project_id=project_id).project


@router.delete("/{project_id}", status_code=204)
def delete_project(project_id: PathId, server: CurrentServer) -> None:
    """Remove the project with all its labels, for good. Media files stay."""
    with server.database.write() as session:
        service.delete_project(session, project_id=project_id)


@router.post("/{project_id}/classes")
def add_class(project_id: PathId, body: NewClass, server: CurrentServer) -> ProjectOut:
    """Add a class. Detectors that have a label of that name start to vote on it."""
    with server.database.write() as session:
        classes.add_class(session, project_id=project_id, new=body)
        return load_setup(session, project_id=project_id).project


@router.patch("/{project_id}/classes/{class_id}")
def change_class(
    project_id: PathId, class_id: PathId, body: ClassChange, server: CurrentServer
) -> ProjectOut:
    """Rename, recolour, archive or restore a class. Its id and its objects stay."""
    with server.database.write() as session:
        classes.change_class(session, project_id=project_id, class_id=class_id, change=body)
        return load_setup(session, project_id=project_id).project
