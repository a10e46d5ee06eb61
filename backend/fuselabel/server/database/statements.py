"""Running statements at the least cost, for the calls that every frame passes through."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import msgspec
from sqlalchemy import (
    JSON,
    Column,
    CursorResult,
    Dialect,
    Executable,
    Insert,
    LargeBinary,
    Table,
    Text,
    bindparam,
    column,
    func,
    select,
)
from sqlalchemy.dialects import postgresql
from sqlalchemy.orm import Session

from fuselabel.server.database.base import Base, Packed
from fuselabel.server.database.dialects import INSERTS
from fuselabel.server.database.preparing import prepared


def run(
    session: Session, statement: Executable, /, **values: Any
) -> CursorResult[*tuple[Any, ...]]:
    """Run a statement that was built once, with `bindparam`s, past the ORM: in a third of the time.

    Changes to loaded objects are not flushed first, and those objects are not updated.
    """
    return session.connection().execute(statement, values)


def per_dialect(
    model: type[Base], build: Callable[[postgresql.Insert], Executable]
) -> Callable[[Session], Executable]:
    """An INSERT with ON CONFLICT clauses, built and prepared once for each database."""
    table = cast(Table, model.__table__)
    built = {name: prepared(build(insert(table))) for name, insert in INSERTS.items()}
    return lambda session: built[_dialect(session).name]


def insert_many(
    session: Session,
    model: type[Base],
    rows: Sequence[Mapping[str, Any]],
    *,
    new_only: Sequence[str] = (),
) -> Sequence[Any]:
    """Insert rows that have the same keys, in their order.

    With `new_only`, rows that exist are passed over, and these columns of the others are returned.
    """
    session.flush()
    table, dialect = cast(Table, model.__table__), _dialect(session)
    plain = INSERTS[dialect.name](table)
    statement: Insert = plain
    if new_only:
        statement = plain.on_conflict_do_nothing().returning(*table.c[tuple(new_only)])
    values: Any = rows
    if dialect.name == "postgresql":
        # One JSON document is written and parsed in half the time of a list of VALUES.
        columns = [table.c[name] for name in rows[0]]
        statement = statement.from_select(columns, _from_json(columns))
        values = {"rows": _to_json(columns, rows)}
    result = session.connection().execute(statement, values)
    return result.all() if new_only else ()


def _dialect(session: Session) -> Dialect:
    return session.get_bind().dialect


def _from_json(columns: Sequence[Column[Any]]) -> Any:
    encoded = (LargeBinary, Packed, JSON)
    fields = [column(c.name, Text if isinstance(c.type, encoded) else c.type) for c in columns]
    source = func.json_to_recordset(bindparam("rows", type_=Text).cast(JSON)).table_valued(*fields)
    return select(
        *(
            func.decode(field, "base64")
            if isinstance(target.type, LargeBinary | Packed)
            else field.cast(target.type)
            for target, field in zip(columns, source.render_derived(with_types=True).c, strict=True)
        )
    )


def _to_json(columns: Sequence[Column[Any]], rows: Sequence[Mapping[str, Any]]) -> str:
    encoders: dict[str, Callable[[Any], object]] = {
        c.name: msgspec.msgpack.encode if isinstance(c.type, Packed) else _json_text
        for c in columns
        if isinstance(c.type, Packed | JSON) and any(row[c.name] is not None for row in rows)
    }
    if encoders:
        rows = [
            {**row, **{n: encode(row[n]) for n, encode in encoders.items() if row[n] is not None}}
            for row in rows
        ]
    return msgspec.json.encode(rows).decode()


def _json_text(value: object) -> str:
    return msgspec.json.encode(value).decode()
