"""Transactions. Entry points open one here, and it commits once, when their block ends."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Engine
from sqlalchemy.orm import Session

from fuselabel.errors import InputError
from fuselabel.server.database.dialects import PostgreSQL, SQLite

MIGRATIONS = Path(__file__).parent / "migrations"
BACKENDS: dict[str, type[PostgreSQL | SQLite]] = {"postgresql": PostgreSQL, "sqlite": SQLite}


class Database:
    def __init__(self, url: URL, **companions: object) -> None:
        """Every session's `info` holds the `companions`."""
        if url.get_backend_name() not in BACKENDS:
            raise InputError(f"FUSELABEL_DATABASE_URL must be PostgreSQL's, not {url.drivername}")
        self.backend = BACKENDS[url.get_backend_name()](url)
        self.jobs_added = threading.Event()
        self._info = {"caches": {}, **companions}

    @contextmanager
    def write(self) -> Iterator[Session]:
        with self.backend.write_lock, self._session(self.backend.writer) as session:
            yield session
            session.commit()
        if session.info.get("jobs_added"):
            self.jobs_added.set()

    def read(self) -> Session:
        """Each statement sees what is committed when it runs."""
        return self._session(self.backend.reader)

    def snapshot(self) -> Session:
        """Every statement sees the same moment, whatever is committed meanwhile."""
        return self._session(self.backend.snapshot)

    def migrate(self) -> None:
        with self.alembic() as config:
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise InputError(f"This data was written by a newer Fuselabel: {error}") from error

    @contextmanager
    def alembic(self) -> Iterator[Config]:
        """Alembic's configuration, on a connection that holds the migration lock."""
        config = Config()
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        with self.backend.migrating() as connection:
            config.attributes["connection"] = connection
            yield config

    def close(self) -> None:
        for engine in (self.backend.writer, self.backend.reader, self.backend.snapshot):
            engine.dispose()

    def _session(self, engine: Engine) -> Session:
        return Session(engine, expire_on_commit=False, info=self._info)


def process_cache(session: Session, name: str) -> dict[Any, Any]:
    """Return a dictionary that lives as long as this process's connection to the database."""
    cache: dict[Any, Any] = session.info["caches"].setdefault(name, {})
    return cache
