from fastapi import APIRouter

from fuselabel.server.fitting.schemas import ClassSize, Click, FittedBox
from fuselabel.server.fitting.service import active_sizes, fit_cuboid
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.web.dependencies import CurrentServer, PathBigId, PathId

router = APIRouter(tags=["fitting"])


@router.post("/frames/{frame_id}/fit")
def fit(frame_id: PathBigId, body: Click, server: CurrentServer) -> FittedBox:
    """Fit a cuboid to the object at a point. On bare ground, it has the usual size."""
    with server.database.read() as session:
        return fit_cuboid(session, frame_id=frame_id, click=body)


@router.get("/projects/{project_id}/class-sizes")
def list_class_sizes(project_id: PathId, server: CurrentServer) -> list[ClassSize]:
    """The usual size of each class for which one is known."""
    with server.database.read() as session:
        return active_sizes(session, setup=load_setup(session, project_id=project_id))
