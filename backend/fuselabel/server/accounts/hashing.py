"""Argon2id, with the library's settings. A hash takes 64 MiB, so only a few run at once."""

import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from fuselabel.server.accounts.attempts import TooManyAttemptsError

AT_ONCE = 2
# Each that waits holds one of the 40 threads that serve all other requests too.
MAX_WAITING = 14

_hasher = PasswordHasher()
_admitted = threading.BoundedSemaphore(AT_ONCE + MAX_WAITING)
_running = threading.BoundedSemaphore(AT_ONCE)


def hash_password(password: str) -> str:
    with _turn():
        return _hasher.hash(_one_spelling(password))


def matches(password: str, password_hash: str | None) -> bool:
    if password_hash is None:
        # Takes as long as a real check, so that timing does not tell which names exist.
        hash_password(password)
        return False
    with _turn():
        try:
            return _hasher.verify(password_hash, _one_spelling(password))
        except VerifyMismatchError:
            return False


def _one_spelling(password: str) -> str:
    return unicodedata.normalize("NFKC", password)


@contextmanager
def _turn() -> Iterator[None]:
    if not _admitted.acquire(blocking=False):
        busy = "Too many people are signing in. Try again in a moment."
        raise TooManyAttemptsError(busy, retry_seconds=2)
    try:
        with _running:
            yield
    finally:
        _admitted.release()
