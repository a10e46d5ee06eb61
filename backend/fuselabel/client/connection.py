"""HTTP calls that wait out a server's restart, and fail with a sentence."""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import httpx
import msgspec

from fuselabel import errors

Answer = TypeVar("Answer")
Body = bytes | Callable[[], Iterable[bytes]]
"""A stream is given as a function, so that another try can start it again."""


class ServerError(errors.FuselabelError):
    """The server failed, or what answered is not a Fuselabel server."""


class FailedCallError(ServerError):
    """The server failed on this one call, and may well serve the next."""


class UnreachableError(ServerError):
    """No whole answer came, in spite of several tries."""


ERRORS: dict[int, type[errors.FuselabelError]] = {
    401: errors.NotSignedInError,
    403: errors.ForbiddenError,
    404: errors.NotFoundError,
    409: errors.ConflictError,
    413: errors.TooLargeError,
    422: errors.InputError,
    500: FailedCallError,
}
NOTHING_HAPPENED = (429,)
# A server that stops, or loses its database, answers 503 also where the commit went through.
OUTCOME_UNKNOWN = (502, 503, 504)
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.5, 15
TIMEOUT = httpx.Timeout(300, connect=10)
# An import, or a video, is answered only once all of it has been read.
PATIENT = httpx.Timeout(6 * 3600, connect=10)


class _BusyError(Exception):
    def __init__(self, status: int) -> None:
        super().__init__(f"it answered {status} {httpx.codes.get_reason_phrase(status)}")
        self.status = status


class Connection:
    def __init__(self, url: str | None, token: str | None, retries: int) -> None:
        url = (url or os.environ.get("FUSELABEL_URL", "")).strip()
        token = (token or os.environ.get("FUSELABEL_TOKEN", "")).strip()
        if not url.lower().startswith(("http://", "https://")):
            raise errors.InputError(
                "Give the server's address, such as https://labels.example.com, "
                "or set FUSELABEL_URL."
            )
        if not (token and token.isascii() and token.isprintable()):
            raise errors.NotSignedInError(
                "Set FUSELABEL_TOKEN to an API token. `fuselabel token` on the server prints one."
            )
        try:
            address = httpx.URL(url.rstrip("/").removesuffix("/api"))
        except httpx.InvalidURL as error:
            raise errors.InputError(f"{url} is not an address: {error}") from None
        self.url = str(address.copy_with(userinfo=b"", query=None, fragment=None))
        self.retries, self._has_answered = retries, False
        headers = {"Authorization": f"Bearer {token}"}
        self.http = httpx.Client(base_url=f"{self.url}/api", headers=headers, timeout=TIMEOUT)

    def call(
        self,
        method: str,
        path: str,
        answer: type[Answer],
        *,
        query: Mapping[str, Any] | None = None,
        json: object = None,
        body: Body | None = None,
        repeatable: bool = True,
        timeout: httpx.Timeout = TIMEOUT,
    ) -> Answer:
        content = body if json is None else encode(json)
        kind = "application/octet-stream" if json is None else "application/json"

        def once() -> Answer:
            response = self.http.request(
                method,
                path,
                params=given(query or {}),
                content=content() if callable(content) else content,
                headers={"Content-Type": kind},
                timeout=timeout,
            )
            self.check(response)
            try:
                return msgspec.json.decode(response.content or b"null", type=answer)
            except msgspec.DecodeError as error:
                raise ServerError(
                    f"{self.url} does not answer as this version of Fuselabel does: {error}"
                ) from None

        return self.patiently(once, repeatable=repeatable)

    def fetch(self, path: str) -> bytes:
        def once() -> bytes:
            self.check(response := self.http.get(path))
            return response.content

        return self.patiently(once)

    def patiently(self, attempt: Callable[[], Answer], *, repeatable: bool = True) -> Answer:
        """A call that must not happen twice is tried again only if it surely did not happen."""
        failures = 0
        while True:
            try:
                return attempt()
            except (httpx.RequestError, _BusyError) as error:
                was_not_sent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
                was_refused = isinstance(error, _BusyError) and error.status in NOTHING_HAPPENED
                # An address that has never answered is more likely mistyped than restarting.
                allowed = self.retries if self._has_answered else min(self.retries, 1)
                if failures >= allowed or not (repeatable or was_not_sent or was_refused):
                    cause = str(error) or type(error).__name__
                    raise UnreachableError(f"{self.url} cannot be reached: {cause}") from error
            time.sleep(min(FIRST_PAUSE_SECONDS * 2**failures, LONGEST_PAUSE_SECONDS))
            failures += 1

    def check(self, response: httpx.Response) -> None:
        self._has_answered, status = True, response.status_code
        if response.is_success:
            return
        if status in (*NOTHING_HAPPENED, *OUTCOME_UNKNOWN):
            raise _BusyError(status)
        if response.is_redirect:
            # Following it could take the token to another host.
            raise ServerError(f"{self.url} redirects to {response.headers.get('location')}.")
        try:
            detail = str(msgspec.json.decode(response.read())["detail"])
        except (msgspec.DecodeError, KeyError, TypeError):
            detail = f"{self.url} answered {status} {response.reason_phrase}."
        if status == httpx.codes.UNAUTHORIZED:
            detail = f"{self.url} does not accept this token; it may have been revoked."
        raise ERRORS.get(status, ServerError)(detail)


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def encode(value: object) -> bytes:
    try:
        return msgspec.json.encode(value, enc_hook=_plain)
    except (TypeError, UnicodeEncodeError) as error:
        raise errors.InputError(str(error)) from None


def _plain(value: Any) -> Any:
    """Models answer in numpy's and torch's arrays and numbers."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} cannot be sent")
