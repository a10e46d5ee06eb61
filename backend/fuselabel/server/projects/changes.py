"""What must follow any change to a project's classes, detectors or settings."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import update
from sqlalchemy.orm import Session

from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue
from fuselabel.server.learning.models import Learning
from fuselabel.server.projects.models import Project, new_stamp
from fuselabel.server.projects.setup import Setup, load_setup, lock_project


@contextmanager
def changing(session: Session, *, project_id: int) -> Iterator[Project]:
    """Lock a project for a change; afterwards, relearn whatever the change has outdated."""
    project = lock_project(session, project_id=project_id)
    before = load_setup(session, project_id=project_id)
    yield project
    project.stamp = new_stamp()
    after = load_setup(session, project_id=project_id)
    bank_changed = _counting_basis(before) != _counting_basis(after)
    if bank_changed:
        session.execute(
            update(Learning)
            .where(Learning.project_id == project_id)
            .values(bank_version=Learning.bank_version + 1)
        )
        project.stamp = new_stamp()
    if before.project.fusion != after.project.fusion:
        # The costs of corrections are among these settings. Lessons, too, lock this job first.
        enqueue(session, project_id=project_id, kind=JobKind.SCORE)
    if bank_changed or before.project.fusion != after.project.fusion:
        enqueue(session, project_id=project_id, kind=JobKind.RECOUNT)


def _counting_basis(setup: Setup) -> object:
    class_maps = [detector.class_map for detector in setup.active_detectors]
    return setup.bank, class_maps, setup.project.post_validation
