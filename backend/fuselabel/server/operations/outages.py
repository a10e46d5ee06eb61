"""Failures of the machine, which are no fault of the request and pass when the operator acts."""

import errno
import sqlite3

from fuselabel.errors import FuselabelError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
POSTGRESQL_DISK_FULL = "53100"
DISK_FULL = (
    "The server's disk is full, so this was not stored. Everything saved before is safe. "
    "Try again once its operator has made room."
)


class StorageError(FuselabelError):
    """The bucket that holds the media does not answer, or refuses."""


def is_disk_full(error: BaseException) -> bool:
    # SQLAlchemy wraps the drivers' errors.
    cause = getattr(error, "orig", error)
    return (
        getattr(cause, "errno", None) in NO_ROOM
        or getattr(cause, "pgcode", None) == POSTGRESQL_DISK_FULL
        or getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
    )


def describe_outage(error: BaseException) -> tuple[int, str] | None:
    """The status and message to answer with, if this is an outage."""
    if is_disk_full(error):
        return 507, DISK_FULL
    if isinstance(error, StorageError):
        return 503, "The storage that holds the media is not available. Try again in a moment."
    return None
