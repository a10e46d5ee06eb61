"""Running the HTTP server with its dispatcher."""

import gc
import signal
import socket
import sys
from collections.abc import Callable
from functools import partial

import uvicorn

from fuselabel.errors import InputError
from fuselabel.server.app import create_app
from fuselabel.server.context import Server
from fuselabel.server.jobs.dispatcher import Notify
from fuselabel.server.operations.logs import configure_logging
from fuselabel.server.settings import Settings


def bind(host: str, port: int) -> socket.socket:
    """Take the port before the slow part of starting, so that a clash shows at once."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another with --port."
        ) from None
    return listener


def broker_notifier(settings: Settings) -> Notify | None:
    if settings.broker_url is None:
        return None
    from fuselabel_workers import celery_app

    app = celery_app.create_celery(settings.broker_url.get_secret_value())
    return partial(celery_app.notify, app)


def run_http(server: Server, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    class Announcing(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            on_ready()

    if server.media.bucket:
        # Wrong keys should show now, and not at the first upload.
        server.media.check()
    configure_logging(server.settings)
    config = uvicorn.Config(
        create_app(server),
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=5,
    )
    # Large requests set off many collections, each of which would walk every imported module.
    gc.freeze()
    gc.set_threshold(100_000)
    # After each query a request waits this long for any thread that computes, such as an import's.
    sys.setswitchinterval(0.0005)
    # Uvicorn raises the signal again once it has stopped; exiting lets the callers clean up.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit(0))
    Announcing(config).run([listener])
