from fastapi import APIRouter

from fuselabel.server.insights.schemas import Insights
from fuselabel.server.insights.service import gather_insights
from fuselabel.server.web.dependencies import CurrentServer, PathId

router = APIRouter(tags=["insights"])


@router.get("/projects/{project_id}/insights")
def get_insights(project_id: PathId, server: CurrentServer) -> Insights:
    """The confusion matrices, diversity matrices and BKS table, as of the last submission."""
    with server.database.read() as session:
        return gather_insights(session, project_id=project_id)
