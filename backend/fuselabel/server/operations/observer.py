"""Around every request: its id, its line in the log, its count, and an answer whatever happens."""

import logging
import os
import re
import time
from asyncio import CancelledError

from fastapi import FastAPI
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fuselabel.server.context import Server
from fuselabel.server.operations.logs import request_id
from fuselabel.server.operations.metrics import Metrics
from fuselabel.server.operations.outages import describe_outage

logger = logging.getLogger("fuselabel.requests")

HEADER = b"x-request-id"
USABLE_ID = re.compile(rb"[\w.-]{8,64}")
# Someone who hangs up before the answer; nginx's number for it.
CLIENT_GONE = 499
STOPPING = 503, "The server is stopping. Try again in a moment."


def observe(app: FastAPI, server: Server) -> None:
    """Call this last, so that it also sees what other middleware refuses."""
    app.state.metrics = Metrics(server)
    app.add_middleware(Observer, metrics=app.state.metrics)


class Observer:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self.app, self.metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, status, own_id = time.perf_counter(), CLIENT_GONE, _request_id(scope)
        # Never reset: the request's task ends with it, after uvicorn has logged any traceback.
        request_id.set(own_id)

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (HEADER, own_id.encode())]
            await send(message)

        try:
            await self.app(scope, receive, send_with_id)
        except ClientDisconnect:
            pass
        except (Exception, CancelledError) as error:
            # A server that is stopping cancels the requests that take more than a few seconds.
            outage = STOPPING if isinstance(error, CancelledError) else describe_outage(error)
            code, detail = outage or (500, f"The server failed. Its log has more under {own_id}.")
            if not (answered := status != CLIENT_GONE):
                await JSONResponse({"detail": detail}, code)(scope, receive, send_with_id)
            status = code
            if answered or not outage:
                raise
            logger.error("%s", error)
        finally:
            self._record(scope, status, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        is_call = scope["path"].startswith("/api/")
        route = getattr(scope.get("route"), "name", None) or ("refused" if is_call else "page")
        self.metrics.count_request(route, status, seconds)
        if logger.isEnabledFor(logging.INFO):
            # Neither path nor query is logged: they can hold people's text, or a secret.
            ids = {k: int(v) for k, v in scope.get("path_params", {}).items() if _is_id(v)}
            caller = scope.get("state", {}).get("caller")
            milliseconds = round(1000 * seconds, 1)
            facts = {"route": route, "status": status, "milliseconds": milliseconds}
            facts |= {"method": scope["method"], "ids": ids, "caller": caller and caller.id}
            logger.info("%s %s %d %s ms", scope["method"], route, status, milliseconds, extra=facts)


def _request_id(scope: Scope) -> str:
    """A proxy's id is kept, so that its log and ours can be joined."""
    for name, value in scope["headers"]:
        if name == HEADER and USABLE_ID.fullmatch(value):
            return str(value.decode())
    return os.urandom(8).hex()


def _is_id(value: object) -> bool:
    return re.fullmatch(r"[0-9]{1,19}", str(value)) is not None
