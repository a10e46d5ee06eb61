"""Every error leaves as {"detail": "one readable sentence"}."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError, TimeoutError

from fuselabel import errors
from fuselabel.server.accounts.attempts import TooManyAttemptsError
from fuselabel.server.operations.outages import describe_outage

logger = logging.getLogger(__name__)

# The first that fits counts.
STATUS_CODES: dict[type[Exception], int] = {
    errors.NotSignedInError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.InputError: 422,
    errors.FuselabelError: 500,
}
ANSWERED = (errors.FuselabelError, RequestValidationError, DBAPIError, TimeoutError)


class Problem(BaseModel):
    detail: str


def error_response(error: Exception) -> JSONResponse:
    if outage := describe_outage(error):
        logger.error("%s", error)
        return _problem(*outage)
    if isinstance(error, RequestValidationError):
        if isinstance(error.body, bytes):
            return _problem(422, "Send the body with the header `Content-Type: application/json`.")
        return _problem(422, errors.describe(_without_part(error.errors())))
    if isinstance(error, DBAPIError | TimeoutError):
        if not _is_out_of_reach(error):
            raise error
        logger.error("Database error: %s", error.args[0])
        return _problem(503, "The database is not available. Try again in a moment.")
    if isinstance(error, TooManyAttemptsError):
        response = _problem(429, str(error))
        response.headers["Retry-After"] = str(error.retry_seconds)
        return response
    status = next(code for kind, code in STATUS_CODES.items() if isinstance(error, kind))
    return _problem(status, str(error))


def handle_errors(app: FastAPI) -> None:
    async def respond(_: Request, error: Exception) -> JSONResponse:
        return error_response(error)

    for kind in ANSWERED:
        app.add_exception_handler(kind, respond)


def _is_out_of_reach(error: DBAPIError | TimeoutError) -> bool:
    """Any other error of the database is a bug, and no reason to try again."""
    lost = isinstance(error, DBAPIError) and error.connection_invalidated
    return lost or isinstance(error, OperationalError | InterfaceError | TimeoutError)


def _without_part(problems: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """Drop "body", "query" or "path" from the front of each field's name."""
    return [
        {"loc": ["body"], "msg": f"not valid JSON at character {problem['loc'][-1]}"}
        if problem["type"] == "json_invalid"
        else {**problem, "loc": problem["loc"][1:] or problem["loc"]}
        for problem in problems
    ]


def _problem(status: int, detail: str) -> JSONResponse:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)
