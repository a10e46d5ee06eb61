"""The checks that every request passes before any route, or any body, is read."""

import re
import secrets
from collections import defaultdict
from urllib.parse import urlsplit

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fuselabel.errors import (
    ForbiddenError,
    NotFoundError,
    NotSignedInError,
    TooLargeError,
)
from fuselabel.server.accounts.caller import Caller, Role
from fuselabel.server.accounts.cookies import cookie
from fuselabel.server.accounts.models import CredentialKind
from fuselabel.server.context import Server
from fuselabel.server.media.service import MAX_FILE_BYTES
from fuselabel.server.web.access import Rule, rule_of
from fuselabel.server.web.admission import SIGN_IN, admit
from fuselabel.server.web.errors import ANSWERED, error_response

WORKER_PREFIX = "/api/worker/"
MAX_JSON_BYTES = 64 * 2**20
MAX_SPOOLED_BYTES = 16 * 2**30
MAX_PUBLIC_BYTES = 2**13
# By the route's name.
BODY_LIMITS = {
    "upload_media": MAX_FILE_BYTES,
    "push_video": MAX_SPOOLED_BYTES,
    "push_batch": MAX_SPOOLED_BYTES,
    "import_file": MAX_SPOOLED_BYTES,
}
SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' blob: data:; "
        "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, server: Server) -> None:
        self.app = app
        self.server = server
        self.hosts = server.settings.hosts
        self.public_origin = (server.settings.public_url or "").rstrip("/").lower()
        self.routes: dict[str, list[tuple[re.Pattern[str], str]]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(SECURITY_HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        request = Request(scope)
        try:
            self._check_host_and_origin(request)
            name, path = self._find_route(scope)
            await self._authorize(request, name, path)
            receive = _limited(request, receive, name)
        except ANSWERED as error:
            await error_response(error)(scope, receive, send_with_headers)
        else:
            await self.app(scope, receive, send_with_headers)

    def _check_host_and_origin(self, request: Request) -> None:
        host = request.headers.get("host", "").lower()
        if _host_name(host) not in self.hosts:
            raise ForbiddenError(
                f"This server does not answer to the name {host!r}. Its operator can set "
                "FUSELABEL_PUBLIC_URL or FUSELABEL_ALLOWED_HOSTS."
            )
        origin = request.headers.get("origin")
        own_origins = (f"http://{host}", f"https://{host}", self.public_origin)
        if origin and origin.lower() not in own_origins:
            raise ForbiddenError("Requests from other sites are refused.")

    def _find_route(self, scope: Scope) -> tuple[str | None, dict[str, str]]:
        """The name and path parameters of the route that the router will choose."""
        if not self.routes:
            self.routes = _routes_by_method(scope["app"])
        method = "GET" if scope["method"] == "HEAD" else scope["method"]
        path = scope["path"]
        for pattern, name in self.routes.get(method, ()):
            if match := pattern.match(path):
                return name, match.groupdict()
        return None, {}

    async def _authorize(self, request: Request, name: str | None, path: dict[str, str]) -> None:
        address, rule = request.scope["path"], rule_of(name)
        is_page = name is None and not address.startswith("/api/")
        if is_page or rule == Rule.PUBLIC:
            return
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        if address.startswith(WORKER_PREFIX):
            if not _same(token, self.server.worker_token):
                raise NotSignedInError("The worker token is missing or wrong.")
            return
        monitor = self.server.settings.monitor_token
        # This asks the database nothing, so that a monitor can learn that it is down.
        if rule == Rule.MONITOR and monitor and _same(token, monitor.get_secret_value()):
            return
        kind = CredentialKind.API_TOKEN if token else CredentialKind.SESSION
        if not (secret := token or cookie(request, kind)):
            raise NotSignedInError(SIGN_IN)

        # Tabs share one cookie, so one left open must not save as whoever signed in next.
        expected_id = request.headers.get("fuselabel-account")

        def check(rule: Rule | Role) -> Caller:
            with self.server.database.read() as session:
                return admit(
                    session, secret=secret, kind=kind, rule=rule, path=path, expected_id=expected_id
                )

        caller = await run_in_threadpool(check, rule if name else Rule.SIGNED_IN)
        request.state.caller = caller
        if name is None:
            raise NotFoundError(f"There is no call {request.method} {address}.")


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def _routes_by_method(app: FastAPI) -> dict[str, list[tuple[re.Pattern[str], str]]]:
    routes = defaultdict(list)
    for route in iter_route_contexts(app.routes):
        for method in route.methods or ():
            routes[method].append((route.path_regex, route.name or ""))
    return routes


def _host_name(host_header: str) -> str | None:
    try:
        parts = urlsplit(f"//{host_header}")
        _ = parts.port  # raises on a port that is no number
    except ValueError:
        return None
    return parts.hostname


def _limited(request: Request, receive: Receive, route_name: str | None) -> Receive:
    usual = MAX_PUBLIC_BYTES if rule_of(route_name) == Rule.PUBLIC else MAX_JSON_BYTES
    limit = BODY_LIMITS.get(route_name or "", usual)
    complaint = f"The request is larger than the limit of {limit / 2**20:,.5g} MiB."
    if int(request.headers.get("content-length", 0)) > limit:
        raise TooLargeError(complaint)
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            # The one kind of error that FastAPI lets through while it reads a body.
            raise HTTPException(413, complaint)
        return message

    return receive_within_limit
