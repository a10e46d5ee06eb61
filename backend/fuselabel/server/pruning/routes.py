from fastapi import APIRouter

from fuselabel.server.pruning import service
from fuselabel.server.pruning.schemas import Answer, Pruning
from fuselabel.server.web.dependencies import CurrentServer, PathId

router = APIRouter(prefix="/projects/{project_id}/pruning", tags=["pruning"])


@router.get("")
def get_pruning(project_id: PathId, server: CurrentServer) -> Pruning:
    """The prompts to prune, and what each detector added to the latest checked frames."""
    with server.database.read() as session:
        return service.describe_pruning(session, project_id=project_id)


@router.post("/{detector_id}")
def answer_prompt(
    project_id: PathId, detector_id: PathId, body: Answer, server: CurrentServer
) -> Pruning:
    """Prune, snooze or dismiss. Pruning gets 409 if the prompt has been withdrawn meanwhile.

    To restore a pruned detector, change it with `{"archived": false}`.
    """
    with server.database.write() as session:
        service.answer_prompt(session, project_id=project_id, detector_id=detector_id, answer=body)
        return service.describe_pruning(session, project_id=project_id)
