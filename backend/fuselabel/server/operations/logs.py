"""What the server and its workers write to standard error: text, or one JSON object a line."""

import logging
import sys
from contextlib import suppress
from contextvars import ContextVar
from urllib.parse import unquote, urlsplit

from pydantic import SecretStr
from pythonjsonlogger.json import JsonFormatter

from fuselabel.server.settings import Settings

# Hiding a password like "postgres" everywhere would garble the log and give it away.
SHORTEST_HIDDEN = 12

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class _Handler(logging.Handler):
    """Blanks the operator's secrets, in case a library quotes one in an error."""

    def __init__(self, secrets: set[str], *, as_json: bool) -> None:
        super().__init__()
        self.secrets, self.as_json = sorted(secrets, key=len, reverse=True), as_json

    def emit(self, record: logging.LogRecord) -> None:
        try:
            current = request_id.get()
            if current:
                record.request_id = current
            line = self.format(record)
            if current and not self.as_json:
                line = f"[{current}] {line}"
            for secret in self.secrets:
                line = line.replace(secret, "***")
            # The log may lie on the disk that is full.
            with suppress(OSError):
                sys.stderr.write(f"{line}\n")
                sys.stderr.flush()
        except Exception:
            self.handleError(record)


def configure_logging(settings: Settings) -> None:
    handler = _Handler(_secrets(settings), as_json=settings.log_format == "json")
    handler.setFormatter(
        JsonFormatter(
            "%(levelname)s %(name)s %(process)d %(message)s",
            rename_fields={"levelname": "level", "name": "logger"},
            timestamp="time",
        )
        if handler.as_json
        else logging.Formatter("%(levelname)s: %(message)s")
    )
    # Libraries stay at warnings: below that, they print addresses, headers and statements.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for package in ("fuselabel", "fuselabel_workers"):
        logging.getLogger(package).setLevel(settings.log_level.upper())


def _secrets(settings: Settings) -> set[str]:
    found = {value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)}
    for address in list(found):
        with suppress(ValueError):
            if password := urlsplit(address).password:
                found |= {password, unquote(password)}
    return {secret for secret in found if len(secret) >= SHORTEST_HIDDEN}
