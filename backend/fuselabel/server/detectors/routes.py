from fastapi import APIRouter

from fuselabel.server.detectors import bank, scheduling
from fuselabel.server.detectors.schemas import DetectorChange, NewDetector
from fuselabel.server.projects.schemas import ProjectOut
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.web.dependencies import CurrentServer, PathId

router = APIRouter(prefix="/projects/{project_id}", tags=["detectors"])


@router.post("/detectors")
def add_detector(project_id: PathId, body: NewDetector, server: CurrentServer) -> ProjectOut:
    """A model is loaded in the background, and then runs on every frame, labelled ones too."""
    bank.refuse_unsafe_specs([body])
    with server.database.write() as session:
        bank.add_detector(session, project_id=project_id, new=body)
        return load_setup(session, project_id=project_id).project


@router.patch("/detectors/{detector_id}")
def change_detector(
    project_id: PathId, detector_id: PathId, body: DetectorChange, server: CurrentServer
) -> ProjectOut:
    """Rename, archive or restore a detector, or change its class map or lowest score."""
    with server.database.write() as session:
        bank.change_detector(session, project_id=project_id, detector_id=detector_id, change=body)
        return load_setup(session, project_id=project_id).project


@router.post("/detectors/{detector_id}/reload")
def reload_detector(project_id: PathId, detector_id: PathId, server: CurrentServer) -> ProjectOut:
    """Try again to load a model that is unavailable."""
    with server.database.write() as session:
        bank.reload_detector(session, project_id=project_id, detector_id=detector_id)
        return load_setup(session, project_id=project_id).project


@router.post("/detection/pause", status_code=204)
def pause_detection(project_id: PathId, server: CurrentServer) -> None:
    """Workers finish the frames that they hold, and take no more of this project's."""
    with server.database.write() as session:
        scheduling.set_paused(session, project_id=project_id, paused=True)


@router.post("/detection/resume", status_code=204)
def resume_detection(project_id: PathId, server: CurrentServer) -> None:
    """Go on with the queue where it was paused."""
    with server.database.write() as session:
        scheduling.set_paused(session, project_id=project_id, paused=False)


@router.post("/detection/cancel", status_code=204)
def cancel_detection(project_id: PathId, server: CurrentServer) -> None:
    """Drop the queue. Its frames can be labelled with whatever detections they have."""
    with server.database.write() as session:
        scheduling.cancel_detection(session, project_id=project_id)


@router.post("/detection/retry", status_code=204)
def retry_detection(project_id: PathId, server: CurrentServer) -> None:
    """Queue again whatever failed or was cancelled."""
    with server.database.write() as session:
        scheduling.retry_detection(session, project_id=project_id)
