"""The checks that every request passes before any route, or any body, is read.

All of /api is closed by default: a new route needs a signed-in caller unless it is listed here.
"""

import secrets
from urllib.parse import urlsplit

from sqlalchemy.exc import OperationalError, TimeoutError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fuselabel.errors import ForbiddenError, FuselabelError, NotSignedInError, TooLargeError
from fuselabel.server.accounts.models import CredentialKind
from fuselabel.server.accounts.service import Caller, identify
from fuselabel.server.context import Server
from fuselabel.server.media.service import MAX_FILE_BYTES
from fuselabel.server.web.errors import error_response

PUBLIC_CALLS = {("GET", "/api/health"), ("POST", "/api/session")}
WORKER_PREFIX = "/api/worker/"
MAX_JSON_BYTES = 64 * 2**20
MAX_VIDEO_BYTES = 16 * 2**30
# By the last part of the path.
BODY_LIMITS = {
    "media": MAX_FILE_BYTES,
    "videos": MAX_VIDEO_BYTES,
    "import": 2**30,
    "session": 2**12,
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


def session_cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, so two servers on one host need two names."""
    return f"fuselabel_session_{request.url.port or ''}"


class Guard:
    def __init__(self, app: ASGIApp, server: Server) -> None:
        self.app = app
        self.server = server
        self.hosts = server.settings.hosts
        self.public_origin = (server.settings.public_url or "").rstrip("/").lower()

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
            await self._authenticate(request)
            receive = _limited(request, receive)
        except (FuselabelError, OperationalError, TimeoutError) as error:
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

    async def _authenticate(self, request: Request) -> None:
        path = request.scope["path"]
        if not path.startswith("/api/") or (request.method, path) in PUBLIC_CALLS:
            return
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        if path.startswith(WORKER_PREFIX):
            if not secrets.compare_digest(token.encode(), self.server.worker_token.encode()):
                raise NotSignedInError("The worker token is missing or wrong.")
            return
        kind = CredentialKind.API_TOKEN if token else CredentialKind.SESSION
        secret = token or request.cookies.get(session_cookie_name(request))
        caller = await run_in_threadpool(self._identify, secret, kind) if secret else None
        if caller is None:
            raise NotSignedInError("Sign in, or send `Authorization: Bearer TOKEN`.")
        request.state.caller = caller

    def _identify(self, secret: str, kind: CredentialKind) -> Caller | None:
        with self.server.database.read() as session:
            return identify(session, secret=secret, kinds=[kind])


def _host_name(host_header: str) -> str | None:
    try:
        parts = urlsplit(f"//{host_header}")
        _ = parts.port  # raises on a port that is no number
    except ValueError:
        return None
    return parts.hostname


def _limited(request: Request, receive: Receive) -> Receive:
    limit = BODY_LIMITS.get(request.scope["path"].rpartition("/")[2], MAX_JSON_BYTES)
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
