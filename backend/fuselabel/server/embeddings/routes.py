from fastapi import APIRouter

from fuselabel.server.embeddings import choosing
from fuselabel.server.embeddings.schemas import EmbedderChoice, EmbedderOut, PushedVectors
from fuselabel.server.embeddings.status import embedder_status
from fuselabel.server.web.dependencies import CurrentCaller, CurrentServer, PathId

router = APIRouter(prefix="/projects/{project_id}", tags=["embeddings"])


@router.get("/embedder")
def get_embedder(project_id: PathId, server: CurrentServer) -> EmbedderOut:
    """The project's embedder, and how many photos have a vector."""
    with server.database.snapshot() as session:
        return embedder_status(session, project_id=project_id)


@router.put("/embedder")
def choose_embedder(project_id: PathId, body: EmbedderChoice, server: CurrentServer) -> EmbedderOut:
    """Another embedder's vectors are discarded. Choosing the same one tries again what failed."""
    choosing.refuse_unsafe_embedder(body.spec)
    with server.database.write() as session:
        choosing.choose_embedder(session, project_id=project_id, spec=body.spec)
        return embedder_status(session, project_id=project_id)


@router.delete("/embedder", status_code=204)
def remove_embedder(project_id: PathId, server: CurrentServer) -> None:
    """Stop embedding, and discard the vectors."""
    with server.database.write() as session:
        choosing.remove_embedder(session, project_id=project_id)


@router.post("/embedder/pause", status_code=204)
def pause_embedding(project_id: PathId, server: CurrentServer) -> None:
    """Photos that a worker has already taken are finished."""
    with server.database.write() as session:
        choosing.pause_embedding(session, project_id=project_id, paused=True)


@router.post("/embedder/resume", status_code=204)
def resume_embedding(project_id: PathId, server: CurrentServer) -> None:
    """Go on with the photos that lack a vector."""
    with server.database.write() as session:
        choosing.pause_embedding(session, project_id=project_id, paused=False)


@router.post("/embeddings", status_code=204)
def push_vectors(
    project_id: PathId, body: PushedVectors, server: CurrentServer, caller: CurrentCaller
) -> None:
    """Store vectors of your own, all or none. A photo's later vector replaces its earlier one."""
    with server.database.write() as session:
        choosing.push_vectors(session, project_id=project_id, vectors=body.vectors, pusher=caller)
