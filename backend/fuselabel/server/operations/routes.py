from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from fuselabel.server.operations.health import Health, check_all, check_database
from fuselabel.server.web.dependencies import CurrentServer

router = APIRouter(tags=["status"])


@router.get("/health")
def health(server: CurrentServer) -> dict[str, str]:
    """200 once the server is ready and its database answers, and else 503. Needs no token."""
    check_database(server)
    return {"status": "ok"}


@router.get("/health/details", responses={503: {"model": Health}})
def check_everything(server: CurrentServer, response: Response) -> Health:
    """The database, broker, media, disk and workers. 503 if any of them is not working."""
    found = check_all(server)
    response.status_code = 200 if found.ok else 503
    return found


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> Response:
    """This process's requests, and the installation's jobs and workers, for Prometheus."""
    return Response(
        generate_latest(request.app.state.metrics.registry), 200, None, CONTENT_TYPE_LATEST
    )
