"""Errors whose message is meant for the person who caused them."""

from collections.abc import Mapping, Sequence
from typing import Any


class FuselabelError(Exception):
    """Shown as it is, with no traceback."""


class InputError(FuselabelError):
    """A file, field or option is wrong; the message names it and the cause."""


class TooLargeError(InputError):
    """Input is past a stated limit."""


class NotFoundError(FuselabelError):
    pass


class ConflictError(FuselabelError):
    """The request was made against a state that has since changed."""


class NotSignedInError(FuselabelError):
    pass


class ForbiddenError(FuselabelError):
    pass


def describe(problems: Sequence[Mapping[str, Any]]) -> str:
    """Turn pydantic's list of errors into one sentence that names the first few fields."""
    shown = [
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}"
        for problem in problems[:3]
    ]
    more = f" (and {len(problems) - 3} more)" if len(problems) > 3 else ""
    return "; ".join(text.removeprefix(": ") for text in shown) + more
