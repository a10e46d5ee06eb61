"""Checking, changing and resetting passwords. No hash is computed inside a transaction."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.errors import ForbiddenError, InputError, NotFoundError, NotSignedInError
from fuselabel.server.accounts import attempts, hashing
from fuselabel.server.accounts.models import CredentialKind, User, login_of
from fuselabel.server.accounts.service import find_holder, issue_secret, lock_user, revoke_all
from fuselabel.server.database.connection import Database

WRONG = "The name or the password is wrong."
ENDED_BY_A_NEW_PASSWORD = (
    CredentialKind.SESSION,
    CredentialKind.SIGN_IN_LINK,
    CredentialKind.RESET_LINK,
    CredentialKind.KNOWN_BROWSER,
)


def check_sign_in(
    database: Database, *, name: str, password: str, address: str, browser: str
) -> User:
    with database.read() as session:
        user = session.scalar(select(User).where(User.login == login_of(name), ~User.disabled))
        regular = find_holder(session, secret=browser, kinds=[CredentialKind.KNOWN_BROWSER])
    if user and user is regular:
        limits = attempts.limits_of_known(browser)
    else:
        limits = attempts.limits_of_stranger(name=name, address=address)
    with attempts.attempt(database, limits):
        if not hashing.matches(password, user.password_hash if user else None) or user is None:
            raise NotSignedInError(WRONG)
    return user


def check_current(database: Database, *, user_id: int, password: str | None) -> User:
    """An account that has only ever signed in by link has no password to give."""
    with database.read() as session:
        user = session.get_one(User, user_id)
    if user.password_hash is not None:
        with attempts.attempt(database, attempts.limits_of_known(f"user {user_id}")):
            if not hashing.matches(password or "", user.password_hash):
                raise ForbiddenError("The current password is wrong.")
    return user


def lock_unchanged(session: Session, *, checked: User) -> User:
    """The password may have been replaced, or the account disabled, during the check."""
    user = lock_user(session, user_id=checked.id)
    if user is None or user.disabled or user.password_hash != checked.password_hash:
        raise NotSignedInError(WRONG)
    return user


def hash_new(password: str, *, name: str) -> str:
    if login_of(password) == login_of(name) or len(set(password)) < 4:
        raise InputError("password: this is too easy to guess")
    return hashing.hash_password(password)


def replace(session: Session, *, user: User, password_hash: str) -> None:
    user.password_hash = password_hash
    revoke_all(session, user_id=user.id, kinds=ENDED_BY_A_NEW_PASSWORD)


def issue_reset(session: Session, *, user: User) -> str:
    """Only the newest link works."""
    revoke_all(session, user_id=user.id, kinds=[CredentialKind.RESET_LINK])
    return issue_secret(session, user_id=user.id, kind=CredentialKind.RESET_LINK)


def recover_account(session: Session, *, name: str) -> str:
    """For the operator, who holds the database anyway. Returns a reset link's secret."""
    user = session.scalar(select(User).where(User.login == login_of(name)))
    if user is None:
        raise NotFoundError(f"There is no account named {name!r}; is --data the server's folder?")
    user.disabled = False
    return issue_reset(session, user=user)


def holder_of_reset(session: Session, *, secret: str, lock: bool = False) -> User:
    user = find_holder(session, secret=secret, kinds=[CredentialKind.RESET_LINK], lock=lock)
    if user is None:
        raise NotFoundError("This link has expired or was used. Ask an administrator for another.")
    return user
