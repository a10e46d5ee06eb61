"""Tables as the database itself describes them, so that every schema and feature is covered."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.runtime.migration import MigrationContext
from alembic.util import CommandError
from sqlalchemy import (
    JSON,
    URL,
    Connection,
    Select,
    TableClause,
    Text,
    cast,
    column,
    func,
    inspect,
    select,
    table,
    text,
)

from fuselabel.errors import InputError
from fuselabel.server.database.connection import Database

SEQUENCES = """
    SELECT owner.relname, objid::regclass::text, pg_sequence_last_value(objid)
    FROM pg_depend JOIN pg_sequence ON seqrelid = objid JOIN pg_class owner ON owner.oid = refobjid
    WHERE classid = 'pg_class'::regclass AND deptype IN ('a', 'i') AND pg_table_is_visible(refobjid)
"""
FOREIGN_KEYS = """
    SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid)
    FROM pg_constraint WHERE contype = 'f' AND conrelid::regclass::text = ANY(:tables)
"""


def revision_of(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def table_names(revision: str) -> list[str]:
    """Fuselabel's tables at a revision, parents first. A database may hold other people's too."""
    with tempfile.TemporaryDirectory() as folder:
        url = URL.create("sqlite", database=str(Path(folder, "empty.db")))
        with closing(Database(url)) as database, database.alembic() as config:
            try:
                command.upgrade(config, revision)
            except CommandError as error:
                raise InputError(f"This data was written by a newer Fuselabel: {error}") from error
            found = inspect(config.attributes["connection"]).get_sorted_table_and_fkc_names()
    return [name for name, _ in found if name and name != "alembic_version"]


def plain_table(connection: Connection, name: str) -> TableClause:
    """With JSON as its text, which keeps JSON's null apart from SQL's."""
    stored = [found for found in inspect(connection).get_columns(name) if "computed" not in found]
    types = {c["name"]: Text() if isinstance(c["type"], JSON) else c["type"] for c in stored}
    return table(name, *(column(*named) for named in types.items()))


def select_plain(connection: Connection, name: str) -> Select[Any]:
    # The cast keeps psycopg2 from parsing JSON.
    columns = plain_table(connection, name).columns
    return select(
        *(cast(c, Text).label(c.name) if isinstance(c.type, Text) else c for c in columns)
    )


def last_ids(connection: Connection) -> dict[str, int]:
    """The ids of deleted rows are never used again, after a restore either."""
    if connection.dialect.name == "sqlite":
        return dict(connection.execute(text("SELECT name, seq FROM sqlite_sequence")).all())
    return {name: last for name, _, last in connection.execute(text(SEQUENCES)) if last}


def continue_ids(connection: Connection, names: list[str], last: Mapping[str, int]) -> None:
    if connection.dialect.name == "sqlite":
        # A table that counts by its highest id alone never looks at its row here.
        highest = last_ids(connection)
        connection.execute(text("DELETE FROM sqlite_sequence"))
        for name in {*last, *highest} & set(names):
            values = {"name": name, "last": max(last.get(name, 0), highest.get(name, 0))}
            connection.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :last)"), values)
        return
    for name, sequence, _ in connection.execute(text(SEQUENCES)).all():
        if name in names:
            [key] = inspect(connection).get_pk_constraint(name)["constrained_columns"]
            highest_id = connection.scalar(select(func.max(column(key))).select_from(table(name)))
            if value := max(last.get(name, 0), highest_id or 0):
                connection.execute(select(func.setval(sequence, value)))


@contextmanager
def loading(connection: Connection, names: list[str]) -> Iterator[None]:
    """Rows arrive as they were: no trigger fires, and references are checked at the end."""
    if connection.dialect.name == "sqlite":
        triggers = text("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'")
        steps = [(f'DROP TRIGGER "{name}"', again) for name, again in connection.execute(triggers)]
        steps.append(("PRAGMA defer_foreign_keys = ON", "SELECT 1"))
    else:
        steps = [
            (
                f"ALTER TABLE {name} DROP CONSTRAINT {key}",
                f"ALTER TABLE {name} ADD CONSTRAINT {key} {rule}",
            )
            for name, key, rule in connection.execute(text(FOREIGN_KEYS), {"tables": names})
        ]
        steps += [
            (
                f'ALTER TABLE "{name}" DISABLE TRIGGER USER',
                f'ALTER TABLE "{name}" ENABLE TRIGGER USER; ANALYZE "{name}"',
            )
            for name in names
        ]
    for before, _ in steps:
        connection.exec_driver_sql(before)
    yield
    for _, after in steps:
        connection.exec_driver_sql(after)
