"""The behaviour knowledge space, commonest rows first."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy.orm import Session

from fuselabel import fusion
from fuselabel.fusion.data import MISSED
from fuselabel.server.database.connection import process_cache
from fuselabel.server.insights.schemas import BksPage, BksRow
from fuselabel.server.learning.knowledge import current_knowledge
from fuselabel.server.projects.setup import Setup


class Row(NamedTuple):
    votes: tuple[int, ...]
    """Each detector's id, then its vote."""
    truths: dict[int, int]

    def names(self, class_id: int) -> bool:
        return class_id in self.truths or class_id in self.votes[1::2]

    @property
    def disagrees(self) -> bool:
        """A detector that abstained or did not run has no opinion."""
        return len({vote for vote in self.votes[1::2] if vote >= MISSED}) > 1


def browse(
    session: Session,
    *,
    setup: Setup,
    start: int = 0,
    limit: int,
    class_id: int | None = None,
    disagreeing: bool = False,
) -> BksPage:
    rows = _ranked(session, setup.id)
    if class_id is not None:
        rows = [row for row in rows if row.names(class_id)]
    if disagreeing:
        rows = [row for row in rows if row.disagrees]
    end = start + limit
    return BksPage(
        items=[_spell_out(setup.bank.ids, row) for row in rows[start:end]],
        next_cursor=str(end) if end < len(rows) else None,
        total=len(rows),
    )


def _ranked(session: Session, project_id: int) -> list[Row]:
    """Sorted once for each version of the counts."""
    cache: dict[int, tuple[int, list[Row]]] = process_cache(session, "ranked BKS rows")
    version, rows = cache.get(project_id, (-1, []))
    with current_knowledge(session, project_id=project_id) as knowledge:
        if version == knowledge.counts_version:
            return rows
        version = knowledge.counts_version
        rows = [Row(votes, truths.copy()) for votes, truths in knowledge.counts.rows.items()]
    # Ties go by the votes, so that every process pages alike.
    rows.sort(key=lambda row: (-sum(row.truths.values()), row.votes))
    cache[project_id] = version, rows
    return rows


def _spell_out(detector_ids: Sequence[int], row: Row) -> BksRow:
    said = dict(zip(row.votes[::2], row.votes[1::2], strict=True))
    votes = [said.get(i, fusion.Vote.NOT_RUN.value) for i in detector_ids]
    return BksRow.model_validate(
        {
            "votes": [vote if vote >= 0 else fusion.Vote(vote).name.lower() for vote in votes],
            "truths": [
                {"class_id": label if label >= 0 else None, "count": count}
                for label, count in Counter(row.truths).most_common()
            ],
        }
    )
