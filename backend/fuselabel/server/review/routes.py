from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Response

from fuselabel.server.fields import MAX_ID, Page
from fuselabel.server.labelling.leases import find_frame
from fuselabel.server.labelling.opening import open_frame
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.review import assignment, queue, schemas, verdicts
from fuselabel.server.web.dependencies import (
    CurrentCaller,
    CurrentServer,
    Cursor,
    PathBigId,
    PathId,
)

router = APIRouter(tags=["review"])

Annotator = Annotated[int | None, Query(ge=0, le=MAX_ID, description="Only this person's work")]


@router.post(
    "/projects/{project_id}/review/next",
    response_model=schemas.ReviewTask,
    responses={204: {"description": "No frame waits for you"}},
)
def next_review(
    project_id: PathId,
    server: CurrentServer,
    caller: CurrentCaller,
    after: Annotated[
        str, Query(pattern="^[0-9]{0,18}$", description="The `cursor` of a frame to pass over")
    ] = "",
    annotator: Annotator = None,
    resume: Annotated[bool, Query(description="A frame that you hold comes first")] = False,
) -> schemas.ReviewTask | Response:
    """Lease the submitted frame that is likeliest to hold mistakes, with the reasons."""
    with server.database.write() as session:
        setup = load_setup(session, project_id=project_id)
        leased = queue.lease_for_review(
            session,
            setup=setup,
            caller=caller,
            seconds=server.settings.lease_seconds,
            after=int(after or -1),
            annotator=annotator,
            resume=resume,
        )
        if leased is None:
            return Response(status_code=204)
        frame, lease = leased
        return {
            **open_frame(session, setup=setup, frame=frame, user_id=caller.id, lease=lease),
            "review": queue.review_state(session, setup=setup, frame=frame, caller=caller),
            "cursor": str(frame.review_rank),
        }


@router.get("/projects/{project_id}/review/queue")
def list_review_queue(
    project_id: PathId,
    server: CurrentServer,
    caller: CurrentCaller,
    cursor: Cursor = "",
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    annotator: Annotator = None,
) -> Page[schemas.WaitingFrame]:
    """The frames that you may review, the most suspect first. Nothing is leased."""
    with server.database.snapshot() as session:
        return queue.list_waiting(
            session,
            project_id=project_id,
            caller=caller,
            after=int(cursor or -1),
            limit=limit,
            annotator=annotator,
        )


@router.get("/frames/{frame_id}/review")
def get_review(
    frame_id: PathBigId, server: CurrentServer, caller: CurrentCaller
) -> schemas.ReviewState:
    """What the bank doubts in a frame's latest revision, and the verdicts so far."""
    with server.database.snapshot() as session:
        frame = find_frame(session, frame_id=frame_id)
        setup = load_setup(session, project_id=frame.project_id)
        return queue.review_state(session, setup=setup, frame=frame, caller=caller)


@router.put("/frames/{frame_id}/reviews/{review_id}")
def give_verdict(
    frame_id: PathBigId,
    review_id: UUID,
    body: schemas.VerdictIn,
    server: CurrentServer,
    caller: CurrentCaller,
) -> schemas.Judged:
    """Accept, fix or reject a frame's latest revision; any other gets 409.

    You choose the id, and the same request again gets the same answer. A rejected frame goes back
    to its annotator, and what was learned from it is taken back.
    """
    with server.database.write() as session:
        return verdicts.judge(session, frame_id=frame_id, caller=caller, key=review_id, body=body)


@router.post("/projects/{project_id}/assignments")
def assign_work(
    project_id: PathId, body: schemas.Assignment, server: CurrentServer
) -> schemas.Assigned:
    """Give frames or scenes to a person, or back to everyone. A person gets their own first."""
    with server.database.write() as session:
        return assignment.assign(session, project_id=project_id, body=body)


@router.get("/projects/{project_id}/assignments")
def list_workloads(project_id: PathId, server: CurrentServer) -> list[schemas.Workload]:
    """How much each person has been assigned, and how much of it is done."""
    with server.database.snapshot() as session:
        load_setup(session, project_id=project_id)
        return assignment.workloads(session, project_id=project_id)
