"""Reading, replacing and answering prompts."""

from collections.abc import Mapping

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel import pruning
from fuselabel.errors import ConflictError, NotFoundError
from fuselabel.server.database.dialects import now
from fuselabel.server.detectors.bank import change_detector
from fuselabel.server.detectors.schemas import DetectorChange
from fuselabel.server.learning.models import Learning
from fuselabel.server.projects.setup import Setup, load_setup, lock_project
from fuselabel.server.pruning.describing import describe_member, describe_prompt
from fuselabel.server.pruning.findings import Finding, load_estimate
from fuselabel.server.pruning.models import Prompt
from fuselabel.server.pruning.schemas import Answer, PrunePrompt, Pruning
from fuselabel.server.webhooks.events import Event, announce

DAY_SECONDS = 24 * 3600


def open_prompts(session: Session, *, project_id: int) -> list[PrunePrompt]:
    setup = load_setup(session, project_id=project_id)
    return [prompt for prompt in _prompts(session, setup) if prompt.state == "open"]


def describe_pruning(session: Session, *, project_id: int) -> Pruning:
    setup = load_setup(session, project_id=project_id)
    bank = set(setup.bank.ids)
    answer = Pruning(
        prompts=_prompts(session, setup),
        detectors=[],
        diversity=[],
        tolerance=pruning.TOLERANCE,
        frames_to_next_estimate=None,
    )
    if len(bank) < 2:
        return answer
    estimate = load_estimate(session, project_id=project_id)
    due_at = pruning.next_estimate_at(estimate.submissions if estimate else 0)
    if len(bank) - sum(bool(p.twin and p.twin.exact) for p in answer.prompts) > 1:
        submissions = session.get_one(Learning, project_id).submissions
        answer.frames_to_next_estimate = max(due_at - submissions, 0)
    if estimate:
        answer.detectors = [
            describe_member(setup, finding, estimate.sole_classes[finding.detector_id])
            for finding in estimate.members
            if finding.detector_id in bank
        ]
        answer.diversity = [p for p in estimate.diversity if {p.first, p.second} <= bank]
    return answer


def replace_findings(session: Session, *, setup: Setup, findings: Mapping[int, Finding]) -> None:
    """Withdraw the prompts that have no finding now, and announce the new ones."""
    rows = {
        row.detector_id: row
        for row in session.scalars(select(Prompt).filter_by(project_id=setup.id))
    }
    new = {i for i in findings if i not in rows or rows[i].finding is None}
    for i in findings.keys() - rows.keys():
        rows[i] = Prompt(project_id=setup.id, detector_id=i)
        session.add(rows[i])
    for i, row in rows.items():
        row.finding = findings[i].model_dump(mode="json") if i in findings else None
    for prompt in open_prompts(session, project_id=setup.id) if new else []:
        if prompt.detector_id in new:
            data = prompt.model_dump(exclude={"state", "snoozed_until"})
            announce(session, project_id=setup.id, event=Event.PRUNE_PROMPT, data=data)


def answer_prompt(session: Session, *, project_id: int, detector_id: int, answer: Answer) -> None:
    """Safe to repeat."""
    lock_project(session, project_id=project_id)
    setup = load_setup(session, project_id=project_id)
    row = session.get(Prompt, (project_id, detector_id), with_for_update=True)
    if row is None:
        raise NotFoundError(f"There is no prompt to prune detector {detector_id} in this project.")
    if answer.action == "prune" and detector_id in setup.bank.ids and not _holds(setup, row):
        name = setup.project.detectors[detector_id].name
        raise ConflictError(f"The prompt to prune {name} no longer holds, so it was kept.")
    # A lead who restores a pruned detector does not want to be asked again.
    row.dismissed = answer.action in ("prune", "dismiss")
    row.snoozed_until = now() + answer.days * DAY_SECONDS if answer.action == "snooze" else 0
    if answer.action == "prune":
        change = DetectorChange(archived=True)
        change_detector(session, project_id=project_id, detector_id=detector_id, change=change)
        row.finding = None


def _prompts(session: Session, setup: Setup) -> list[PrunePrompt]:
    query = select(Prompt, Prompt.snoozed_until > now()).where(Prompt.project_id == setup.id)
    return [
        describe_prompt(setup, row, is_snoozed=is_snoozed)
        for row, is_snoozed in session.execute(query.order_by(Prompt.detector_id))
        if _holds(setup, row)
    ]


def _holds(setup: Setup, row: Prompt) -> bool:
    """A change of the bank counts at once, before any job has seen it."""
    if row.finding is None:
        return False
    return {row.detector_id, *Finding.model_validate(row.finding).staying} <= set(setup.bank.ids)
