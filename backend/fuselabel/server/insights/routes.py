from typing import Annotated

from fastapi import APIRouter, Query

from fuselabel.server.fields import MAX_ID
from fuselabel.server.insights import bks
from fuselabel.server.insights.schemas import BksPage, Insights
from fuselabel.server.insights.score_schemas import PersonInsight, ScoresOut
from fuselabel.server.insights.service import gather_insights, gather_people, gather_scores
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.web.dependencies import CurrentServer, Cursor, Limit, PathId

router = APIRouter(tags=["insights"])


@router.get("/projects/{project_id}/insights")
def get_insights(project_id: PathId, server: CurrentServer) -> Insights:
    """The confusion matrices, diversity matrices and BKS table, as of the last submission."""
    with server.database.read() as session:
        return gather_insights(session, project_id=project_id)


@router.get("/projects/{project_id}/insights/scores")
def get_scores(project_id: PathId, server: CurrentServer) -> ScoresOut:
    """Progress, effort, calibration, rubber-stamping and mAP, a few seconds behind the work."""
    with server.database.snapshot() as session:
        return gather_scores(session, project_id=project_id)


@router.get("/projects/{project_id}/insights/people")
def get_people(project_id: PathId, server: CurrentServer) -> list[PersonInsight]:
    """Each person's throughput, active time and rejections, the busiest first."""
    with server.database.read() as session:
        return gather_people(session, project_id=project_id)


@router.get("/projects/{project_id}/insights/bks")
def browse_bks(
    project_id: PathId,
    server: CurrentServer,
    cursor: Cursor = "",
    limit: Limit = 50,
    class_id: Annotated[
        int | None, Query(ge=0, le=MAX_ID, description="Rows with this class as a vote or a truth")
    ] = None,
    disagreeing: Annotated[bool, Query(description="Rows in which detectors differ")] = False,
) -> BksPage:
    """The whole BKS table, commonest rows first. The cursor is the number of rows to skip."""
    with server.database.read() as session:
        return bks.browse(
            session,
            setup=load_setup(session, project_id=project_id),
            start=int(cursor or 0),
            limit=limit,
            class_id=class_id,
            disagreeing=disagreeing,
        )
