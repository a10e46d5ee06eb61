import os
import signal
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from fuselabel.cli.options import DataOption, open_server, read_settings
from fuselabel.errors import InputError

if TYPE_CHECKING:
    from fuselabel.server.settings import Settings
    from fuselabel_workers.worker import Worker


class WorkerQueue(StrEnum):
    MODELS = "models"
    FUSION = "fusion"


def worker(
    queue: Annotated[
        WorkerQueue, typer.Option(help="`models` runs detectors; `fusion` needs the database")
    ] = WorkerQueue.MODELS,
    server: Annotated[
        str | None,
        typer.Option(envvar="FUSELABEL_SERVER_URL", metavar="URL", help="The server's address"),
    ] = None,
    data: DataOption = None,
    child: Annotated[bool, typer.Option("--child", hidden=True)] = False,
) -> None:
    """Run one worker process, fed through FUSELABEL_BROKER_URL."""
    from fuselabel.server.operations.logs import configure_logging
    from fuselabel_workers import local_pool

    if child:
        # Ctrl+C reaches the whole group; the server then stops its children in order.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        has_work = local_pool.follow_parent()
    settings = read_settings(data)
    configure_logging(settings)
    if settings.broker_url is None and not child:
        raise InputError("Set FUSELABEL_BROKER_URL to the server's broker, as in redis://host/0.")
    if queue == WorkerQueue.MODELS:
        running = _model_worker(settings, server, beside_server=child)
    else:
        running = _fusion_worker(settings)
    running.presence.start()
    if settings.broker_url is None:
        local_pool.consume(has_work, running)
    else:
        from fuselabel_workers import celery_app

        app = celery_app.create_celery(settings.broker_url.get_secret_value())
        celery_app.consume(app, queue, running)


def _model_worker(settings: "Settings", server_url: str | None, *, beside_server: bool) -> "Worker":
    from fuselabel_workers.model_worker import ModelWorker
    from fuselabel_workers.server_link import ServerLink, connect

    if not server_url or not server_url.startswith(("http://", "https://")):
        raise InputError("Give the server's address with --server, as in http://host:8000.")
    if settings.worker_token is None:
        raise InputError("Set FUSELABEL_WORKER_TOKEN to what `fuselabel token --worker` prints.")
    running = ModelWorker(ServerLink(connect(server_url, settings.worker_token.get_secret_value())))
    if beside_server:
        # Models take every core they can get; the person labelling comes first.
        os.nice(10)
    else:
        running.presence.beat()
        print(f"Working for {server_url}", flush=True)
    return running


def _fusion_worker(settings: "Settings") -> "Worker":
    from fuselabel_workers.fusion_worker import FusionWorker

    # People's requests come before background work on the same cores.
    os.nice(5)
    return FusionWorker(open_server(settings).database)
