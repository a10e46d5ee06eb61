from fastapi import APIRouter

from fuselabel.server.jobs.progress import Progress, measure_progress
from fuselabel.server.web.dependencies import CurrentServer, PathId

router = APIRouter(tags=["status"])


@router.get("/projects/{project_id}/progress")
def get_progress(project_id: PathId, server: CurrentServer) -> Progress:
    """Frames by status, the detection queue and the workers. Large counts may be seconds old."""
    with server.database.snapshot() as session:
        return measure_progress(session, project_id=project_id)
