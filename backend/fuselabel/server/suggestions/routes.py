from fastapi import APIRouter

from fuselabel.server.suggestions.schemas import DrawnBox, Suggestion
from fuselabel.server.suggestions.service import suggest_class
from fuselabel.server.web.dependencies import CurrentServer, PathBigId

router = APIRouter(tags=["labelling"])


@router.post("/frames/{frame_id}/suggestions")
def suggest(frame_id: PathBigId, body: DrawnBox, server: CurrentServer) -> Suggestion:
    """Suggest a class from the raw detections under a box, and from classifiers on its crop."""
    with server.database.write() as session:
        return suggest_class(session, frame_id=frame_id, drawn=body)
