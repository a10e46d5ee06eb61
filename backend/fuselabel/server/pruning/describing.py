"""Findings with today's names, and in words."""

from collections.abc import Sequence

from fuselabel.server.projects.setup import Setup
from fuselabel.server.pruning.findings import Finding
from fuselabel.server.pruning.models import Prompt
from fuselabel.server.pruning.schemas import ClassFinds, Member, PrunePrompt, Standing, Twin

NOISE = "Hardly any of its boxes are right. "


def describe_member(setup: Setup, finding: Finding, sole_classes: Sequence[int]) -> Member:
    names = [setup.class_names[class_id] for class_id in sole_classes]
    return Member(**dict(_standing(setup, finding)), sole_source_of=names)


def describe_prompt(setup: Setup, row: Prompt, *, is_snoozed: bool) -> PrunePrompt:
    finding = Finding.model_validate(row.finding)
    standing = _standing(setup, finding)
    along_with = [setup.project.detectors[i].name for i in finding.along_with]
    return PrunePrompt(
        **dict(standing),
        along_with=along_with,
        reason=NOISE * finding.is_noise + _reason(standing, along_with),
        state="dismissed" if row.dismissed else "snoozed" if is_snoozed else "open",
        snoozed_until=row.snoozed_until if is_snoozed else None,
    )


def _standing(setup: Setup, finding: Finding) -> Standing:
    detectors, twin = setup.project.detectors, None
    if finding.twin_id is not None:
        twin = Twin(
            detector_id=finding.twin_id,
            detector=detectors[finding.twin_id].name,
            exact=finding.is_exact_twin,
            disagreement=finding.disagreement,
        )
    return Standing(
        **finding.model_dump(include=set(Standing.model_fields) - {"only_it_found"}),
        detector=detectors[finding.detector_id].name,
        twin=twin,
        only_it_found=[
            ClassFinds(label=setup.class_names[class_id], objects=objects, only_it=only_it)
            for class_id, objects, only_it in finding.only_it_found
        ],
    )


def _reason(standing: Standing, along_with: Sequence[str]) -> str:
    twin, change = standing.twin, standing.effort_change
    sample = f"the last {standing.frames:,} checked frames"
    if change is None:
        return f"It gave the same boxes as {twin.detector if twin else 'another'} on {sample}."
    gone = " and ".join(["it", *along_with])
    reason = (
        f"Without {gone}, correction time on {sample} changes by {change.estimate:+.1%} "
        f"(95% interval {change.low:+.1%} to {change.high:+.1%})."
    )
    if twin:
        reason += f" It differs from {twin.detector} on {twin.disagreement:.1%} of objects."
    return reason
