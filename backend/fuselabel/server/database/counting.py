"""Counts of many rows, which pages ask for every second or two."""

import time
from collections.abc import Hashable, Sequence
from typing import Any

from sqlalchemy import Select
from sqlalchemy.orm import Session

from fuselabel.server.database.connection import process_cache

ALWAYS_COUNTED = 50_000
ROWS_A_SECOND = 125_000


def count_groups(
    session: Session, query: Select[*tuple[Any, ...]], *, key: Hashable
) -> Sequence[Any]:
    """Rows that end in a count. A large result is reused for a time in proportion to its size.

    So counting takes the same share of the database, however large the project or its team.
    """
    cache: dict[Hashable, tuple[float, Sequence[Any]]] = process_cache(session, "counts")
    good_until, groups = cache.get(key, (0, ()))
    if time.monotonic() > good_until:
        groups = session.execute(query).all()
        if (total := sum(group[-1] for group in groups)) > ALWAYS_COUNTED:
            cache[key] = time.monotonic() + total / ROWS_A_SECOND, groups
    return groups
