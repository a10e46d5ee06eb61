"""Prepared statements, which psycopg2 lacks. Planning is most of what a short query costs."""

import hashlib
import re
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from sqlalchemy import Executable

Statement = TypeVar("Statement", bound=Executable)
PLACEHOLDER = re.compile(r"%\((\w+)\)s")


class Plan(NamedTuple):
    prepare: bytes
    execute: str
    constants: dict[str, Any]


_plans: WeakKeyDictionary[Executable, dict[str, Plan]] = WeakKeyDictionary()


def prepared(statement: Statement) -> Statement:
    """Have PostgreSQL plan this very statement once a connection. Only its `bindparam`s vary."""
    _plans[statement] = {}
    return statement


def execute_prepared(cursor: Any, sql: str, values: dict[str, Any], context: Any) -> bool:
    """SQLAlchemy's `do_execute` event. Returns whether it ran the statement."""
    statement = context.invoked_statement
    if context.executemany or statement is None or (plans := _plans.get(statement)) is None:
        return False
    if (plan := plans.get(sql)) is None:
        plan = plans[sql] = _plan(cursor, sql, values, context.compiled)
    if any(values[name] != value for name, value in plan.constants.items()):
        return False
    known = context.root_connection.info.setdefault("prepared", set())
    if plan.execute not in known:
        cursor.execute(plan.prepare)
        known.add(plan.execute)
    cursor.execute(plan.execute, values)
    return True


def _plan(cursor: Any, sql: str, values: dict[str, Any], compiled: Any) -> Plan:
    """Constants are written in: a plan cannot use a partial index or a LIMIT that it cannot see."""
    given = {name for bind, name in compiled.bind_names.items() if bind.required}
    given |= {column.key for column in compiled.prefetch}
    varying = [name for name in values if name in given]
    numbers = {name: f"${number}" for number, name in enumerate(varying, start=1)}
    body = cursor.mogrify(
        PLACEHOLDER.sub(lambda found: numbers.get(found[1], found[0]), sql), values
    )
    name = f"plan_{hashlib.sha256(body).hexdigest()[:32]}"
    arguments = f"({', '.join(f'%({key})s' for key in varying)})" if varying else ""
    constants = {key: value for key, value in values.items() if key not in given}
    return Plan(f"PREPARE {name} AS ".encode() + body, f"EXECUTE {name}{arguments}", constants)
