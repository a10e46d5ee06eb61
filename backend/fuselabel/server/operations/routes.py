from fastapi import APIRouter
from sqlalchemy import select

from fuselabel.server.web.dependencies import CurrentServer

router = APIRouter(tags=["status"])


@router.get("/health")
def health(server: CurrentServer) -> dict[str, str]:
    with server.database.read() as session:
        session.execute(select(1))
    return {"status": "ok"}
