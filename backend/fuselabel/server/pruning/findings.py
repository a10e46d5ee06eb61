"""What is found out about detectors, as it is stored: by id, since names may change."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel import pruning
from fuselabel.server.learning.knowledge import current_knowledge
from fuselabel.server.projects.setup import Setup
from fuselabel.server.pruning.models import BankEstimate, Prompt
from fuselabel.server.pruning.schemas import EffortChange, RecentPair


class Finding(BaseModel):
    detector_id: int
    staying: list[int]
    """The detectors that it was compared with. It holds only while they are all in the bank."""
    along_with: list[int]
    frames: int
    objects: int
    twin_id: int | None
    is_exact_twin: bool
    is_noise: bool = False
    disagreement: float
    only_it_found: list[tuple[int, int, int]]
    """A class id, its objects, and those of them that only this detector found."""
    effort_change: EffortChange | None
    seconds_per_frame: float | None
    compute_share: float | None


class Estimate(BaseModel):
    submissions: int
    basis: dict[str, Any]
    caught_up: list[int]
    members: list[Finding] = []
    sole_classes: dict[int, list[int]] = {}
    suggested: list[Finding] = []
    diversity: list[RecentPair] = []


def write_up(
    suggestion: pruning.Suggestion,
    finds: pruning.Finds,
    *,
    staying: Collection[int],
    seconds: Mapping[int, float],
    along_with: Collection[int] = (),
    is_exact_twin: bool = False,
) -> Finding:
    detector_id, twin_id, change = suggestion
    objects, own = Counter(finds.labels.tolist()), seconds.get(detector_id)
    only = finds.only(detector_id, staying).most_common()
    return Finding(
        detector_id=detector_id,
        staying=sorted(staying),
        along_with=sorted(along_with),
        frames=finds.frames,
        objects=objects.total(),
        twin_id=twin_id,
        is_exact_twin=is_exact_twin,
        disagreement=0 if twin_id is None else finds.diversity(detector_id, twin_id).disagreement,
        only_it_found=[(class_id, objects[class_id], count) for class_id, count in only],
        effort_change=EffortChange(**change._asdict()) if change else None,
        seconds_per_frame=own,
        compute_share=own / sum(seconds.values()) if own else None,
    )


def load_estimate(session: Session, *, project_id: int) -> Estimate | None:
    stored = session.get(BankEstimate, project_id)
    return Estimate.model_validate(stored.content) if stored else None


def load_findings(session: Session, *, project_id: int) -> dict[int, Finding]:
    """Those behind the project's prompts, whatever the lead has answered."""
    query = select(Prompt.detector_id, Prompt.finding).where(Prompt.project_id == project_id)
    return {i: Finding.model_validate(stored) for i, stored in session.execute(query) if stored}


def load_sources(session: Session, *, setup: Setup) -> pruning.Sources:
    with current_knowledge(session, project_id=setup.id) as knowledge:
        return pruning.Sources(knowledge.counts, setup.bank)


def basis_of(setup: Setup, findings: Collection[Finding]) -> dict[str, Any]:
    """An estimate is out of date once any of this has changed."""
    return {
        "bank_version": setup.bank_version,
        "fusion": setup.project.fusion.model_dump(),
        "twins": sorted([f.detector_id, f.twin_id] for f in findings if f.is_exact_twin),
    }
