"""The cheap part, which follows the work: exact twins, and whether earlier findings still hold."""

from collections.abc import Collection

from sqlalchemy.orm import Session

from fuselabel import pruning
from fuselabel.server.detectors.evidence import load_raw_evidence
from fuselabel.server.learning.examples import load_examples
from fuselabel.server.projects.setup import Setup
from fuselabel.server.pruning.findings import Finding, load_estimate, load_sources, write_up
from fuselabel.server.pruning.sample import latest_frames, mean_seconds

GLANCE_FRAMES = 4
"""Enough to tell nearly all detectors apart, so that little else is ever read."""


def current_findings(
    session: Session, *, setup: Setup, suggested: Collection[int]
) -> dict[int, Finding]:
    findings = {finding.detector_id: finding for finding in _twins(session, setup, suggested)}
    distinct = set(setup.bank.ids) - findings.keys()
    originals = {finding.twin_id for finding in findings.values()}
    estimate = load_estimate(session, project_id=setup.id)
    for finding in estimate.suggested if estimate else []:
        if finding.detector_id in distinct - originals and distinct >= set(finding.staying):
            findings[finding.detector_id] = finding
    if not findings:
        return {}
    # A rare class can turn up at any time, long before the next estimate.
    sources, staying = load_sources(session, setup=setup), set(setup.bank.ids) - findings.keys()
    return {i: finding for i, finding in findings.items() if not sources.sole_classes(i, staying)}


def _twins(session: Session, setup: Setup, suggested: Collection[int]) -> list[Finding]:
    frames = latest_frames(session, project_id=setup.id, limit=GLANCE_FRAMES)
    glance = load_raw_evidence(session, setup=setup, frames=frames)
    if not pruning.agreeing_pairs(list(glance.values()), setup.bank):
        return []
    frames = latest_frames(session, project_id=setup.id, limit=pruning.TWIN_FRAMES)
    raw = load_raw_evidence(session, setup=setup, frames=frames)
    if not (pairs := pruning.identical_pairs(list(raw.values()), setup.bank)):
        return []
    seconds = mean_seconds(session, setup=setup, frames=frames)
    sources = load_sources(session, setup=setup)
    twins = pruning.suggest_twins(setup.bank, pairs, sources, seconds=seconds, suggested=suggested)
    finds = pruning.Finds(load_examples(session, setup=setup, frames=frames), setup.bank)
    return [
        write_up(twin, finds, staying=[twin.twin_id], seconds=seconds, is_exact_twin=True)
        for twin in twins
        if twin.twin_id is not None
    ]
