"""Which addresses the operator allows, as parsed by the library that then connects to them."""

import re
from typing import TYPE_CHECKING
from urllib.parse import unquote

from fuselabel.errors import InputError

if TYPE_CHECKING:
    from httpx import URL

SETTING = "FUSELABEL_WEBHOOK_ADDRESSES"
MAX_PORT = 65535


def parse_address(text: str) -> "URL":
    import httpx

    try:
        url = httpx.URL(text.strip())
        host = url.host
    except (httpx.InvalidURL, ValueError) as error:
        raise InputError(f"This is not a web address: {error}") from None
    if url.scheme not in ("http", "https") or not host or re.search(r"[%*\s]", host):
        raise InputError("An address starts with http:// or https:// and one host's name.")
    if url.port is not None and not 0 < url.port <= MAX_PORT:
        raise InputError(f"An address's port is from 1 to {MAX_PORT}.")
    if url.userinfo or url.fragment:
        raise InputError("An address may hold no user name, password or # part.")
    # Some receivers and proxies decode twice, or read "\" as "/" and "..;" as "..".
    if re.search(r"(^|/)\.\.|\\", unquote(url.path)):
        raise InputError("An address's path may hold no backslash, and no part that starts with ..")
    return url


def allowed_addresses(setting: str) -> list["URL"]:
    allowed = []
    for place, entry in enumerate(setting.replace(",", " ").split(), start=1):
        try:
            allowed.append(parse_address(entry))
        except InputError as error:
            raise InputError(f"{SETTING}, entry {place}: {error}") from None
        if allowed[-1].query:
            raise InputError(f"{SETTING}, entry {place}: leave out the ? part.")
    return allowed


def check_address(text: str, setting: str) -> "URL":
    url = parse_address(text)
    if not any(_lies_under(url, prefix) for prefix in allowed_addresses(setting)):
        raise InputError(f"The server's operator has not allowed this address in {SETTING}.")
    return url


def _lies_under(url: "URL", prefix: "URL") -> bool:
    return (
        url.scheme == prefix.scheme
        and url.raw_host.lower() == prefix.raw_host.lower()
        and _port(url) == _port(prefix)
        and _folder(url).startswith(_folder(prefix))
    )


def _port(url: "URL") -> int:
    return url.port or (443 if url.scheme == "https" else 80)


def _folder(url: "URL") -> bytes:
    """The path as it is sent, closed so that /hooks does not cover /hooks-admin."""
    return url.raw_path.partition(b"?")[0].removesuffix(b"/") + b"/"
