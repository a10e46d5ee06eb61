from typing import Annotated

from fastapi import APIRouter, Query, Response

from fuselabel.errors import ConflictError
from fuselabel.server.detectors.scheduling import hurry_open_frame
from fuselabel.server.labelling import drafts, leases, opening, queue, submit
from fuselabel.server.labelling.schemas import (
    DraftIn,
    DraftSaved,
    SeenDraft,
    Submission,
    Submitted,
    Task,
)
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.web.dependencies import CurrentCaller, CurrentServer, PathBigId, PathId

router = APIRouter(tags=["labelling"])


@router.post(
    "/projects/{project_id}/next",
    response_model=Task,
    responses={204: {"description": "No frame is ready"}},
)
def next_frame(
    project_id: PathId,
    server: CurrentServer,
    caller: CurrentCaller,
    resume: Annotated[bool, Query(description="Your own unfinished frame comes first")] = False,
    skipped: Annotated[bool, Query(description="Skipped frames follow the rest")] = False,
) -> Task | Response:
    """Lease the next frame of the queue, fused with all that has been learned so far."""
    with server.database.write() as session:
        setup = load_setup(session, project_id=project_id)
        seconds = server.settings.lease_seconds
        leased = queue.lease_next(
            session, setup=setup, user_id=caller.id, seconds=seconds, resume=resume, skipped=skipped
        )
        if leased is None:
            return Response(status_code=204)
        return opening.open_frame(session, setup=setup, user_id=caller.id, **leased._asdict())


@router.put("/frames/{frame_id}/annotation")
def submit_frame(
    frame_id: PathBigId, body: Submission, server: CurrentServer, caller: CurrentCaller
) -> Submitted:
    """Submit the frame. The same request again gets the same answer; a stale base gets 409."""
    with server.database.write() as session:
        revision = submit.submit(session, frame_id=frame_id, user_id=caller.id, submission=body)
        return Submitted(revision=revision)


@router.post("/frames/{frame_id}/open")
def open_frame(frame_id: PathBigId, server: CurrentServer, caller: CurrentCaller) -> Task:
    """Open any frame, and lease it unless someone else holds it."""
    with server.database.write() as session:
        frame = leases.lock_frame(session, frame_id=frame_id)
        setup = load_setup(session, project_id=frame.project_id)
        hurry_open_frame(session, frame=frame)
        seconds = server.settings.lease_seconds
        lease = leases.take_lease(session, frame=frame, user_id=caller.id, seconds=seconds)
        return opening.open_frame(session, setup=setup, frame=frame, user_id=caller.id, lease=lease)


@router.put("/frames/{frame_id}/draft")
def save_draft(
    frame_id: PathBigId, body: DraftIn, server: CurrentServer, caller: CurrentCaller
) -> DraftSaved:
    """Keep unfinished work. A draft is yours alone, and teaches nothing until it is submitted."""
    with server.database.write() as session:
        version = drafts.save_draft(session, frame_id=frame_id, user_id=caller.id, new=body)
        return DraftSaved(version=version)


@router.delete("/frames/{frame_id}/draft", status_code=204)
def discard_draft(
    frame_id: PathBigId,
    seen: Annotated[SeenDraft, Query()],
    server: CurrentServer,
    caller: CurrentCaller,
) -> None:
    """Throw away your draft of this frame."""
    with server.database.write() as session:
        drafts.discard_draft(session, frame_id=frame_id, user_id=caller.id, seen=seen)


@router.post("/frames/{frame_id}/heartbeat", status_code=204)
def renew_lease(frame_id: PathBigId, server: CurrentServer, caller: CurrentCaller) -> None:
    """Keep the frame from going back to the queue; 409 if someone else has it by now."""
    with server.database.write() as session:
        frame = leases.lock_frame(session, frame_id=frame_id)
        seconds = server.settings.lease_seconds
        if not leases.take_lease(session, frame=frame, user_id=caller.id, seconds=seconds):
            raise ConflictError(f"Someone else is working on {frame.name}.")


@router.post("/frames/{frame_id}/release", status_code=204)
def release_frame(frame_id: PathBigId, server: CurrentServer, caller: CurrentCaller) -> None:
    """Give up your lease, so that the frame goes back to the queue. Your draft is kept."""
    with server.database.write() as session:
        leases.release(session, frame_id=frame_id, user_id=caller.id)


@router.post("/frames/{frame_id}/skip", status_code=204)
def skip_frame(frame_id: PathBigId, server: CurrentServer, caller: CurrentCaller) -> None:
    """Set the frame aside. Its draft is kept."""
    with server.database.write() as session:
        leases.skip(session, frame_id=frame_id, user_id=caller.id)
