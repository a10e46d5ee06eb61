from importlib.metadata import version

from fastapi import APIRouter, FastAPI
from sqlalchemy import select
from starlette.middleware.gzip import GZipMiddleware

from fuselabel.server.accounts import routes as accounts
from fuselabel.server.context import Server
from fuselabel.server.detectors import routes as detectors
from fuselabel.server.embeddings import routes as embeddings
from fuselabel.server.explore import routes as explore
from fuselabel.server.exports import routes as exports
from fuselabel.server.fitting import routes as fitting
from fuselabel.server.frames import routes as frames
from fuselabel.server.imports import routes as imports
from fuselabel.server.insights import routes as insights
from fuselabel.server.jobs import routes as jobs
from fuselabel.server.jobs import worker_routes
from fuselabel.server.labelling import routes as labelling
from fuselabel.server.media import routes as media
from fuselabel.server.projects import routes as projects
from fuselabel.server.rounds import routes as rounds
from fuselabel.server.scenes import routes as scenes
from fuselabel.server.suggestions import routes as suggestions
from fuselabel.server.web.dependencies import CurrentServer
from fuselabel.server.web.errors import Problem, handle_errors
from fuselabel.server.web.guard import Guard
from fuselabel.server.web.pages import Pages

FEATURES = (
    labelling,
    frames,
    media,
    projects,
    detectors,
    jobs,
    insights,
    exports,
    suggestions,
    imports,
    fitting,
    scenes,
    embeddings,
    rounds,
    explore,
    accounts,
)

status_router = APIRouter(tags=["status"])


@status_router.get("/health")
def health(server: CurrentServer) -> dict[str, str]:
    with server.database.read() as session:
        session.execute(select(1))
    return {"status": "ok"}


def create_api() -> FastAPI:
    """The routes alone, which is all that the OpenAPI schema needs."""
    app = FastAPI(
        title="Fuselabel",
        version=version("fuselabel"),
        openapi_url="/api/openapi.json",
        # FastAPI's documentation pages load their scripts from another site.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        responses={"4XX": {"model": Problem}},
        generate_unique_id_function=lambda route: route.name,
    )
    for router in (*(feature.router for feature in FEATURES), status_router):
        app.include_router(router, prefix="/api")
    app.include_router(worker_routes.router, prefix="/api/worker", include_in_schema=False)
    return app


def create_app(server: Server) -> FastAPI:
    app = create_api()
    app.state.server = server
    app.mount("/", GZipMiddleware(Pages(), compresslevel=5))
    handle_errors(app)
    app.add_middleware(Guard, server=server)
    return app
