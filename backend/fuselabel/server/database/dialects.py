"""Everything that differs between SQLite and PostgreSQL.

SQLite has one writer at a time, so it needs no row locks and SQLAlchemy leaves FOR UPDATE out.
"""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any, cast

from sqlalchemy import URL, Connection, Double, Engine, Index, Table, create_engine, event, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import Session
from sqlalchemy.sql.functions import FunctionElement

from fuselabel.server.database.base import Base
from fuselabel.server.database.preparing import execute_prepared, prepared

MIGRATION_LOCK_KEY = 0x46555345
INSERTS: dict[str, Callable[[Table], postgresql.Insert]] = {
    "postgresql": postgresql.insert,
    "sqlite": cast(Any, sqlite.insert),
}
_TAKE_TURNS = text("SELECT pg_advisory_xact_lock(1, :key)")


class now(FunctionElement[float]):  # noqa: N801 (reads as the SQL function it is)
    """Seconds since 1970 on the database's clock, the one clock that all processes share."""

    type = Double()
    inherit_cache = True


@compiles(now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


@compiles(now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


def upsert(session: Session, model: type[Base]) -> postgresql.Insert:
    """Start an INSERT that takes ON CONFLICT clauses, which both databases spell alike."""
    return INSERTS[session.get_bind().dialect.name](cast(Table, model.__table__))


def replace_rows(session: Session, model: type[Base], rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows, overwriting any that have the same primary key."""
    session.flush()
    statement = _replacing(session.get_bind().dialect.name, model, tuple(rows[0]))
    session.connection().execute(statement, rows)


@cache
def _replacing(dialect: str, model: type[Base], names: tuple[str, ...]) -> postgresql.Insert:
    store = INSERTS[dialect](cast(Table, model.__table__))
    key = [column.name for column in store.table.primary_key]
    new = {name: store.excluded[name] for name in names if name not in key}
    return prepared(store.on_conflict_do_update(index_elements=key, set_=new))


def take_turns(session: Session, *, key: int) -> None:
    """Wait for other writing transactions that have named this key."""
    if session.get_bind().dialect.name == "postgresql":
        session.connection().execute(_TAKE_TURNS, {"key": key})


def plan_for_bulk(session: Session) -> None:
    """For the rest of a transaction that joins many rows, some of them only just written.

    PostgreSQL has no statistics of new rows, expects one, and picks nested loops: quadratic time.
    """
    if session.get_bind().dialect.name == "postgresql":
        session.execute(text("SET LOCAL enable_nestloop = off; SET LOCAL jit = off"))


def partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    return Index(
        name, *columns, unique=unique, postgresql_where=text(where), sqlite_where=text(where)
    )


class PostgreSQL:
    def __init__(self, url: URL) -> None:
        options: dict[str, Any] = {"hide_parameters": True, "pool_use_lifo": True}
        self.engine = create_engine(
            url, pool_size=12, max_overflow=8, executemany_mode="values_plus_batch", **options
        )
        self.writer: Engine = self.engine
        # A pool of their own, so that reads go on while every writer waits for a lock.
        self.reader = create_engine(
            url, pool_size=6, max_overflow=4, isolation_level="AUTOCOMMIT", **options
        )
        # And so that slow downloads never keep a save waiting.
        self.snapshot = create_engine(
            url, pool_size=2, max_overflow=10, isolation_level="REPEATABLE READ", **options
        )
        for engine in (self.writer, self.reader, self.snapshot):
            event.listen(engine, "do_execute", execute_prepared)
        self.write_lock: AbstractContextManager[object] = nullcontext()

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            connection.execute(text(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK_KEY})"))
            yield connection


class SQLite:
    def __init__(self, url: URL) -> None:
        options = {"timeout": 60, "isolation_level": None, "check_same_thread": False}
        self.engine = create_engine(
            url, connect_args=options, pool_size=10, max_overflow=-1, hide_parameters=True
        )
        event.listen(self.engine, "connect", self._configure)
        event.listen(self.engine, "begin", self._begin)
        # Taking the write lock up front means that a transaction never fails halfway for it.
        self.writer = self.engine.execution_options(begin="BEGIN IMMEDIATE")
        self.reader: Engine = self.engine
        self.snapshot = self.engine.execution_options(begin="BEGIN")
        # SQLite makes waiting writers sleep and poll; this process's threads queue here instead.
        self.write_lock: AbstractContextManager[object] = threading.Lock()

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        with self.writer.begin() as connection:
            yield connection

    @staticmethod
    def _configure(connection: sqlite3.Connection, _: object) -> None:
        # FULL syncs every commit, so that an acknowledged save survives a power cut too.
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")

    @staticmethod
    def _begin(connection: Connection) -> None:
        if statement := connection.get_execution_options().get("begin"):
            connection.exec_driver_sql(statement)
