from importlib.metadata import version

from fastapi import FastAPI
from starlette.middleware.gzip import GZipMiddleware

from fuselabel.server.accounts import routes as accounts
from fuselabel.server.batches import routes as batches
from fuselabel.server.context import Server
from fuselabel.server.detectors import routes as detectors
from fuselabel.server.embeddings import routes as embeddings
from fuselabel.server.explore import routes as explore
from fuselabel.server.exports import routes as exports
from fuselabel.server.fitting import routes as fitting
from fuselabel.server.frames import routes as frames
from fuselabel.server.history import routes as history
from fuselabel.server.imports import routes as imports
from fuselabel.server.insights import routes as insights
from fuselabel.server.jobs import routes as jobs
from fuselabel.server.jobs import worker_routes
from fuselabel.server.labelling import routes as labelling
from fuselabel.server.media import routes as media
from fuselabel.server.operations import routes as operations
from fuselabel.server.operations.observer import observe
from fuselabel.server.projects import routes as projects
from fuselabel.server.pruning import routes as pruning
from fuselabel.server.review import routes as review
from fuselabel.server.rounds import routes as rounds
from fuselabel.server.scenes import routes as scenes
from fuselabel.server.suggestions import routes as suggestions
from fuselabel.server.team import routes as team
from fuselabel.server.web.errors import Problem, handle_errors
from fuselabel.server.web.guard import Guard
from fuselabel.server.web.pages import Pages
from fuselabel.server.web.reference import describe_api
from fuselabel.server.webhooks import routes as webhooks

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
    team,
    review,
    history,
    pruning,
    webhooks,
    batches,
    operations,
)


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
    for feature in FEATURES:
        app.include_router(feature.router, prefix="/api")
    app.include_router(worker_routes.router, prefix="/api/worker", include_in_schema=False)
    describe_api(app)
    return app


def create_app(server: Server) -> FastAPI:
    app = create_api()
    app.state.server = server
    app.mount("/", GZipMiddleware(Pages(), compresslevel=5))
    handle_errors(app)
    app.add_middleware(Guard, server=server)
    observe(app, server)
    return app
