"""The costly part: fusing a sample again without each detector."""

from collections.abc import Collection
from itertools import combinations

from sqlalchemy.orm import Session

from fuselabel import pruning
from fuselabel.server.database.connection import Database
from fuselabel.server.learning.models import Learning
from fuselabel.server.projects.setup import Setup, load_setup
from fuselabel.server.pruning.findings import (
    Estimate,
    Finding,
    basis_of,
    load_estimate,
    load_findings,
    load_sources,
    write_up,
)
from fuselabel.server.pruning.sample import LEAST_COVERAGE, caught_up, load_sample, mean_seconds
from fuselabel.server.pruning.schemas import RecentPair


def is_due(
    session: Session, *, setup: Setup, submissions: int, findings: Collection[Finding]
) -> bool:
    distinct = set(setup.bank.ids) - {f.detector_id for f in findings if f.is_exact_twin}
    if len(distinct) < 2 or submissions < pruning.FIRST_ESTIMATE:
        return False
    last = load_estimate(session, project_id=setup.id)
    if last is None or last.basis != basis_of(setup, findings):
        return True
    if submissions >= pruning.next_estimate_at(last.submissions):
        return True
    lagging = distinct - set(last.caught_up)
    return bool(lagging and lagging & caught_up(session, project_id=setup.id))


def estimate_if_due(database: Database, project_id: int) -> Estimate | None:
    """Exact twins are taken as gone already: beside its copy, any detector adds nothing."""
    with database.snapshot() as session:
        setup = load_setup(session, project_id=project_id)
        submissions = session.get_one(Learning, project_id).submissions
        standing = load_findings(session, project_id=project_id)
        if not is_due(session, setup=setup, submissions=submissions, findings=standing.values()):
            return None
        frames, examples = load_sample(session, setup=setup)
        ready = caught_up(session, project_id=project_id)
        seconds = mean_seconds(session, setup=setup, frames=frames)
        sources = load_sources(session, setup=setup)
    basis = basis_of(setup, standing.values())
    estimate = Estimate(submissions=submissions, basis=basis, caught_up=sorted(ready))
    copies = {i: finding.twin_id for i, finding in standing.items() if finding.is_exact_twin}
    bank = pruning.without(setup.bank, copies)
    if len(examples) < pruning.BLOCKS:
        return estimate

    trial = pruning.Trial(examples, bank, setup.project.fusion)
    finds, everyone = pruning.Finds(examples, setup.bank), set(bank.ids)
    runs = {i: sum(i in frame.detections for frame, _ in examples) for i in everyone & ready}
    judged = [i for i in bank.ids if runs.get(i, 0) >= LEAST_COVERAGE * len(examples)]
    for i in bank.ids:
        others = everyone - {i}
        change = trial.change_without([i]) if i in judged else None
        alone = pruning.Suggestion(i, finds.closest(i, others), change)
        estimate.members.append(write_up(alone, finds, staying=others, seconds=seconds))
        estimate.sole_classes[i] = sources.sole_classes(i, others)
    for a, b in combinations(setup.bank.ids, 2):
        pair = finds.diversity(a, b)
        counts = {"disagreement": pair.disagreement, **pair._asdict()}
        estimate.diversity.append(RecentPair(first=a, second=b, **counts))

    candidates = [i for i in judged if i not in copies.values()]
    suggestions = pruning.suggest_by_effort(
        bank, trial, finds, sources, candidates=candidates, seconds=seconds, suggested=standing
    )
    leaving = [suggestion.detector_id for suggestion in suggestions]
    staying = everyone - set(leaving)
    estimate.suggested = [
        write_up(suggestion, finds, staying=staying, seconds=seconds, along_with=leaving[:place])
        for place, suggestion in enumerate(suggestions)
    ]
    for finding in estimate.suggested:
        finding.is_noise = finding.detector_id in sources.noise
    return estimate
