"""What a project has learned, held in each process and caught up before every use."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy import bindparam, null, select
from sqlalchemy.orm import Session

from fuselabel import fusion
from fuselabel.server.database.connection import process_cache
from fuselabel.server.database.preparing import prepared
from fuselabel.server.database.statements import run
from fuselabel.server.learning.models import CountChange, FittedModel

_CHANGES = select(
    CountChange.version,
    CountChange.whole,
    CountChange.tally.label("content"),
    null().label("frame_count"),
).where(
    CountChange.project_id == bindparam("project_id"), CountChange.version > bindparam("counts")
)
_MODEL = select(FittedModel.version, null(), FittedModel.content, FittedModel.frame_count).where(
    FittedModel.project_id == bindparam("project_id"), FittedModel.version > bindparam("model")
)
_NEWS = prepared(_CHANGES.union_all(_MODEL).order_by("version"))


@dataclass
class Knowledge:
    counts: fusion.Counts = field(default_factory=fusion.Counts)
    counts_version: int = 0
    model: fusion.Model | None = None
    model_version: int = 0
    model_frame_count: int = 0
    refit_requested: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)

    def claim_refit(self) -> bool:
        """True once, if the stored model has an older format. Fusion uses its priors meanwhile."""
        due = self.model is not None and self.model.predictors is None and not self.refit_requested
        self.refit_requested |= due
        return due


@contextmanager
def current_knowledge(session: Session, *, project_id: int) -> Iterator[Knowledge]:
    """Not for a transaction that has changed the counts: a rollback would not reach the cache."""
    cache: dict[int, Knowledge] = process_cache(session, "knowledge")
    knowledge = cache.get(project_id) or cache.setdefault(project_id, Knowledge())
    known = {"counts": knowledge.counts_version, "model": knowledge.model_version}
    news = run(session, _NEWS, project_id=project_id, **known).all()
    changes = [row[:3] for row in news if row.frame_count is None]
    fitted = next((row for row in news if row.frame_count is not None), None)
    with knowledge.lock:
        for version, whole, tally in changes:
            # Another thread may have caught up while this one was reading.
            if version > knowledge.counts_version:
                if whole:
                    knowledge.counts = fusion.Counts()
                knowledge.counts.add(fusion.Tally.from_bytes(tally))
                knowledge.counts_version = version
        if fitted and fitted.version > knowledge.model_version:
            knowledge.model = fusion.Model.from_bytes(fitted.content) if fitted.content else None
            knowledge.model_version, knowledge.model_frame_count = (
                fitted.version,
                fitted.frame_count,
            )
        yield knowledge
