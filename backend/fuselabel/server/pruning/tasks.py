"""Both tasks are safe to run twice. Only `watch_bank` changes what the prompts say."""

from fuselabel import pruning
from fuselabel.server.database.connection import Database, process_cache
from fuselabel.server.database.dialects import replace_rows
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue
from fuselabel.server.learning.models import Learning
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.pruning.estimating import estimate_if_due, is_due
from fuselabel.server.pruning.findings import load_findings
from fuselabel.server.pruning.models import BankEstimate
from fuselabel.server.pruning.service import replace_findings
from fuselabel.server.pruning.watching import current_findings
from fuselabel.server.webhooks.milestones import watch_rounds

PAUSE_SECONDS = 1.5
LONGEST_WAIT_SECONDS = 120
"""An estimate waits for a pause in the work, so as not to slow it, but no longer than this."""


def watch_bank(database: Database, project_id: int) -> None:
    watch_rounds(database, project_id)
    with database.read() as session:
        setup = load_setup(session, project_id=project_id)
        if len(setup.bank.ids) < 2:
            return
        learning = session.get_one(Learning, project_id)
        if learning.submissions < pruning.TWIN_FRAMES:
            return
        before = load_findings(session, project_id=project_id)
        findings = current_findings(session, setup=setup, suggested=before)
        due = is_due(
            session, setup=setup, submissions=learning.submissions, findings=findings.values()
        )
        seen: dict[int, int] = process_cache(session, "watched versions")
    has_paused = seen.get(project_id) == learning.counts_version
    seen[project_id] = learning.counts_version
    if findings == before and not due:
        return
    with database.write() as session:
        if findings != before:
            replace_findings(session, setup=setup, findings=findings)
        if due:
            delay = 0 if has_paused else LONGEST_WAIT_SECONDS
            enqueue(session, project_id=project_id, kind=JobKind.ESTIMATE, delay=delay)
        if due and not has_paused:
            enqueue(session, project_id=project_id, kind=JobKind.WATCH, delay=PAUSE_SECONDS)


def estimate_pruning(database: Database, project_id: int) -> None:
    if estimate := estimate_if_due(database, project_id):
        row = {"project_id": project_id, "content": estimate.model_dump(mode="json")}
        with database.write() as session:
            replace_rows(session, BankEstimate, [row])
            enqueue(session, project_id=project_id, kind=JobKind.WATCH)
