"""Category ids that came with an import. Once a project has labels, no class's id changes."""

from collections.abc import Collection, Mapping

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.formats.dataset import Notes
from fuselabel.server.database.dialects import replace_rows
from fuselabel.server.fields import MAX_ID
from fuselabel.server.imports.models import CategoryId
from fuselabel.server.projects.setup import Setup


def category_ids(session: Session, *, setup: Setup) -> list[int]:
    """By class id. Without an import they count from 1, and later classes follow the highest."""
    query = select(CategoryId.class_id, CategoryId.number).filter_by(project_id=setup.id)
    return _filled(dict(session.execute(query).all()), len(setup.class_names))


def adopt_category_ids(
    session: Session,
    *,
    setup: Setup,
    wanted: Mapping[int, int],
    free: Collection[int],
    notes: Notes,
) -> None:
    """`wanted` is by class id. Only the `free` classes can never have been exported."""
    present = category_ids(session, setup=setup)
    numbers = {i: number for i, number in enumerate(present) if i not in free}
    taken = set(numbers.values())
    numbers |= {i: n for i, n in wanted.items() if i in free and n not in taken and abs(n) < MAX_ID}
    adopted = _filled(numbers, len(present))
    if adopted != present:
        rows = [{"project_id": setup.id, "class_id": i, "number": n} for i, n in enumerate(adopted)]
        replace_rows(session, CategoryId, rows)
    if others := [
        f"{setup.class_names[i]} {adopted[i]}" for i in wanted if adopted[i] != wanted[i]
    ]:
        notes.add(
            "Exports keep the category ids that the project's classes had, which gives "
            f"{', '.join(others[:10])}{' and others' * (len(others) > 10)}"
        )


def _filled(numbers: Mapping[int, int], count: int) -> list[int]:
    highest, filled = max(numbers.values(), default=0), []
    for class_id in range(count):
        highest += class_id not in numbers
        filled.append(numbers.get(class_id, highest))
    return filled
