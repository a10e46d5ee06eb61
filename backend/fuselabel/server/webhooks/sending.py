"""One signed request, as the Standard Webhooks specification describes."""

import asyncio
import base64
import hmac
import secrets
import ssl
import time
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from fuselabel.errors import InputError
from fuselabel.server.webhooks.addresses import check_address
from fuselabel.server.webhooks.models import Delivery, Webhook

if TYPE_CHECKING:
    import httpx

SECRET_PREFIX = "whsec_"
TIMEOUT_SECONDS = 10


class Attempt(NamedTuple):
    outcome: str
    """In our own words: nothing that the receiver wrote is ever kept."""
    status: int | None = None

    @property
    def succeeded(self) -> bool:
        return self.status is not None and 200 <= self.status < 300


def new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def signed_headers(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    timestamp = str(int(time.time()))
    key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return {
        "content-type": "application/json",
        "user-agent": "Fuselabel",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(digest).decode()}",
    }


def send(webhook: Webhook, delivery: Delivery, *, allowed: str) -> Attempt:
    import httpx

    try:
        url = check_address(webhook.url, allowed)
    except InputError as error:
        return Attempt(str(error))
    body = delivery.body.encode()
    headers = signed_headers(webhook.secret, delivery.message_id, body)
    try:
        status = asyncio.run(_post(httpx.Request("POST", url, headers=headers, content=body)))
    except TimeoutError:
        return Attempt(f"No answer within {TIMEOUT_SECONDS:g} seconds.")
    except httpx.ConnectError as error:
        is_untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
        return Attempt("Its certificate is not trusted." if is_untrusted else "Could not connect.")
    except (httpx.TransportError, OSError, UnicodeError):
        return Attempt("The connection ended without an HTTP answer.")
    note = " Redirects are not followed." if 300 <= status < 400 else ""
    return Attempt(f"Answered {status}.{note}", status)


async def _post(request: "httpx.Request") -> int:
    """A bare transport knows no redirects, proxies or cookies. The answer's body is never read."""
    import httpx

    # The library's own limits are per read, which a receiver that drips bytes never reaches.
    async with asyncio.timeout(TIMEOUT_SECONDS), httpx.AsyncHTTPTransport(_trusted()) as transport:
        return (await transport.handle_async_request(request)).status_code


@cache
def _trusted() -> ssl.SSLContext:
    import httpx

    return httpx.create_ssl_context()
