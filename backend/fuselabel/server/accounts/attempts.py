"""A limit on wrong passwords, counted in the database so that every process agrees.

A browser that has signed in to an account before has an allowance of its own, which a
stranger's guesses do not touch. So guessing can delay a new browser, but shuts nobody out.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from sqlalchemy import case, delete, select, update

from fuselabel.errors import FuselabelError
from fuselabel.server.accounts.models import PasswordAttempts, login_of
from fuselabel.server.accounts.service import digest_of
from fuselabel.server.database.connection import Database
from fuselabel.server.database.dialects import now, upsert

WINDOW_SECONDS = 15 * 60
PER_SOURCE_AND_NAME = 5
PER_NAME = 20
PER_ADDRESS = 100

Limits = Mapping[str, int]


class TooManyAttemptsError(FuselabelError):
    def __init__(self, message: str, *, retry_seconds: int) -> None:
        super().__init__(message)
        self.retry_seconds = retry_seconds


def limits_of_stranger(*, name: str, address: str) -> Limits:
    """The same whether or not the name exists, so that they do not tell."""
    login = login_of(name)
    return {
        f"pair {address} {login}": PER_SOURCE_AND_NAME,
        f"name {login}": PER_NAME,
        f"address {address}": PER_ADDRESS,
    }


def limits_of_known(source: str) -> Limits:
    return {f"known {source}": PER_SOURCE_AND_NAME}


@contextmanager
def attempt(database: Database, limits: Limits) -> Iterator[None]:
    """Count the block as a failure, unless it ends well or was turned away unchecked.

    It is counted first, so guesses sent at once cannot pass the limit together.
    """
    # People type passwords into the name field, so not even a name is stored as it is.
    allowed = dict(sorted((digest_of(key), limit) for key, limit in limits.items()))
    _count(database, allowed)
    try:
        yield
    except TooManyAttemptsError:
        _take_back(database, allowed)
        raise
    _take_back(database, allowed)


def _count(database: Database, allowed: Limits) -> None:
    over, ends = PasswordAttempts.expires_at <= now(), now() + WINDOW_SECONDS
    with database.write() as session:
        for key, limit in allowed.items():
            count = upsert(session, PasswordAttempts).values(key=key, failures=1, expires_at=ends)
            again = {
                "failures": case((over, 1), else_=PasswordAttempts.failures + 1),
                "expires_at": case((over, ends), else_=PasswordAttempts.expires_at),
            }
            failures, wait = session.execute(
                count.on_conflict_do_update(index_elements=["key"], set_=again).returning(
                    PasswordAttempts.failures, PasswordAttempts.expires_at - now()
                )
            ).one()
            # The rollback leaves a refused attempt uncounted, so it cannot prolong the wait.
            if failures > limit:
                raise TooManyAttemptsError(
                    f"Too many wrong passwords. Try again in {math.ceil(wait / 60)} min, "
                    "or ask an administrator for a reset link.",
                    retry_seconds=math.ceil(wait),
                )
        stale = select(PasswordAttempts.key).where(over).with_for_update(skip_locked=True)
        session.execute(delete(PasswordAttempts).where(PasswordAttempts.key.in_(stale)))


def _take_back(database: Database, allowed: Limits) -> None:
    with database.write() as session:
        for key in allowed:
            session.execute(
                update(PasswordAttempts)
                .where(PasswordAttempts.key == key, PasswordAttempts.failures > 0)
                .values(failures=PasswordAttempts.failures - 1)
            )
